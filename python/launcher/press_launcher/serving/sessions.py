"""The one queue of a server, and the sessions that take their batches from it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..backends.session import Feed
from ..predicting.decoding import Decoding
from ..using.loaded import LoadedModel
from .batcher import Batcher
from .joining import Joining


@dataclass
class Waiting:
    feed: Feed
    # It is called on a session's thread, once the rest has been filled in.
    done: Callable[[Waiting], None]
    # Set where the model is to write a text.
    how: Decoding | None = None
    arrived: float = field(default_factory=time.perf_counter)
    # The outputs, the tokens or the exception.
    result: Any = None
    queue_seconds: float = 0.0
    inference_seconds: float = 0.0
    batch_size: int = 1


class Sessions:
    def __init__(self, models: list[LoadedModel], batcher: Batcher, joining: Joining | None) -> None:
        self._batcher, self._joining = batcher, joining or Joining()
        self._waiting: list[Waiting] = []
        self._arrivals: list[float] = []
        self._changed = threading.Condition()
        for model in models:
            threading.Thread(target=self._work, args=[model], daemon=True).start()

    def put(self, request: Waiting) -> None:
        with self._changed:
            self._waiting.append(request)
            self._arrivals.append(time.perf_counter())
            self._changed.notify()

    def _take(self) -> list[Waiting]:
        with self._changed:
            while True:
                now = time.perf_counter()
                taken = self._batcher.take(self._arrivals, 0, now) if self._waiting else None
                if isinstance(taken, range):
                    batch = self._waiting[: len(taken)]
                    del self._waiting[: len(taken)], self._arrivals[: len(taken)]
                    return batch
                self._changed.wait(taken and taken - now)

    def _work(self, model: LoadedModel) -> None:
        while True:
            batch, began = self._take(), time.perf_counter()
            for group in self._joining.groups([{} if it.how else it.feed for it in batch]):
                self._answer(model, [batch[at] for at in group])
            with self._changed:
                self._batcher.learn(len(batch), time.perf_counter() - began)

    def _answer(self, model: LoadedModel, group: list[Waiting]) -> None:
        began, first = time.perf_counter(), group[0]
        results: list[Any]
        try:
            feeds = [it.feed for it in group]
            results = [model.write(first.feed, first.how)] if first.how else self._joining.run(model.call, feeds)
        except Exception as error:
            results = [error]
        if len(results) < len(group):
            # So that only the request at fault fails.
            for request in group:
                self._answer(model, [request])
            return
        seconds = time.perf_counter() - began
        for request, result in zip(group, results, strict=True):
            request.result, request.batch_size = result, len(group)
            request.queue_seconds, request.inference_seconds = began - request.arrived, seconds
            request.done(request)
