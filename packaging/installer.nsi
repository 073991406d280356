; The Windows installer, for one user. It needs no plug-in beyond those of NSIS itself.
; STAGE is the folder that stage.py has filled, VERSION the program's, and OUTPUT the file to write.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "Olive Press"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Olive Press"

!define WINDOW "olive-press-desktop.exe"
!define OPEN_WITH "Software\Classes\Applications\${WINDOW}"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\Olive Press"
!define WEBVIEW2 "Microsoft\EdgeUpdate\Clients\{F3017226-FE2A-4295-8BDF-00C3A9A7E4C5}"
!define WEBVIEW2_SETUP "https://go.microsoft.com/fwlink/p/?LinkId=2124703"
InstallDirRegKey HKCU "${UNINSTALL}" InstallLocation

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh
!include WordFunc.nsh

!define MUI_ICON "..\src-tauri\icons\icon.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOW}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Olive Press will be removed. Your data folder, with its jobs and models, is kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A runner may be hours into a job. Its file cannot be overwritten, but it can be moved, and the runner then hands over.
!macro MOVE_ASIDE FILE
  Push $0
  Delete "$INSTDIR\${FILE}"
  StrCpy $0 1
  ${DoWhile} ${FileExists} "$INSTDIR\olive-press-$0.old"
    IntOp $0 $0 + 1
  ${Loop}
  Rename "$INSTDIR\${FILE}" "$INSTDIR\olive-press-$0.old"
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

!macro MOVE_PROGRAMS_ASIDE
  Delete "$INSTDIR\olive-press-*.old"
  !insertmacro MOVE_ASIDE "olive-press.exe"
  !insertmacro MOVE_ASIDE "${WINDOW}"
  !insertmacro MOVE_ASIDE "WebView2Loader.dll"
  !insertmacro MOVE_ASIDE "tools\uv.exe"
!macroend

; The command line works without it, so a failure here fails nothing.
Function InstallWebView2
  ReadRegStr $0 HKLM "Software\WOW6432Node\${WEBVIEW2}" pv
  ReadRegStr $1 HKCU "Software\${WEBVIEW2}" pv
  ${If} "$0$1" != ""
  ${AndIf} "$0$1" != "0.0.0.0"
    Return
  ${EndIf}
  DetailPrint "Fetching Microsoft's WebView2, which the window needs"
  InitPluginsDir
  nsExec::Exec '"$SYSDIR\curl.exe" --fail --location --max-time 120 --output "$PLUGINSDIR\webview2.exe" "${WEBVIEW2_SETUP}"'
  Pop $0
  ${If} $0 == 0
    ExecWait '"$PLUGINSDIR\webview2.exe" /silent /install' $0
  ${EndIf}
  ${If} $0 != 0
    MessageBox MB_ICONEXCLAMATION "The window needs Microsoft's WebView2, which could not be installed. Get it from ${WEBVIEW2_SETUP}" /SD IDOK
  ${EndIf}
FunctionEnd

Section
  SetOutPath $INSTDIR
  !insertmacro MOVE_PROGRAMS_ASIDE
  File /r "${STAGE}\Olive Press\*"
  WriteUninstaller uninstall.exe
  CreateShortcut "$SMPROGRAMS\Olive Press.lnk" "$INSTDIR\${WINDOW}"

  WriteRegStr HKCU "${UNINSTALL}" DisplayName "Olive Press"
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\${WINDOW}"
  WriteRegStr HKCU "${UNINSTALL}" Publisher "Olive Press"
  WriteRegStr HKCU "${UNINSTALL}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1

  ; A file association would make the window the default for every JSON file.
  WriteRegStr HKCU "${OPEN_WITH}" "FriendlyAppName" "Olive Press"
  WriteRegStr HKCU "${OPEN_WITH}\shell\open\command" "" '"$INSTDIR\${WINDOW}" "%1"'
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".json" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".yaml" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".yml" ""
  WriteRegStr HKCU "${OPEN_WITH}\SupportedTypes" ".onnx" ""
  !insertmacro EDIT_PATH +
  Call InstallWebView2
SectionEnd

Section Uninstall
  !insertmacro MOVE_PROGRAMS_ASIDE
  ; File by file, since the user may have chosen a folder that holds their own too.
  !include /CHARSET=UTF8 "${STAGE}\remove-files.nsh"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\Olive Press.lnk"
  DeleteRegKey HKCU "${UNINSTALL}"
  DeleteRegKey HKCU "${OPEN_WITH}"
  !insertmacro EDIT_PATH -
SectionEnd
