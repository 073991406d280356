# Builds the installer and the portable zip into dist/, on Windows. It needs NSIS 3.
. "$PSScriptRoot/setup.ps1"

Install-Uv
Build-All '--release', '--bins'
$version = (Invoke-Program { cargo pkgid --locked olive-press }).Split('@')[-1]
$dist = [IO.Directory]::CreateDirectory((Join-Path $Repository 'dist')).FullName
Invoke-Program { uv run --no-project --python 3.11 python -B packaging/stage.py (rustc --print host-tuple) "$Target/release" "$Target/stage" }
$env:PATH += ";${env:ProgramFiles(x86)}\NSIS"
$stage = (Resolve-Path "$Target/stage").Path
Invoke-Program { makensis -V2 -WX "-DSTAGE=$stage" "-DVERSION=$version" "-DOUTPUT=$dist\olive-press-$version-windows-x64-setup.exe" packaging\installer.nsi }
Move-Item -Force "$Target/stage/portable.zip" "$dist/olive-press-$version-windows-x64.zip"
