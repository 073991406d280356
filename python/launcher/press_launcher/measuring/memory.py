"""The memory that loading and running one model takes, in a process that has done nothing else."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

from .. import backends
from ..backends.session import Session
from ..channel import Channel
from ..messages import Memory, PeakMemory
from ..process.resident import resident_and_peak
from . import input_set

# Kept until the process ends, so that the runner can read the GPU memory that the model holds.
_loaded: list[Session] = []


def peak_memory(request: Memory, _channel: Channel) -> PeakMemory:
    largest = input_set.load_largest(request["file"], request["model"]["path"])
    for module in backends.of(request["model"]).IMPORTS:
        importlib.import_module(module)
    if sys.platform == "linux":
        # Forget the peak of the imports.
        Path("/proc/self/clear_refs").write_text("5", encoding="ascii")
    before, _ = resident_and_peak()
    _loaded.append(session := backends.load(request["model"], request["on"]))
    for feed in largest:
        session.bind(feed)()
    return {"bytes": max(resident_and_peak()[1] - before, 0)}
