"""A dynamic batcher's decisions. It reads no clock, so a simulated one can drive it as well as the real one."""

from __future__ import annotations

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

CUT = 0.9
STEPS = 32


@dataclass
class Batcher:
    """Learns the largest batch that keeps the objective: up by a step while they fit, and down by a share on a miss."""

    objective: float
    most: int
    # How long the oldest request may wait for a batch to fill.
    wait: float = 0.0
    limit: int = 1

    @property
    def allowance(self) -> float:
        """A request that just misses one batch waits for that, and then for its own."""
        return (self.objective - self.wait) / 2

    def learn(self, size: int, seconds: float) -> None:
        # It is the batch's own time that counts. Smaller batches would only lengthen a queue that is too long.
        if seconds > self.allowance:
            self.limit = max(int(self.limit * CUT), 1)
        elif size >= self.limit:
            self.limit = min(self.limit + max(self.most // STEPS, 1), self.most)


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
        head, arrivals, limit = self._head, self.arrivals, self.batcher.limit
        if head == len(arrivals) or self.misses > self.give_up_after:
            return None
        full_at = arrivals[head + limit - 1] if head + limit <= len(arrivals) else float("inf")
        if now < (due := min(arrivals[head] + self.batcher.wait, full_at)):
            return due
        self._head = bisect_right(arrivals, now, head, min(head + limit, len(arrivals)))
        return range(head, self._head)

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
