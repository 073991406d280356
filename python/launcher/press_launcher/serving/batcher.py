"""A dynamic batcher's decisions, for `serve` and for `capacity`. It reads no clock, so a simulated one can drive it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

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

    def take(self, arrivals: Sequence[float], head: int, now: float) -> range | float:
        """Of the requests from `head` on, those to send now, or else the moment at which to ask again."""
        limit = self.limit
        full_at = arrivals[head + limit - 1] if head + limit <= len(arrivals) else float("inf")
        if now < (due := min(arrivals[head] + self.wait, full_at)):
            return due
        return range(head, bisect_right(arrivals, now, head, min(head + limit, len(arrivals))))
