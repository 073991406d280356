"""The memory that loading and running one model takes, in a process that has done nothing else."""

from __future__ import annotations

import ctypes
import re
import sys
from pathlib import Path

from . import sessions
from .channel import Channel, Json
from .input_set import InputSet

LARGEST_INPUTS = 3

# Kept until the process ends, so that the runner can read the GPU memory that the model holds.
_loaded: list[sessions.Session] = []


def peak_memory(request: Json, _channel: Channel) -> Json:
    feeds = InputSet.load(Path(request["file"])).feeds
    largest = sorted(feeds, key=lambda feed: sum(array.nbytes for array in feed.values()))[-LARGEST_INPUTS:]
    sessions.import_runtime(request["model"])
    if sys.platform == "linux":
        # Forget the peak of the imports.
        Path("/proc/self/clear_refs").write_text("5", encoding="ascii")
    before, _ = _resident_and_peak()
    _loaded.append(session := sessions.load(request["model"], request["on"]))
    for feed in largest:
        session.bind(feed)()
    return {"bytes": max(_resident_and_peak()[1] - before, 0)}


def _resident_and_peak() -> tuple[int, int]:
    if sys.platform == "win32":
        # PROCESS_MEMORY_COUNTERS: two 32-bit numbers, then the peak and the present working set, and six more sizes.
        counters = (ctypes.c_size_t * 9)()
        if not ctypes.windll.kernel32.K32GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters)):
            raise ctypes.WinError()
        return counters[2], counters[1]
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    kilobytes = dict(re.findall(r"(VmRSS|VmHWM):\s*(\d+) kB", status))
    return int(kilobytes["VmRSS"]) * 1024, int(kilobytes["VmHWM"]) * 1024
