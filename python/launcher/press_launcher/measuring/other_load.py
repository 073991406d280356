"""How much of the machine other programs use while models are timed."""

from __future__ import annotations

import ctypes
import os
import sys
import time
from pathlib import Path

# The system counts in hundredths of a second, so a shorter time tells nothing.
SHORTEST_SECONDS = 0.25


class OtherLoad:
    def __init__(self) -> None:
        self._began, self._others = time.monotonic(), _seconds_of_others()

    def cores(self) -> float | None:
        """The mean since this was made."""
        elapsed = time.monotonic() - self._began
        return max(_seconds_of_others() - self._others, 0) / elapsed if elapsed >= SHORTEST_SECONDS else None

    def crowds_out(self, threads: int) -> bool:
        """Whether so many threads of ours have had to share their cores."""
        return (self.cores() or 0) > max((os.cpu_count() or 1) - threads, 1) / 2


def _seconds_of_others() -> float:
    if sys.platform == "win32":
        idle, kernel, user = (ctypes.c_uint64() for _ in range(3))
        ctypes.windll.kernel32.GetSystemTimes(*map(ctypes.byref, (idle, kernel, user)))
        return (kernel.value + user.value - idle.value) / 1e7 - time.process_time()
    ticks = [int(count) for count in Path("/proc/stat").read_text(encoding="ascii").split()[1:9]]
    # All but idling and waiting for the disk. Time that a hypervisor gave to another guest counts.
    return (sum(ticks) - ticks[3] - ticks[4]) / os.sysconf("SC_CLK_TCK") - time.process_time()
