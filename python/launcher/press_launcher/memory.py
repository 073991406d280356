"""The memory that loading and running one model takes, in a process that has done nothing else."""

from __future__ import annotations

import re
import sys
from pathlib import Path

import psutil

from . import sessions
from .channel import Channel, Json
from .input_set import InputSet

LARGEST_INPUTS = 3


def peak_memory(request: Json, _channel: Channel) -> Json:
    feeds = InputSet.load(Path(request["file"])).feeds
    largest = sorted(feeds, key=lambda feed: sum(array.nbytes for array in feed.values()))[-LARGEST_INPUTS:]
    sessions.import_runtime(request["model"])
    if sys.platform == "linux":
        # Forget the peak of the imports.
        Path("/proc/self/clear_refs").write_text("5", encoding="ascii")
    before = psutil.Process().memory_info().rss
    session = sessions.load(request["model"], request["provider"])
    for feed in largest:
        session.bind(feed)()
    return {"bytes": max(_peak() - before, 0)}


def _peak() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text(encoding="utf-8"))
    if found is None:
        raise OSError("this system does not report peak memory")
    return int(found[1]) * 1024
