"""Runs all of the launcher's GPU code that this machine's Python packages allow. It needs no network and no Rust.

Each check has a process of its own, started as the launcher starts one. The exit status is 1 if any failed, and 2 if
none ran on a GPU. `scripts/build-gpu-check` puts this file beside the launcher and the NVML probe.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import checks

SECONDS = 570
SKIPPED = 77


def run_here(name):
    from press_launcher.environment import gpu_libraries
    from press_launcher.serve import NO_TELEMETRY

    os.environ.update(NO_TELEMETRY)
    gpu_libraries.put_on_path()
    try:
        print(getattr(checks, name)(os.environ["OLIVE_PRESS_PROVIDER"]))
    except (checks.SkipError, ModuleNotFoundError) as reason:
        print(reason)
        sys.exit(SKIPPED)


def run_apart(name, provider, seconds):
    """Its state, and what it printed."""
    if seconds <= 0:
        return "FAILED", "The time was up."
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"OLIVE_PRESS_PROVIDER": provider} | dict.fromkeys(["TMPDIR", "TEMP"], folder)
        command = [sys.executable, "-B", Path(__file__).resolve(), name]
        try:
            ran = subprocess.run(
                command, env=variables, cwd=folder, capture_output=True, text=True, timeout=seconds, check=False
            )
        except subprocess.TimeoutExpired:
            return "FAILED", f"It had not ended after {seconds:.0f} s."
    if ran.returncode in (0, SKIPPED):
        return "skipped" if ran.returncode else "passed", ran.stdout.strip().splitlines()[-1]
    return "FAILED", f"Exit status {ran.returncode}\n{(ran.stdout + ran.stderr)[-3000:]}"


def main():
    deadline, counts, has_used_gpu = time.monotonic() + SECONDS, Counter(), False
    for check, provider in checks.ALL:
        began = time.monotonic()
        state, said = run_apart(check.__name__, provider, min(deadline - began, SECONDS / 3))
        name = f"{check.__name__.replace('_', ' ')} ({provider.removesuffix('ExecutionProvider')})"
        print(f"{state:8} {name:30} {time.monotonic() - began:5.1f} s  {said}", flush=True)
        counts[state] += 1
        has_used_gpu |= state == "passed" and provider != checks.CPU
    print(", ".join(f"{count} {state.lower()}" for state, count in counts.items()))
    if not has_used_gpu:
        print("Nothing ran on a GPU.")
    return 1 if counts["FAILED"] else 0 if has_used_gpu else 2


if __name__ == "__main__":
    run_here(sys.argv[1]) if sys.argv[1:] else sys.exit(main())
