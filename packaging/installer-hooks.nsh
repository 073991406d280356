; Additions to Tauri's NSIS installer.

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
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  DeleteRegKey HKCU "${OPEN_WITH}"
!macroend
