"""Latency and throughput over batch size, threads and sessions, and what they predict under load."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..messages import GridPoint, Serving
from .line import simulate
from .server import LARGEST_BATCH, Server
from .trials import Plan, holds

SECONDS_A_POINT = 0.5
# Single requests decide whether the objective can be met at all, and their tail whether it is under load.
FEWEST_SINGLE, FEWEST_BATCHES, LONGEST_SINGLE_SECONDS = 100, 5, 10
MOST_SESSIONS = 8
SIMULATED_REQUESTS = 20_000


def layouts(threads: int, is_gpu: bool, fitting: int) -> list[tuple[int, int]]:
    """Sessions, and the threads of each. `fitting` sessions fit in memory."""
    counts = (1, 2) if is_gpu else [count for count in (1, 2, 4, MOST_SESSIONS) if count <= threads]
    shared = [(count, max(threads // count, 1)) for count in counts if count <= max(fitting, 1)]
    # A small model can lose more to its threads than it gains from them.
    return list(dict.fromkeys([*shared, *([] if is_gpu else [(1, 1)])]))


@dataclass
class Curve:
    """One layout's seconds for batches of each size."""

    sessions: int
    threads: int
    seconds: dict[int, list[float]]

    @classmethod
    def measure(cls, server: Server, threads: int, objective: float) -> Curve:
        curve, fixed = cls(len(server.sessions), threads, {}), server.requests.fixed
        once = max(server.time_batches(1, 0, 1)[0])
        for size in [1 << power for power in range(LARGEST_BATCH.bit_length())] if not fixed else sorted({1, fixed}):
            fewest = min(FEWEST_SINGLE, int(LONGEST_SINGLE_SECONDS / once)) if size == 1 else 0
            timed = server.time_batches(size, SECONDS_A_POINT, max(fewest, FEWEST_BATCHES))
            curve.seconds[size] = list(itertools.chain(*timed))
            if np.median(curve.seconds[size]) > objective:
                break
        return curve

    def throughput(self, size: int) -> float:
        return self.sessions * size / float(np.mean(self.seconds[size]))

    def points(self) -> list[GridPoint]:
        return [
            {
                "serving": self.serving(size),
                "calls": len(seconds),
                "latency_ms": float(np.median(seconds)) * 1000,
                "slowest_ms": max(seconds) * 1000,
                "throughput": self.throughput(size),
            }
            for size, seconds in self.seconds.items()
        ]

    def serving(self, most: int) -> Serving:
        return {"sessions": self.sessions, "threads": self.threads, "max_batch": most}

    def best_batch(self) -> int | None:
        """Above 1, and no larger than is worth it."""
        sizes = [size for size in self.seconds if size > 1]
        return max(sizes, key=self.throughput) if sizes else None

    def ceiling(self, most: int) -> float:
        return max(self.throughput(size) for size in self.seconds if size <= most)

    def predict(self, plan: Plan, most: int) -> float:
        """The rate that would hold if batches took as long as these. It only chooses what to try for real."""
        sizes, random = list(self.seconds), np.random.default_rng(0)
        means = np.interp(range(most + 1), sizes, [np.mean(self.seconds[size]) for size in sizes]).tolist()
        spread = (random.choice(self.seconds[1], 4096) / np.mean(self.seconds[1])).tolist()

        def would_hold(rate: float) -> bool:
            line, luck = plan.line(rate, most, 0, SIMULATED_REQUESTS), itertools.cycle(spread)
            line.batcher.limit = most
            simulate(line, self.sessions, lambda size: means[size] + means[1] * (next(luck) - 1))
            return holds(line)

        low, high = 0.0, self.ceiling(most)
        for _ in range(7):
            middle = (low + high) / 2
            low, high = (middle, high) if would_hold(middle) else (low, middle)
        return low
