"""Gathers the licences of everything that is built into the programs or packed with them."""

from __future__ import annotations

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|notice|copyright", re.IGNORECASE)
PROGRAMS = ("olive-press", "olive-press-desktop")
INTRODUCTION = """Olive Press holds the work of others, listed here with the licence of each.
The source of each part is published under its name and version on crates.io, npm or PyPI.
Python, Olive, ONNX Runtime and models are downloaded when a job needs them, and come with their own licences.
"""


@dataclass(frozen=True)
class Part:
    name: str
    version: str
    licence: str
    folder: Path

    def texts(self) -> list[str]:
        found = [path for path in sorted(self.folder.iterdir()) if LICENCE_FILE.match(path.name)]
        files = [file for path in found for file in ([path] if path.is_file() else sorted(path.glob("*")))]
        return [file.read_text(encoding="utf-8", errors="replace").strip() for file in files if file.is_file()]


def crates(repository: Path, target: str) -> Iterator[Part]:
    command = ["cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"]
    metadata = json.loads(subprocess.run(command, cwd=repository, check=True, stdout=subprocess.PIPE).stdout)
    packages = {package["id"]: package for package in metadata["packages"]}
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    waiting = [key for key in metadata["workspace_members"] if packages[key]["name"] in PROGRAMS]
    seen = set(waiting)
    while waiting:
        package = packages[key := waiting.pop()]
        if package["source"]:
            folder = Path(package["manifest_path"]).parent
            yield Part(package["name"], package["version"], package["license"] or "see its text", folder)
        linked = {need["pkg"] for need in needs[key] if any(kind["kind"] is None for kind in need["dep_kinds"])}
        waiting += linked - seen
        seen |= linked


def npm_packages(page: Path) -> Iterator[Part]:
    for path, package in json.loads((page / "package-lock.json").read_bytes())["packages"].items():
        if path and not package.get("dev") and (page / path).is_dir():
            name = path.rpartition("node_modules/")[2]
            yield Part(name, package["version"], package.get("license", "see its text"), page / path)


def notices(parts: list[Part]) -> str:
    """Each text stands once, under all the parts that it covers."""
    covered: dict[str, list[Part]] = defaultdict(list)
    parts = sorted(parts, key=lambda part: (part.name, part.version))
    for part in parts:
        for text in part.texts():
            covered[text].append(part)
    listing = "\n".join(f"{part.name} {part.version}: {part.licence}" for part in parts)
    sections = [f"{'=' * 80}\n{', '.join(part.name for part in under)}\n\n{text}\n" for text, under in covered.items()]
    return "\n".join([INTRODUCTION, listing, "", *sections])
