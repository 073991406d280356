"""Writes each lock in this folder from its .in files. Run it through scripts/lock."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
ENVIRONMENTS = ("cpu", "cuda12", "cuda13", "openvino", "directml")
PLATFORMS = {"linux": "x86_64-manylinux_2_28", "windows": "x86_64-pc-windows-msvc"}


def compile_with_uv(*arguments: str) -> str:
    command = ["uv", "pip", "compile", "--quiet", "--no-header", *arguments]
    return subprocess.run(command, cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout


def lock(name: str, python: str, *arguments: str) -> str:
    """Hashes and no addresses, so that any mirror can serve it. The versions already in the file are kept."""
    options = ["--universal", "--python-version", python, "--generate-hashes", "--output-file", f"{name}.txt"]
    compile_with_uv(*arguments, *options, *sys.argv[1:])
    return (HERE / f"{name}.txt").read_text(encoding="utf-8")


def download_sizes(inputs: list[str], name: str, platform: str) -> dict[tuple[str, str], int]:
    options = ["--python-version", "3.11", "--python-platform", platform, "--format", "pylock.toml"]
    packages = tomllib.loads(compile_with_uv(*inputs, "--constraint", f"{name}.txt", *options))["packages"]
    return {(item["name"], item["version"]): (item.get("wheels") or [item["sdist"]])[0]["size"] for item in packages}


def lock_environment(name: str) -> None:
    """The app installs part of a lock, so each entry says which packages need it, and how large it is."""
    inputs = ["olive.in", "optional.in", f"{name}.in", "--override", "overrides.in"]
    entries = re.split(r"(?m)^(?=\w)", lock(name, "3.11", *inputs, "--annotation-style", "line"))
    sizes = {system: download_sizes(inputs, name, platform) for system, platform in PLATFORMS.items()}
    text = ""
    for entry in filter(None, entries):
        requirement, _, via = entry.partition("# via ")
        package, version = requirement.split()[0].split("==")
        parents = [parent for parent in via.strip().split(", ") if not parent.startswith("-")]
        facts = [
            f"{system}={known[package, version]}" for system, known in sizes.items() if (package, version) in known
        ]
        text += f"{requirement.rstrip()}\n    # {' '.join([*facts, 'via=' + ','.join(parents)])}\n"
    (HERE / f"{name}.txt").write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    for environment in ENVIRONMENTS:
        lock_environment(environment)
    lock("dask", "3.11", "dask.in", "--no-annotate")
    lock("tools", "3.11", "tools.in", "--no-annotate")
    # Installed by whichever Python the machine has.
    lock("uv", "3.8", "uv.in", "--no-annotate")
