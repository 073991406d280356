"""Digests of files and of the settings that name them: the material of the pass store's keys."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

from ..messages import Stamp

# A data folder with more files than this is identified by their names, sizes and times.
MOST_FILES_READ = 2000
# Small files are quicker to read again than to look up.
REMEMBER_FROM_BYTES = 1 << 20
# A file that changed this recently could change again within the same tick of the file system's clock.
SETTLED_AFTER_NS = 2_000_000_000

NAMES_A_PLACE = re.compile(r"dir|path|file|folder|data_name|model_name")
# The digest of the consented code covers script_dir; the others are written to, not read.
NOT_CONTENT = {"script_dir", "cache_dir", "output_dir"}


def digest_of(value: Any) -> str:
    """Key order counts, as it does in a recipe."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, through links, each folder once, without hidden folders."""
    found: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name != "__pycache__"
            and os.path.realpath(Path(parent, name)) not in visited
        )
        found += [path for name in sorted(names) if (path := Path(parent, name)).is_file()]
    return found


class Digests:
    """Hashes files, and remembers large ones until the file system shows a change."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # All that has been read, by which a later batch can tell, with no Python, that nothing has changed.
        self.stamps: dict[str, Stamp] = {}
        folder.mkdir(parents=True, exist_ok=True)

    def stamp(self, path: Path) -> os.stat_result:
        stat, name = path.stat(), str(path.absolute())
        changed = 0 if sys.platform == "win32" else stat.st_ctime_ns
        self.stamps.setdefault(
            name, {"path": name, "size": stat.st_size, "modified_ns": stat.st_mtime_ns, "changed_ns": changed}
        )
        return stat

    def of_file(self, path: Path) -> str:
        stat = self.stamp(path)
        identity = [str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        memo = self._folder / digest_of(identity)[:32]
        if memo.exists() and len(known := memo.read_text(encoding="ascii", errors="replace")) == 64:
            return known
        hasher = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                hasher.update(block)
        digest = hasher.hexdigest()
        settled = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns) > SETTLED_AFTER_NS
        if stat.st_size >= REMEMBER_FROM_BYTES and settled:
            memo.write_text(digest, encoding="ascii")
        return digest

    def of_folder(self, folder: Path) -> str:
        files = files_under(folder)
        for holder in {folder, *(file.parent for file in files)}:
            self.stamp(holder)
        identify = self.of_file if len(files) <= MOST_FILES_READ else self._size_and_time
        return digest_of([(file.relative_to(folder).as_posix(), identify(file)) for file in files])

    def resolve(self, value: Any, key: str = "") -> Any:
        """Settings with each path replaced by its name and the content that it points to."""
        if isinstance(value, dict):
            # Splits nest under their setting, as in data_files: {train: …}.
            inherited = key if key == "data_files" else ""
            return {name: self.resolve(item, inherited or str(name)) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.resolve(item, key) for item in value]
        if not isinstance(value, str | Path) or not str(value) or key in NOT_CONTENT:
            return value
        text = str(value)
        if os.path.isfile(text):
            return [Path(text).name, self.of_file(Path(text))]
        if not NAMES_A_PLACE.search(key):
            return text
        if os.path.isdir(text):
            return self.of_folder(Path(text))
        matches = sorted(glob.glob(text, recursive=True))
        for holder in {Path(match).parent for match in matches}:
            self.stamp(holder)
        return [self.resolve(match, key) for match in matches] if matches else text

    def _size_and_time(self, path: Path) -> str:
        stat = self.stamp(path)
        return f"{stat.st_size}:{stat.st_mtime_ns}"
