"""Answers the runner's requests, one at a time, until it closes the pipe."""

from __future__ import annotations

import importlib
import locale
import os
import sys
import tempfile
import traceback
from contextlib import suppress
from typing import Any

from .channel import Channel
from .environment import gpu_libraries, windows_libraries
from .failure import explain
from .messages import Folders
from .process import warm

# Imported on demand: timing and memory are measured in processes that never load Olive or torch needlessly.
HANDLERS = {
    "probe": ("environment.probe", "probe"),
    "prove": ("environment.prove", "prove"),
    "compare_with_cpu": ("environment.prove", "compare_with_cpu"),
    "download": ("models.download", "download"),
    "build": ("building.build", "build"),
    "verify": ("building.verify", "verify"),
    "try_input": ("measuring.input_model", "try_input"),
    "inspect_data": ("inputs.inspection", "inspect_data"),
    "prepare": ("measuring.prepare", "prepare"),
    "measure": ("measuring.measure", "measure"),
    "memory": ("measuring.memory", "peak_memory"),
    "profile": ("measuring.operators", "profile"),
    "generate": ("backends.genai", "generate"),
    "describe": ("search.survey", "describe"),
    "census": ("search.survey", "census"),
    "calibrate": ("search.survey", "write_calibration"),
    "rank_nodes": ("search.damage", "node_errors"),
    "find_capacity": ("capacity", "find_capacity"),
    "drive_endpoint": ("capacity.client", "drive_endpoint"),
    "package": ("using.saving", "package"),
    "load_pair": ("using.trying", "load_pair"),
    "try_one": ("using.trying", "try_one"),
    "find_disagreements": ("using.disagreements", "find_disagreements"),
    "load_server": ("serving.worker", "load_server"),
    "answer_requests": ("serving.worker", "answer_requests"),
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


def handler(request: str) -> Any:
    module, function = HANDLERS[request]
    return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def serve() -> None:
    os.environ.update(NO_TELEMETRY)
    if sys.platform == "win32":
        # Python's UTF-8 mode does not reach the C runtime, through which ONNX opens files.
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, ".UTF8")
    # The hub client's bars would only repeat the download stage's own progress.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    gpu_libraries.put_on_path()
    wanted = sys.argv[sys.argv.index("--preload") + 1] if "--preload" in sys.argv else ""
    line = None
    if "--fork" in sys.argv:
        warm.preload(warm.MODULES[wanted])
        line = warm.fork_on_request(learns=wanted == "olive")
    # Olive and recipes' scripts may read their arguments.
    del sys.argv[1:]
    channel = Channel.take_standard_streams(line)
    channel.send({"event": "ready", "process": os.getpid()})
    if wanted:
        with suppress(ImportError):
            gpu_libraries.load_torch_first()
        warm.preload(warm.MODULES[wanted])
    folders: Folders | None = channel.receive()
    if folders is None:
        return
    os.chdir(folders["working_folder"])
    os.environ.update(dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folders["temporary_folder"]))
    tempfile.tempdir = None

    while (request := channel.receive()) is not None:
        try:
            if sys.platform == "win32":
                windows_libraries.require_cpp_runtime()
            gpu_libraries.load_torch_first()
            result = handler(request["request"])(request, channel)
            warm.teach_parent()
            channel.send({"event": "done", "result": result})
        except (Exception, SystemExit) as error:
            traceback.print_exception(error)
            sys.stderr.flush()
            channel.send({"event": "failed", "error": explain(error).as_json()})
