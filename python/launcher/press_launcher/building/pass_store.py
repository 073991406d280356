"""The pass store: one folder per pass result, with a lock per key and a completion mark."""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..channel import Json
from ..models.content import Digests, digest_of, files_under

# Short, because Windows limits the length of a path; 96 bits leave no room for a collision.
KEY_LENGTH = 24
MARK = "complete.json"
FULL_BELOW_BYTES = 1 << 20


@dataclass(frozen=True)
class Entry:
    model: Json
    reused: bool
    # Differs each time that a key is built, so that what was made of an earlier build is not taken for this one's.
    build: str
    # For another job that was building it.
    waited_seconds: float = 0


class PassStore:
    def __init__(
        self,
        folder: Path,
        files_read: Callable[[], Iterable[Path]] = tuple,
        only_own: str | None = None,
        apart: bool = False,
    ) -> None:
        """`files_read` lists the files that a recipe's scripts have opened, which no key can foresee.

        With `only_own`, an entry is built again unless it was stored under that same name. With `apart` too, it
        is built beside the one that is there, which another job may be reading.
        """
        self.folder = folder
        self.digests = Digests(folder / "digests")
        self._files_read = files_read
        self._only_own, self._apart = only_own, apart

    def obtain(self, key: str, make: Callable[[Path], Json]) -> Entry:
        """The stored model, else the one that `make` writes into the folder it is given."""
        name = (digest_of([key, self._only_own]) if self._only_own and self._apart else key)[:KEY_LENGTH]
        entry = self.folder / name
        asked = time.monotonic()
        with FileLock(self.folder / f"{name}.lock"):
            waited = time.monotonic() - asked
            if (mark := self._intact_mark(entry)) is not None:
                # The mark's time tells a clean-up when the entry was last used.
                os.utime(entry / MARK)
                return Entry(mark["model"], reused=True, build=mark["build"], waited_seconds=waited)
            (entry / MARK).unlink(missing_ok=True)
            shutil.rmtree(entry, ignore_errors=True)
            try:
                (entry / "model").mkdir(parents=True)
                model = make(entry / "model")
                return Entry(model, reused=False, build=self._mark(entry, model))
            except BaseException as error:
                # Native code seldom says why a write failed, and removing the entry hides it.
                is_full = shutil.disk_usage(self.folder).free < FULL_BELOW_BYTES
                shutil.rmtree(entry, ignore_errors=True)
                if is_full:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
                raise

    def _mark(self, entry: Path, model: Json) -> str:
        flush(entry)
        mark = {
            "folder": str(entry),
            "build": (build := uuid.uuid4().hex),
            "owner": self._only_own,
            "model": model,
            "files": {file.relative_to(entry).as_posix(): _stamp(file) for file in files_under(entry)},
            "read": {str(file): self.digests.of_file(file) for file in self._files_read()},
        }
        # In place: half of it is no JSON, so no mark, and on Windows a rename fails while a scanner reads the file.
        (entry / MARK).write_text(json.dumps(mark), encoding="utf-8")
        return build

    def _intact_mark(self, entry: Path) -> Json | None:
        try:
            mark: Json = json.loads((entry / MARK).read_text(encoding="utf-8"))
            intact = (
                # The model's settings hold absolute paths, so an entry that was moved points elsewhere.
                mark["folder"] == str(entry)
                and self._only_own in (None, mark["owner"])
                and all(_stamp(entry / name) == stamp for name, stamp in mark["files"].items())
                and all(self.digests.of_file(Path(name)) == digest for name, digest in mark["read"].items())
            )
        except (OSError, ValueError, KeyError):
            return None
        return mark if intact else None


def flush(folder: Path) -> None:
    """After a power cut, a file that was never flushed can have its full size and hold zeros."""
    for file in files_under(folder):
        # Windows flushes only what is open for writing.
        with suppress(PermissionError), file.open("r+b" if sys.platform == "win32" else "rb") as opened:
            os.fsync(opened.fileno())


def _stamp(file: Path) -> list[int]:
    stat = file.stat()
    return [stat.st_size, stat.st_mtime_ns]
