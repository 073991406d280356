# Installs what is missing, and runs every test but those that drive the window. With -Slow, the suite on real models.
param([switch] $Slow)
. "$PSScriptRoot/setup.ps1"

Install-Uv
Build-All '--all-targets'
if (-not $env:OLIVE_PRESS_ENVIRONMENTS) { $env:OLIVE_PRESS_ENVIRONMENTS = Join-Path $Tools 'environments' }
$env:OLIVE_PRESS_HOME = Join-Path $Tools 'home'
$python = Invoke-Program { & "$Target/debug/olive-press" env prepare }

if ($Slow) {
    Write-Step 'Running the tests on real models'
    Invoke-Program { cargo test --locked --workspace --test end_to_end -- --ignored --test-threads 1 --nocapture }
    exit
}

Write-Step 'Testing the page'
Invoke-Program { npm run --silent test } -In ui
Write-Step 'Testing the launcher'
Invoke-Program { uv pip install --quiet --python $python --target .tools/python --require-hashes --requirement python/locks/tools.txt }
$env:PYTHONPATH = Join-Path $Tools 'python'
Invoke-Program { & $python -X utf8 -m pytest --quiet } -In python
$env:PYTHONPATH = $null
Write-Step 'Testing the engine and the command line'
Invoke-Program { cargo test --locked --workspace --all-targets --no-fail-fast }
