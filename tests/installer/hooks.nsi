; Calls the hooks where Tauri's installer does. That one cannot be built without a plug-in from GitHub.

Target amd64-unicode
RequestExecutionLevel user
SetCompress off
InstallDir "C:\Users\Zoë Müller\Olive Press"
!include "../../packaging/installer-hooks.nsh"

Section
  SetOutPath $INSTDIR
  !insertmacro NSIS_HOOK_PREINSTALL
  File "${PROGRAM}"
  WriteUninstaller uninstall.exe
  !insertmacro NSIS_HOOK_POSTINSTALL
SectionEnd

Section Uninstall
  !insertmacro NSIS_HOOK_POSTUNINSTALL
SectionEnd
