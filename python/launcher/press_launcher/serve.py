"""Answers the runner's requests, one at a time, until it closes the pipe."""

from __future__ import annotations

import importlib
import os
import sys
import traceback

from .channel import Channel
from .failure import explain

# Imported on demand: timing and memory are measured in processes that never load Olive or torch needlessly.
TASKS = {
    "probe": ("probe", "probe"),
    "build": ("build", "build"),
    "verify": ("verify", "verify"),
    "inputs": ("inputs", "prepare"),
    "memory": ("memory", "peak_memory"),
    "measure": ("measure", "measure"),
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
    channel = Channel.take_standard_streams()
    while (request := channel.receive()) is not None:
        try:
            module, function = TASKS[request["task"]]
            task = getattr(importlib.import_module(f"{__package__}.{module}"), function)
            channel.send("done", result=task(request, channel))
        except (Exception, SystemExit) as error:
            traceback.print_exception(error)
            sys.stderr.flush()
            channel.send("failed", error=explain(error).as_json())
