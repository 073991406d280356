"""The launcher's end of the protocol: requests in, versioned JSON-lines events out."""

from __future__ import annotations

import io
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from .messages import VERSION, Enough, Event, StageKind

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
        self._sending = threading.Lock()

    @classmethod
    def take_standard_streams(cls, line: int | None = None) -> Channel:
        """Keep stdin and stdout for the protocol, so that nothing Olive prints or reads can touch it."""
        requests, events = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        # One write a line: no line is lost in a crash, and a flood of them costs half of what no buffer would.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(line_buffering=True, write_through=False)
        if sys.platform == "linux":
            from .process import reaper

            reaper.stand_guard(
                requests, lambda error: os.write(events, b"\x1e" + _encoded({"event": "failed", "error": error})), line
            )
        return cls(
            os.fdopen(requests, encoding="utf-8"),
            os.fdopen(events, "w", encoding="utf-8", newline="\n"),
        )

    @classmethod
    def nowhere(cls) -> Channel:
        """For work whose notes and progress are no news."""
        return cls(io.StringIO(), io.StringIO())

    def receive(self) -> Any:
        """Nothing, once the runner has gone."""
        line = self._requests.readline()
        return json.loads(line) if line else None

    def send(self, event: Event) -> None:
        line = _encoded(event).decode("utf-8")
        with self._sending:
            self._events.write(line)
            self._events.flush()

    def have_enough(self, latency_ns: list[list[int]], calls_per_visit: int) -> list[bool]:
        """For each model. The runner does the statistics, so it says whose timing can end."""
        self.send({"event": "sampled", "latency_ns": latency_ns, "calls_per_visit": calls_per_visit})
        answer: Enough | None = self.receive()
        return answer["enough"] if answer else [True] * len(latency_ns)

    def note(self, code: str, message: str, hint: str = "") -> None:
        self.send({"event": "note", "note": {"code": code, "message": message, "hint": hint}})

    def progress(self, done: int, total: int, detail: str) -> None:
        now = time.monotonic()
        if now - self._last_progress >= PROGRESS_INTERVAL_SECONDS:
            self._last_progress = now
            self.send({"event": "progress", "fraction": min(done / max(total, 1), 1.0), "detail": detail})

    def say(self, detail: str) -> None:
        """For work that cannot be counted beforehand."""
        self.send({"event": "progress", "fraction": None, "detail": detail})

    @contextmanager
    def stage(self, kind: StageKind, name: str, detail: str = "", alone: bool = False) -> Iterator[Stage]:
        """Report a stage's start and end. The runner answers the start once the machine is free for it."""
        self.send({"event": "stage_started", "kind": kind, "name": name, "detail": detail, "alone": alone})
        if self.receive() is None:
            raise SystemExit("The runner has gone.")
        stage = Stage()
        try:
            yield stage
        except BaseException:
            stage.failed = True
            raise
        finally:
            self.send({"event": "stage_finished", "cached": stage.cached, "failed": stage.failed})


def _encoded(event: Event) -> bytes:
    line = json.dumps({"v": VERSION, **event}, ensure_ascii=False, allow_nan=False)
    # Undecodable file names reach exception messages as lone surrogates, which JSON cannot carry.
    return f"{line}\n".encode("utf-8", "replace")
