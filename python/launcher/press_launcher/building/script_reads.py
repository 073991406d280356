"""Notices which files a recipe's scripts open, so that a change to one ends the reuse of what came of it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr")


class ScriptReads:
    def __init__(self, ignored: Iterable[str | Path]) -> None:
        places = [*ignored, *SYSTEM_FOLDERS, sys.prefix, sys.base_prefix, Path(__file__).parents[1]]
        self._ignored = tuple(os.path.join(os.path.abspath(place), "") for place in places)
        self._read: set[str] = set()
        self._written: set[str] = set()

    def watch(self) -> None:
        sys.addaudithook(self._on_event)

    def files(self) -> list[Path]:
        return [Path(name) for name in sorted(self._read - self._written) if os.path.isfile(name)]

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        name = os.path.abspath(os.fsdecode(arguments[0]))
        if not name.startswith(self._ignored):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (self._written if writes else self._read).add(name)
