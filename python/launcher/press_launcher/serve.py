"""Answers the runner's requests, one at a time, until it closes the pipe."""

from __future__ import annotations

import importlib
import os
import sys
import traceback

from . import gpu_libraries
from .channel import Channel
from .failure import explain

# Imported on demand: timing and memory are measured in processes that never load Olive or torch needlessly.
TASKS = {
    "probe": ("probe", "probe"),
    "prove": ("prove", "prove"),
    "download": ("download", "download"),
    "build": ("build", "build"),
    "verify": ("verify", "verify"),
    "inputs": ("inputs", "prepare"),
    "memory": ("memory", "peak_memory"),
    "measure": ("measure", "measure"),
    "profile": ("operators", "profile"),
    "generate": ("generate", "generate"),
}

# Olive sends a heartbeat before it reads its own switch; only a CI variable stops that.
NO_TELEMETRY = {
    "CI": "true",
    "OLIVE_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "DO_NOT_TRACK": "1",
}


def serve() -> None:
    os.environ.update(NO_TELEMETRY)
    # The hub client's bars would only repeat the download stage's own progress.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    gpu_libraries.put_on_path()
    channel = Channel.take_standard_streams()
    while (request := channel.receive()) is not None:
        try:
            gpu_libraries.load_torch_first()
            module, function = TASKS[request["task"]]
            task = getattr(importlib.import_module(f"{__package__}.{module}"), function)
            channel.send("done", result=task(request, channel))
        except (Exception, SystemExit) as error:
            traceback.print_exception(error)
            sys.stderr.flush()
            channel.send("failed", error=explain(error).as_json())
