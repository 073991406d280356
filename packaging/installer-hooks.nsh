; Additions to Tauri's NSIS installer.

!include LogicLib.nsh
!include WinMessages.nsh
!include WordFunc.nsh

!define OPEN_WITH "Software\Classes\Applications\olive-press-desktop.exe"

; A runner may be hours into a job. Its file cannot be overwritten, but it can be moved, and the runner then hands over.
!macro MOVE_ASIDE FILE
  Push $0
  Delete "$INSTDIR\*.tmp"
  Delete "$INSTDIR\${FILE}"
  IfFileExists "$INSTDIR\${FILE}" 0 +4
    GetTempFileName $0 "$INSTDIR"
    Delete $0
    Rename "$INSTDIR\${FILE}" $0
  Pop $0
!macroend

; SIGN is + or -. NSIS cuts a long string short, so a PATH that might not fit in one is left as it is.
!macro EDIT_PATH SIGN
  Push $0
  Push $1
  ; Its size in bytes, unexpanded, from HKEY_CURRENT_USER. It stays 0 where there is none.
  System::Call 'advapi32::RegGetValueW(p -2147483647, w "Environment", w "Path", i 0x1000ffff, p 0, p 0, *i 0 r0)'
  StrLen $1 ";$INSTDIR;"
  IntOp $0 $0 / 2
  IntOp $0 $0 + $1
  ${If} $0 < ${NSIS_MAX_STRLEN}
    ReadRegStr $0 HKCU Environment Path
    ${WordAdd} $0 ";" "${SIGN}$INSTDIR" $0
    WriteRegExpandStr HKCU Environment Path $0
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  ${Else}
    DetailPrint "Your PATH is too long to change safely, and was left as it is."
  ${EndIf}
  Pop $1
  Pop $0
!macroend

!macro NSIS_HOOK_PREINSTALL
  !insertmacro MOVE_ASIDE "olive-press.exe"
  !insertmacro MOVE_ASIDE "tools\uv.exe"
!macroend

; Tauri's own file associations would make the window the default for every JSON file.
!macro NSIS_HOOK_POSTINSTALL
  WriteRegStr HKCU "${OPEN_WITH}" "FriendlyAppName" "Olive Press"
  WriteRegStr HKCU "${OPEN_WITH}\shell\open\command" "" '"$INSTDIR\olive-press-desktop.exe" "%1"'
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".json" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".yaml" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".yml" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".onnx" ""
  !insertmacro EDIT_PATH +
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  DeleteRegKey HKCU "${OPEN_WITH}"
  !insertmacro EDIT_PATH -
!macroend
