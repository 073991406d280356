"""Runs at one rate, and the search for the highest rate that keeps the objective."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..messages import LoadTrial, Serving
from ..serving.batcher import Batcher
from . import load
from .line import Line

# The fewest that can prove a 99th percentile with no miss, and with three.
FEWEST_TO_PROVE, ENOUGH = 459, 1001
MOST_REQUESTS = 2_000_000
# A queue must have time to grow past the objective, and the machine to show its hiccups.
LEAST_OBJECTIVES, LEAST_SECONDS = 20, 3.0
WARM_UP_SHARE = 0.05
HOPELESS_SHARE = 0.04
BACKLOG_SHARE = 0.05
UP, DOWN, CLOSE_ENOUGH = 1.15, 1.3, 1.1
MOST_TRIALS, KEPT_TO_CONFIRM = 15, 7
PERCENTILES = [*range(100), 99.5, 99.9, 100]


@dataclass(frozen=True)
class Plan:
    objective: float
    wait: float
    bursty: bool
    seed: int
    longest_seconds: float

    def line(self, rate: float, most: int, number: int, cap: int = MOST_REQUESTS) -> Line:
        """Each trial's `number` gives it arrivals of its own."""
        wanted = max(ENOUGH, rate * max(LEAST_SECONDS, LEAST_OBJECTIVES * self.objective))
        count = math.ceil(min(wanted, rate * self.longest_seconds, cap))
        warm_up = math.ceil(count * WARM_UP_SHARE)
        moments = load.arrivals(rate, warm_up + count, self.bursty, [self.seed, number])
        batcher = Batcher(self.objective, most, self.wait if most > 1 else 0.0)
        return Line(moments.data.cast("B").cast("d"), batcher, warm_up, HOPELESS_SHARE * count)


def holds(line: Line) -> bool:
    """With too few requests to prove a 99th percentile, none may miss."""
    requests, last = len(line.arrivals) - line.first_judged, line.sent[-1]
    # A trial that is short beside the objective can end before a growing queue has caused a miss.
    if last.taken - line.arrivals[-1] > BACKLOG_SHARE * line.arrivals[-1] + 2 * (last.finished - last.taken):
        return False
    return load.proves_p99(line.misses, requests) if requests >= FEWEST_TO_PROVE else line.misses == 0


def account(line: Line, rate: float, serving: Serving) -> LoadTrial:
    """What happened to the requests that were judged, in milliseconds."""
    sent = sorted(line.sent, key=lambda batch: batch.requests.start)
    sizes = [len(batch.requests) for batch in sent]
    rows = [(batch.taken, batch.inference, batch.finished) for batch in sent]
    taken, inference, finished = np.repeat(rows, sizes, axis=0)[line.first_judged :].T * 1000
    came = np.asarray(line.arrivals)[line.first_judged :][: len(taken)] * 1000
    percentiles = np.percentile(finished - came, PERCENTILES, method="inverted_cdf").tolist()
    return {
        "serving": serving,
        "rate": rate,
        "throughput": len(taken) / (finished.max() - line.arrivals[line.first_judged - 1] * 1000) * 1000,
        "requests": len(taken),
        "misses": line.misses,
        "cut_short": sum(sizes) < len(line.arrivals),
        "holds": holds(line),
        "p50_ms": percentiles[50],
        "p99_ms": percentiles[99],
        "percentiles_ms": percentiles,
        "queueing_ms": float(np.mean(taken - came)),
        "preparation_ms": float(np.mean(finished - taken - inference)),
        "inference_ms": float(np.mean(inference)),
        "mean_batch": float(np.mean(sizes)),
        "largest_batch": max(sizes),
    }


def highest_rate(guess: float, ceiling: float, attempt: Callable[[float], bool]) -> float:
    """The highest that holds twice, since the best of several tries was likely a lucky one. 0 if none is found."""
    held, failed, rate, left = 0.0, ceiling, min(guess, ceiling / CLOSE_ENOUGH), MOST_TRIALS
    while left > KEPT_TO_CONFIRM and held * CLOSE_ENOUGH < failed * 0.999:
        held, failed = (rate, failed) if attempt(rate) else (held, rate)
        # Each step is longer than the last, in case the guess was far off.
        left, steps = left - 1, MOST_TRIALS - left + 1
        rate = min(held * UP**steps, math.sqrt(held * failed)) if held else failed / DOWN**steps
    rate, has_held = held or rate, held > 0
    for _ in range(left):
        if not attempt(rate):
            rate, has_held = rate / (UP if held else DOWN), False
        elif has_held:
            return rate
        else:
            has_held = True
    return 0.0
