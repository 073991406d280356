"""The requests of one trial, whose moments are known beforehand, as they pass through the batcher."""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..serving.batcher import Batcher


@dataclass(frozen=True, slots=True)
class Sent:
    requests: range
    taken: float
    # The seconds of inference. The rest until `finished` is preparation.
    inference: float
    finished: float


@dataclass
class Line:
    """The one queue. A request is in it from its scheduled moment, whether or not anyone was free to put it there."""

    arrivals: Sequence[float]
    batcher: Batcher
    # Requests before this one warm the batcher up, and are not judged.
    first_judged: int = 0
    give_up_after: float = float("inf")
    misses: int = 0
    sent: list[Sent] = field(default_factory=list)
    _head: int = 0

    def take(self, now: float) -> range | float | None:
        """The requests to send now, or the moment at which to ask again, or nothing when the run is over."""
        if self._head == len(self.arrivals) or self.misses > self.give_up_after:
            return None
        if isinstance(taken := self.batcher.take(self.arrivals, self._head, now), range):
            self._head = taken.stop
        return taken

    def finish(self, batch: Sent) -> None:
        start, stop = max(batch.requests.start, self.first_judged), batch.requests.stop
        if start < stop:
            self.misses += bisect_left(self.arrivals, batch.finished - self.batcher.objective, start, stop) - start
        self.batcher.learn(len(batch.requests), batch.finished - batch.taken)
        self.sent.append(batch)


def simulate(line: Line, sessions: int, seconds_for: Callable[[int], float]) -> None:
    """Works through the line on a simulated clock."""
    free: list[tuple[float, int, Sent | None]] = [(0.0, session, None) for session in range(sessions)]
    while free:
        now, session, done = heapq.heappop(free)
        if done:
            line.finish(done)
        if isinstance(taken := line.take(now), range):
            seconds = seconds_for(len(taken))
            heapq.heappush(free, (now + seconds, session, Sent(taken, now, seconds, now + seconds)))
        elif taken is not None:
            heapq.heappush(free, (taken, session, None))
