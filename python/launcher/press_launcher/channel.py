"""The launcher's end of the protocol: requests in, versioned JSON-lines events out."""

from __future__ import annotations

import json
import os
import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

VERSION = 1
PROGRESS_INTERVAL_SECONDS = 0.2

Json = dict[str, Any]


@dataclass
class Stage:
    """What a stage's body tells the runner about itself."""

    cached: bool = False
    failed: bool = False


class Channel:
    def __init__(self, requests: IO[str], events: IO[str]) -> None:
        self._requests = requests
        self._events = events
        self._last_progress = 0.0

    @classmethod
    def take_standard_streams(cls) -> Channel:
        """Keep stdin and stdout for the protocol, so that nothing Olive prints or reads can touch it."""
        requests, events = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        _end_with_runner(requests, events)
        return cls(
            os.fdopen(requests, encoding="utf-8"),
            os.fdopen(events, "w", encoding="utf-8", newline="\n"),
        )

    def receive(self) -> Json | None:
        line = self._requests.readline()
        return json.loads(line) if line else None

    def send(self, event: str, **fields: Any) -> None:
        line = json.dumps({"v": VERSION, "event": event, **fields}, ensure_ascii=False, allow_nan=False)
        # Undecodable file names reach exception messages as lone surrogates, which JSON cannot carry.
        self._events.write(line.encode("utf-8", "replace").decode("utf-8") + "\n")
        self._events.flush()

    def note(self, code: str, message: str, hint: str = "") -> None:
        self.send("note", note={"code": code, "message": message, "hint": hint})

    def progress(self, done: int, total: int, detail: str) -> None:
        now = time.monotonic()
        if now - self._last_progress >= PROGRESS_INTERVAL_SECONDS:
            self._last_progress = now
            self.send("progress", fraction=min(done / max(total, 1), 1.0), detail=detail)

    @contextmanager
    def stage(self, kind: str, name: str, detail: str = "", alone: bool = False) -> Iterator[Stage]:
        """Report a stage's start and end. The runner answers the start once the machine is free for it."""
        self.send("stage_started", kind=kind, name=name, detail=detail, alone=alone)
        if self.receive() is None:
            raise SystemExit("The runner has gone.")
        stage = Stage()
        try:
            yield stage
        except BaseException:
            stage.failed = True
            raise
        finally:
            self.send("stage_finished", cached=stage.cached, failed=stage.failed)


def _end_with_runner(requests: int, events: int) -> None:
    """End this process group when the runner's pipe closes. On Windows the runner's Job Object does it.

    A process watches, not a thread, because a pass can hold the interpreter lock for minutes.
    """
    if sys.platform == "win32":
        return
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    if os.fork() != 0:
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for descriptor in (1, 2, events):
        os.close(descriptor)
    hangup = select.poll()
    hangup.register(requests, select.POLLHUP)
    hangup.poll()
    os.killpg(0, signal.SIGKILL)
