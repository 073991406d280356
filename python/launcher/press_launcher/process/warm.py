"""Does a worker's imports before its job is known and, on Linux, forks a worker for each job.

A parent only ever imports: after one threaded operation in torch, its children would hang.
"""

from __future__ import annotations

import gc
import importlib
import os
import select
import signal
import socket
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

REAPER = ("press_launcher.process.reaper",) if sys.platform == "linux" else ()
MODULES = {
    "runtime": (*REAPER, "press_launcher.building.verify", "press_launcher.models.download"),
    "olive": (*REAPER, "press_launcher.building.build", "press_launcher.measuring.prepare", "olive.workflows"),
}
# Passes import much of these only when they run. Importing them has no effect on a job that does not use them.
LEARNABLE = ("olive.", "transformers.", "onnxruntime.", "onnx.", "onnx_ir", "onnxscript", "huggingface_hub.")
# A module that only one worker needed, such as the exporter of a shared conversion, is not worth the parent's time.
LEARNT_AFTER = 2

_lessons: int | None = None
_inherited: set[str] = set()


def preload(modules: Iterable[str]) -> None:
    # Imports leave little garbage, and looking for it takes over a quarter of their time.
    gc.disable()
    for module in modules:
        # A worker that needs it will try again, and report the failure to its job.
        with suppress(Exception):
            importlib.import_module(module)
    gc.freeze()
    gc.enable()


def fork_on_request(learns: bool) -> int:
    """Returns in each new process, with its standard streams in place, the descriptor of its line to the runner."""
    global _lessons
    if sys.platform != "linux":
        raise NotImplementedError
    runner = socket.socket(fileno=os.dup(0))
    heard, lessons = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    needed: Counter[str] = Counter()
    signal.signal(signal.SIGCHLD, lambda *_: _reap())
    while True:
        if runner.fileno() not in select.select([runner.fileno(), heard], [], [])[0]:
            names = os.read(heard, 1 << 16).decode(errors="replace").split()
            needed.update(names)
            preload(name for name in names if needed[name] == LEARNT_AFTER)
            continue
        _, descriptors, _, _ = socket.recv_fds(runner, 1, 4)
        if not descriptors:
            # Each reaper sees to its own worker.
            os._exit(0)
        # Or the collector would copy every page of the parent that holds an object.
        gc.freeze()
        if os.fork() == 0:
            break
        for descriptor in descriptors:
            os.close(descriptor)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)
    runner.close()
    os.close(heard)
    for standard, descriptor in enumerate(descriptors[:3]):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    _lessons = lessons if learns else None
    _inherited.update(sys.modules)
    # Every worker would otherwise draw the same random numbers.
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
    return descriptors[3]


def teach_parent() -> None:
    """Tells it what this worker had to import."""
    if _lessons is None:
        return
    for name in [name for name in sys.modules if name.startswith(LEARNABLE) and name not in _inherited]:
        _inherited.add(name)
        # One write each, so that two workers' names never mix. If the pipe is full, the parent can do without.
        with suppress(OSError):
            os.write(_lessons, f"{name}\n".encode())


def _reap() -> None:
    """Ends what a killed reaper has left, while its id, which is its group's too, is still ours."""
    if sys.platform != "linux":
        raise NotImplementedError
    with suppress(ChildProcessError):
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            with suppress(ProcessLookupError):
                os.killpg(ended.si_pid, signal.SIGKILL)
            os.waitpid(ended.si_pid, 0)
