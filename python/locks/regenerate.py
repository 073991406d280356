"""Writes each lock in this folder from its .in files. Run it through scripts/lock."""

import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

HERE = Path(__file__).parent
ENVIRONMENTS = ("cpu", "cuda12", "cuda13", "openvino", "directml")
PLATFORMS = {"linux": "x86_64-manylinux_2_28", "windows": "x86_64-pc-windows-msvc"}


class Entry(NamedTuple):
    requirement: str
    sizes: list[str]
    parents: list[str]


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


def inputs_of(base: str, *more: str) -> list[str]:
    return ["olive.in", "optional.in", f"{base}.in", *more, "--override", "overrides.in"]


def entries_of(name: str, base: str, *more: str) -> dict[str, Entry]:
    """The app installs part of a lock, so each entry says which packages need it, and how large it is."""
    inputs = inputs_of(base, *more)
    written = re.split(r"(?m)^(?=\w)", lock(name, "3.11", *inputs, "--annotation-style", "line"))
    sizes = {system: download_sizes(inputs, name, platform) for system, platform in PLATFORMS.items()}
    entries = {}
    for entry in filter(None, written):
        requirement, _, via = entry.partition("# via ")
        package, version = (pin := requirement.split()[0]).split("==")
        parents = [parent for parent in via.strip().split(", ") if not parent.startswith("-")]
        facts = [
            f"{system}={known[package, version]}" for system, known in sizes.items() if (package, version) in known
        ]
        entries[pin] = Entry(requirement.rstrip(), facts, parents)
    return entries


def write(name: str, entries: Iterable[Entry]) -> None:
    lines = (f"{it.requirement}\n    # {' '.join([*it.sizes, 'via=' + ','.join(it.parents)])}\n" for it in entries)
    (HERE / f"{name}.txt").write_text("".join(lines), encoding="utf-8", newline="\n")


def lock_optimum(locks: dict[str, dict[str, Entry]]) -> None:
    """What it changes in the CPU's environment. The app lays that over any other too, so each must agree with it."""
    with (HERE / "optimum.txt").open("a", encoding="utf-8") as preferred:
        preferred.write((HERE / "cpu.txt").read_text(encoding="utf-8"))
    changes = {pin: it for pin, it in entries_of("optimum", "cpu", "optimum.in").items() if pin not in locks["cpu"]}
    write("optimum", changes.values())
    changed = {pin.partition("==")[0] for pin in changes}
    for base, entries in locks.items():
        kept = [it for pin, it in entries.items() if pin.partition("==")[0] not in changed]
        with TemporaryDirectory() as folder:
            write(merged := f"{folder}/{base}", [*kept, *changes.values()])
            for platform in PLATFORMS.values():
                download_sizes(inputs_of(base, "optimum.in"), merged, platform)


if __name__ == "__main__":
    all_locks = {base: entries_of(base, base) for base in ENVIRONMENTS}
    for environment, locked in all_locks.items():
        write(environment, locked.values())
    lock_optimum(all_locks)
    lock("dask", "3.11", "dask.in", "--no-annotate")
    lock("tools", "3.11", "tools.in", "--no-annotate")
    # Installed by whichever Python the machine has.
    lock("uv", "3.8", "uv.in", "--no-annotate")
