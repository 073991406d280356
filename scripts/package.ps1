# Builds the installer and the portable zip into dist/, on Windows.
. "$PSScriptRoot/setup.ps1"

Install-Uv
Build-All '--release', '--bins'
$version = (Invoke-Program { cargo pkgid --locked olive-press }).Split('@')[-1]
$dist = [IO.Directory]::CreateDirectory((Join-Path $Repository 'dist')).FullName
Invoke-Program { uv run --no-project --python 3.11 python -B packaging/stage.py (rustc --print host-tuple) "$Target/release" "$Target/stage" }
Invoke-Program { ui/node_modules/.bin/tauri bundle --ci --bundles nsis --config "$Target/stage/tauri.json" }
Move-Item -Force "$Target/stage/portable.zip" "$dist/olive-press-$version-windows-x64.zip"
Move-Item -Force "$Target/release/bundle/nsis/*_${version}_*-setup.exe" "$dist/olive-press-$version-windows-x64-setup.exe"
