# Installs what is missing, builds Olive Press, and opens the window. With arguments it is the command line.
. "$PSScriptRoot/setup.ps1"

Assert-Rust
Install-Uv
if ($args.Count -eq 0) {
    Build-All '--bins'
    & "$Target/debug/olive-press-desktop"
} else {
    Invoke-Program { cargo build --locked --quiet --package olive-press }
    & "$Target/debug/olive-press" @args
}
exit $LASTEXITCODE
