"""The pass store: one folder per pass result, with a lock per key and a completion mark."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from .channel import Json
from .content import Digests, files_under

# Short, because Windows limits the length of a path; 96 bits leave no room for a collision.
KEY_LENGTH = 24
MARK = "complete.json"


@dataclass(frozen=True)
class Entry:
    model: Json
    reused: bool


class PassStore:
    def __init__(self, folder: Path, files_read: Callable[[], Iterable[Path]] = tuple) -> None:
        """`files_read` lists the files that a recipe's scripts have opened, which no key can foresee."""
        self.folder = folder
        self.digests = Digests(folder / "digests")
        self._files_read = files_read

    def obtain(self, key: str, make: Callable[[Path], Json]) -> Entry:
        """The stored model, else the one that `make` writes into the folder it is given."""
        name = key[:KEY_LENGTH]
        entry = self.folder / name
        with FileLock(self.folder / f"{name}.lock"):
            if (model := self._load(entry)) is not None:
                return Entry(model, reused=True)
            (entry / MARK).unlink(missing_ok=True)
            shutil.rmtree(entry, ignore_errors=True)
            (entry / "model").mkdir(parents=True)
            try:
                model = make(entry / "model")
                self._mark(entry, model)
            except BaseException:
                shutil.rmtree(entry, ignore_errors=True)
                raise
            return Entry(model, reused=False)

    def _mark(self, entry: Path, model: Json) -> None:
        mark = {
            "folder": str(entry),
            "model": model,
            "files": {file.relative_to(entry).as_posix(): _stamp(file) for file in files_under(entry)},
            "read": {str(file): self.digests.of_file(file) for file in self._files_read()},
        }
        unfinished = entry / f"{MARK}.part"
        unfinished.write_text(json.dumps(mark), encoding="utf-8")
        unfinished.replace(entry / MARK)

    def _load(self, entry: Path) -> Json | None:
        try:
            mark = json.loads((entry / MARK).read_text(encoding="utf-8"))
            intact = (
                # The model's settings hold absolute paths, so an entry that was moved points elsewhere.
                mark["folder"] == str(entry)
                and all(_stamp(entry / name) == stamp for name, stamp in mark["files"].items())
                and all(self.digests.of_file(Path(name)) == digest for name, digest in mark["read"].items())
            )
        except (OSError, ValueError, KeyError):
            return None
        return dict(mark["model"]) if intact else None


def _stamp(file: Path) -> list[int]:
    stat = file.stat()
    return [stat.st_size, stat.st_mtime_ns]
