"""Gives the threads of every timed session the same cores.

Each session has threads of its own, and Linux keeps a thread where it last ran. Beside a busy process, one
session can then stay on the worse core for a whole timing, and seem 40% slower than its own copy.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path


@cache
def cores() -> list[list[int]]:
    """The processors that we may use, by physical core. None where we do not pin."""
    found: dict[str, list[int]] = {}
    if sys.platform == "linux":
        for number in sorted(os.sched_getaffinity(0)):
            siblings = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
            found.setdefault(siblings.read_text(encoding="ascii") if siblings.exists() else str(number), []).append(
                number
            )
    return list(found.values())


def for_pool(threads: int, usable: list[list[int]]) -> str | None:
    """As ONNX Runtime takes them, counted from 1. The first core is left to the caller, which is one of the threads."""
    if threads > len(usable):
        usable = [[number] for core in usable for number in core]
    if not 1 < threads <= len(usable):
        return None
    shares = (usable[at :: threads - 1] for at in range(1, threads))
    return ";".join(",".join(str(number + 1) for core in share for number in core) for share in shares)


@contextmanager
def caller(is_pinned: bool) -> Iterator[None]:
    if sys.platform == "linux" and is_pinned:
        os.sched_setaffinity(0, cores()[0])
        try:
            yield
        finally:
            os.sched_setaffinity(0, [number for core in cores() for number in core])
    else:
        yield
