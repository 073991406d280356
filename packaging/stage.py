"""Gathers what the packages hold beside the programs, and writes what Tauri's bundler or NSIS needs for them.

Usage: stage.py TARGET PROGRAMS STAGE, for a Rust target whose built programs are in the folder PROGRAMS.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path, PureWindowsPath
from typing import Any

from notices import Part, crates, notices, npm_packages

REPOSITORY = Path(__file__).resolve().parent.parent
PACKAGING = REPOSITORY / "packaging"
NOTICES = "THIRD-PARTY-NOTICES.txt"
COMPLETIONS = {
    "bash": "/usr/share/bash-completion/completions/olive-press",
    "zsh": "/usr/share/zsh/{}/_olive-press",
    "fish": "/usr/share/fish/vendor_completions.d/olive-press.fish",
}
SUMMARY = "Runs Microsoft Olive recipes and compares the models"
DESCRIPTION = (
    "Olive Press builds the Python environment that a recipe needs, runs its\n"
    "passes in a queue, verifies the model, and measures it against its baseline.\n"
    "It has a window and a command line."
)


def output_of(*command: str | Path, folder: Path = REPOSITORY) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def fetch_uv(target: str, stage: Path) -> Part:
    """Its makers' own wheel, checked against the lock."""
    platform = "x86_64-pc-windows-msvc" if "windows" in target else f"{target.split('-')[0]}-manylinux_2_28"
    lock, wheel = REPOSITORY / "python/locks/uv.txt", stage / "wheel"
    install = ("uv", "pip", "install", "--quiet", "--python", sys.executable, "--link-mode=copy", "--require-hashes")
    output_of(*install, "--python-platform", platform, "--target", wheel, "--requirement", lock)
    program = next(path for path in wheel.glob("*/uv*") if path.name in ("uv", "uv.exe") and path.is_file())
    shutil.copy(program, stage)
    facts = next(wheel.glob("uv-*.dist-info"))
    return Part("uv", facts.stem.partition("-")[2], "MIT OR Apache-2.0", facts)


def linked_libraries(programs: list[Path]) -> tuple[list[str], list[str]]:
    """What the programs link to, as Debian's packages with their least versions, and as RPM's capabilities."""
    headers = "".join(output_of("objdump", "--private-headers", program) for program in programs)
    glibc = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
    rpm = [f"{name}()(64bit)" for name in sorted(set(re.findall(r"NEEDED\s+(\S+)", headers)))]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "debian").mkdir()
        Path(scratch, "debian/control").write_text("Source: olive-press\n", encoding="utf-8")
        found = output_of("dpkg-shlibdeps", "-O", "--warnings=0", *programs, folder=Path(scratch))
    return found.strip().removeprefix("shlibs:Depends=").split(", "), [*rpm, f"libc.so.6(GLIBC_2.{glibc})(64bit)"]


def for_linux(programs: Path, stage: Path) -> dict[str, Any]:
    for shell in COMPLETIONS:
        (stage / shell).write_text(output_of(programs / "olive-press", "completions", shell), encoding="utf-8")

    def layout(zsh_folder: str) -> dict[str, Any]:
        files = {
            "/usr/lib/olive-press/uv": stage / "uv",
            "/usr/share/olive-press/examples": stage / "examples",
            "/usr/share/olive-press/docs": stage / "docs",
            f"/usr/share/olive-press/{NOTICES}": stage / NOTICES,
            "/usr/share/icons/hicolor/scalable/apps/olive-press-desktop.svg": REPOSITORY / "src-tauri/icons/icon.svg",
            **{place.format(zsh_folder): stage / shell for shell, place in COMPLETIONS.items()},
        }
        return {"files": {place: str(file) for place, file in files.items()}}

    deb, rpm = linked_libraries([programs / "olive-press", programs / "olive-press-desktop", stage / "uv"])
    desktop = {"desktopTemplate": str(PACKAGING / "olive-press.desktop"), "recommends": ["python3", "xdg-utils"]}
    # Downloads need the certificates, and the wheels of ONNX Runtime and PyTorch need C++'s library.
    return {
        "deb": {
            **layout("vendor-completions"),
            **desktop,
            "section": "science",
            "depends": [*deb, "ca-certificates", "libstdc++6"],
        },
        "rpm": {**layout("site-functions"), **desktop, "depends": [*rpm, "ca-certificates", "libstdc++.so.6()(64bit)"]},
        "appimage": layout("site-functions"),
    }


def for_windows(programs: Path, stage: Path) -> None:
    """Lays out the portable folder, which is also what the installer installs."""
    resources = {"uv.exe": "tools/uv.exe", "examples": "examples", "docs": "docs", NOTICES: NOTICES}
    portable = stage / "Olive Press"
    (portable / "tools").mkdir(parents=True)
    for name, place in resources.items():
        (shutil.copytree if (stage / name).is_dir() else shutil.copy)(stage / name, portable / place)
    # A build with MinGW loads WebView2 through a DLL, which one with MSVC has built in.
    for program in [*programs.glob("olive-press*.exe"), *programs.glob("WebView2Loader.dll")]:
        shutil.copy(program, portable)
    shutil.make_archive(str(stage / "portable"), "zip", stage, portable.name)
    removals = [
        f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{PureWindowsPath(path.relative_to(portable))}"\n'
        for path in sorted(portable.rglob("*"), reverse=True)
    ]
    (stage / "remove-files.nsh").write_text("".join(removals), encoding="utf-8")


def main(target: str, programs: Path, stage: Path) -> None:
    shutil.rmtree(stage, ignore_errors=True)
    for folder in ("examples", "docs"):
        shutil.copytree(REPOSITORY / folder, stage / folder, ignore=shutil.ignore_patterns("__pycache__"))
    parts = [*crates(REPOSITORY, target), *npm_packages(REPOSITORY / "ui"), fetch_uv(target, stage)]
    (stage / NOTICES).write_text(notices(parts), encoding="utf-8")
    if "windows" in target:
        for_windows(programs, stage)
        return
    shutil.copy(programs / "olive-press", stage / f"olive-press-{target}")
    bundle = {
        "active": True,
        "publisher": "Olive Press",
        "category": "DeveloperTool",
        "shortDescription": SUMMARY,
        "longDescription": DESCRIPTION,
        "externalBin": [str(stage / "olive-press")],
        "linux": for_linux(programs, stage),
    }
    (stage / "tauri.json").write_text(json.dumps({"bundle": bundle}, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
