"""The memory that this process holds."""

from __future__ import annotations

import ctypes
import re
import sys
from pathlib import Path


def resident_and_peak() -> tuple[int, int]:
    if sys.platform == "win32":
        # PROCESS_MEMORY_COUNTERS: two 32-bit numbers, then the peak and the present working set, and six more sizes.
        counters = (ctypes.c_size_t * 9)()
        if not ctypes.windll.kernel32.K32GetProcessMemoryInfo(ctypes.c_void_p(-1), counters, ctypes.sizeof(counters)):
            raise ctypes.WinError()
        return counters[2], counters[1]
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    kilobytes = dict(re.findall(r"(VmRSS|VmHWM):\s*(\d+) kB", status))
    return int(kilobytes["VmRSS"]) * 1024, int(kilobytes["VmHWM"]) * 1024


def readable(count: int) -> str:
    return f"{count / 1e9:.2f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
