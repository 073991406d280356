"""Sessions of the real model, each in a thread, that serve batches of real inputs."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from .. import backends
from ..backends import tensorrt
from ..backends.session import Feed, Session
from ..inputs.reshape import stacked
from ..messages import Model, Placement
from .line import Line, Sent

LARGEST_BATCH = 1024
Answer = TypeVar("Answer")


class Requests:
    """One input each. `fixed` is the batch size of a model that takes no other."""

    def __init__(self, feeds: list[Feed], fixed: int | None) -> None:
        self.fixed = fixed
        # Shuffled, so that a file which is sorted by length does not hide what padding costs.
        feeds = [feeds[at] for at in np.random.default_rng(0).permutation(len(feeds))]
        self._count, copies = len(feeds), max(LARGEST_BATCH, fixed or 0) // len(feeds) + 2
        self._whole = feeds if fixed == 1 else []
        self._rows = {
            name: [feed[name][:1] if feed[name].ndim else feed[name] for feed in feeds] * copies for name in feeds[0]
        }
        self._is_even = {
            name: len({row.shape for row in rows}) == 1 and rows[0].ndim > 0 for name, rows in self._rows.items()
        }

    def batch(self, first: int, size: int) -> Feed:
        start, size = first % self._count, self.fixed or size
        if self._whole:
            return self._whole[start]
        parts = {name: rows[start : start + size] for name, rows in self._rows.items()}
        return {
            name: rows[0] if size == 1 else np.concatenate(rows) if self._is_even[name] else stacked(rows, {0: size})
            for name, rows in parts.items()
        }


class Server:
    def __init__(self, model: Model, on: Placement, count: int, threads: int, requests: Requests) -> None:
        self.requests = requests
        self.sessions = [backends.load(model, {**on, "threads": threads, "threads_chosen": True}) for _ in range(count)]

    def answer(self, session: Session, first: int, size: int) -> float:
        """Joins the inputs, runs them, and parts the outputs again. Returns the seconds of the run alone."""
        call = session.bind(self.requests.batch(first, size))
        started = time.perf_counter()
        result = call()
        inference = time.perf_counter() - started
        if size > 1:
            for output in session.outputs(result).values():
                if len(list(output[:size])) != size:
                    raise ValueError("an output has no row for each input")
        return inference

    def on_every_session(self, work: Callable[[Session], Answer]) -> list[Answer]:
        gc.collect()
        gc.disable()
        try:
            with ThreadPoolExecutor(len(self.sessions)) as threads:
                return list(threads.map(work, self.sessions))
        finally:
            gc.enable()

    def time_batches(self, size: int, seconds: float, fewest: int) -> list[list[float]]:
        """With every session kept busy: the seconds of each one's batches, after one to warm up."""

        def work(session: Session) -> list[float]:
            place = self.sessions.index(session) * 7919
            self.answer(session, place, size)
            ends = [time.perf_counter()]
            while len(ends) <= fewest or ends[-1] - ends[0] < seconds:
                self.answer(session, place + len(ends) * size, size)
                ends.append(time.perf_counter())
            return list(np.diff(ends).tolist())

        return tensorrt.free_of_builds(lambda: self.on_every_session(work))

    def serve(self, line: Line) -> None:
        lock, began = threading.Lock(), list[float]()
        ready = threading.Barrier(len(self.sessions), lambda: began.append(time.perf_counter()))

        def work(session: Session) -> None:
            ready.wait()
            while True:
                with lock:
                    taken = line.take(now := time.perf_counter() - began[0])
                if taken is None:
                    return
                if not isinstance(taken, range):
                    time.sleep(taken - now)
                    continue
                inference = self.answer(session, taken.start, len(taken))
                batch = Sent(taken, now, inference, time.perf_counter() - began[0])
                with lock:
                    line.finish(batch)

        self.on_every_session(work)
