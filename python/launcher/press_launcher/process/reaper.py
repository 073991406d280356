"""On Linux, stands over the process that does the work, so that nothing which it starts outlives it or the runner.

It is a process and not a thread, because a pass can hold the interpreter lock for minutes. On Windows the runner's Job
Object does its work.
"""

from __future__ import annotations

import ctypes
import os
import re
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ..failure import PressError, out_of_memory
from ..messages import Problem
from .resident import readable

assert sys.platform == "linux"

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36
# Makes the kernel choose the job before the runner or the user's desktop.
OOM_PREFERENCE = "500"

Report = Callable[[Problem], object]


def stand_guard(requests: int, report: Report, line: int | None) -> None:
    """Returns in a new process, the worker. `report` is told if that one is killed.

    A runner that is not our parent has a `line`, on which it asks the worker to end and hears how it did.
    """
    assert sys.platform == "linux"
    control = ctypes.CDLL(None).prctl
    # Orphans come to us, even those that have left our process group.
    control(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    reaper, kills = os.getpid(), _kills_for_memory()
    if (worker := os.fork()) == 0:
        control(PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        if os.getppid() != reaper:
            os._exit(1)
        if line is not None:
            os.close(line)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text(OOM_PREFERENCE, encoding="ascii")
        return
    # We must outlive the runner for a moment, and its pipe tells us when it has gone.
    control(PR_SET_PDEATHSIG, 0, 0, 0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ended = _wait(worker, requests, line)
    _end_descendants()
    if ended is None:
        os._exit(0)
    status, peak_bytes = ended
    if status == -signal.SIGKILL:
        with suppress(OSError):
            report(_why_killed(_kills_for_memory() > kills, peak_bytes).as_json())
    if line is not None:
        with suppress(OSError):
            os.write(line, str(status).encode())
    _exit_likewise(status)


def _wait(worker: int, requests: int, line: int | None) -> tuple[int, int] | None:
    """The worker's exit code and peak memory; nothing if the runner's pipe closes first."""
    assert sys.platform == "linux"
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    events = select.poll()
    events.register(requests, select.POLLHUP)
    for descriptor in {woken, line or woken}:
        events.register(descriptor, select.POLLIN)
    while True:
        child, status, usage = os.wait4(-1, os.WNOHANG)
        if child == worker:
            return os.waitstatus_to_exitcode(status), usage.ru_maxrss * 1024
        if child == 0:
            ready = [descriptor for descriptor, _ in events.poll()]
            if requests in ready:
                return None
            if line in ready and line is not None:
                events.unregister(line)
                os.killpg(0, signal.SIGTERM)
            if woken in ready:
                os.read(woken, 4096)


def _end_descendants() -> None:
    """Signals only our own children, whose ids stay theirs until we reap them. Their children then become ours."""
    assert sys.platform == "linux"
    while children := [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if _parent(entry) == os.getpid()]:
        killed = []
        for child in children:
            with suppress(PermissionError):
                os.kill(child, signal.SIGKILL)
                killed.append(child)
        if not killed:
            return
        for child in killed:
            os.waitpid(child, 0)


def _parent(process: Path) -> int | None:
    try:
        return int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


def _kills_for_memory() -> int:
    with suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(encoding="ascii"), re.MULTILINE):
            return int(found[1])
    return 0


def _why_killed(for_memory: bool, peak_bytes: int) -> PressError:
    if for_memory:
        return out_of_memory("The system killed Python, which", peak_bytes)
    return PressError(
        "killed",
        f"Another program killed Python. Its peak memory was {readable(peak_bytes)}.",
        "If that is near this machine's memory, a guard such as systemd-oomd did it. Otherwise retry.",
    )


def _exit_likewise(code: int) -> NoReturn:
    assert sys.platform == "linux"
    if code < 0:
        import resource

        # The worker's core dump is the one that is of use.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if code != -signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)
