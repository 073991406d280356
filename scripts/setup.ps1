# What start.ps1 and test.ps1 share: the Windows counterpart of setup.sh. Each function does nothing if its need is met.

Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'
$Repository = Split-Path $PSScriptRoot
$Tools = Join-Path $Repository '.tools'
$Target = if ($env:CARGO_TARGET_DIR) { $env:CARGO_TARGET_DIR } else { Join-Path $Repository 'target' }
$env:PATH = (Join-Path $Tools 'uv/bin'), $env:PATH, (Join-Path $HOME '.cargo/bin') -join [IO.Path]::PathSeparator
# What programs print is UTF-8, and a user's name need not be ASCII.
[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)

# Standard output belongs to the command line that start.ps1 runs.
function Write-Step([string] $Words) { [Console]::Error.WriteLine("==> $Words") }

function Test-Program([string] $Name) { [bool] (Get-Command $Name -CommandType Application -ErrorAction Ignore) }

# PowerShell goes on when a program fails.
function Invoke-Program([scriptblock] $Line, [string] $In = '.') {
    Push-Location -LiteralPath (Join-Path $Repository $In)
    try { & $Line } finally { Pop-Location }
    if ($LASTEXITCODE -ne 0) { throw "This failed with status ${LASTEXITCODE}: $Line" }
}

function Assert-Rust {
    if (-not (Test-Program cargo)) { throw 'Rust 1.95 or newer is needed, with the MSVC build tools: winget install Rustlang.Rustup' }
}

function Install-Uv {
    if (Test-Program uv) { return }
    $python = 'py', 'python' | Where-Object { Test-Program $_ } | Select-Object -First 1
    if (-not $python) { throw 'uv or Python is needed: winget install astral-sh.uv' }
    Write-Step 'Installing uv into .tools/uv'
    Invoke-Program { & $python -m pip install --quiet --upgrade --target .tools/uv --require-hashes --requirement python/locks/uv.txt }
}

function Build-Page {
    if (-not (Test-Program npm)) { throw 'Node.js 20.19 or newer is needed to build the window: winget install OpenJS.NodeJS.LTS' }
    $changed = { param($Path) [IO.File]::GetLastWriteTimeUtc((Join-Path $Repository $Path)) }
    if ((& $changed 'ui/node_modules/.package-lock.json') -lt (& $changed 'ui/package-lock.json')) {
        Write-Step 'Installing npm packages into ui/node_modules'
        Invoke-Program { npm ci } -In ui
    }
    # Left alone when nothing changed, since a new page means linking the window again.
    $built = & $changed 'ui/dist/index.html'
    $sources = @(Get-ChildItem -LiteralPath (Join-Path $Repository 'ui') -File) +
        @(Get-ChildItem -LiteralPath (Join-Path $Repository 'ui/src') -File -Recurse)
    if ($sources | Where-Object LastWriteTimeUtc -gt $built) {
        Write-Step "Building the window's page"
        Invoke-Program { npm run --silent build } -In ui
    }
}

function Build-All([string[]] $Flags) {
    Assert-Rust
    Build-Page
    Write-Step 'Building Olive Press'
    Invoke-Program { cargo build --locked --workspace @Flags }
}
