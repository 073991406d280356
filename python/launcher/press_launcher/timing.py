"""Times models in turn on the same inputs, so that whatever else the machine does falls on all alike."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Sequence

import numpy as np

from .channel import Channel
from .sessions import Feed, Session

WARM_UP_ROUNDS = 10
WARM_UP_SECONDS = 1.0
FEWEST_ROUNDS = 12
MOST_ROUNDS = 2000
TIMING_SECONDS = 8.0


def time_interleaved(sessions: Sequence[Session], feeds: Sequence[Feed], channel: Channel) -> list[list[int]]:
    """Nanoseconds per call for each session. Samples at the same index share an input and a moment."""
    # Shuffled, so that a file sorted by length is still sampled fairly when the time runs out.
    order = np.random.default_rng(0).permutation(len(feeds))

    def calls(number: int) -> list[Callable[[], object]]:
        return [session.bind(feeds[order[number % len(order)]]) for session in sessions]

    warm_by = time.monotonic() + WARM_UP_SECONDS
    for number in range(WARM_UP_ROUNDS):
        _round(calls(number), number)
        if time.monotonic() > warm_by:
            break

    rounds: list[list[int]] = []
    started = time.monotonic()
    gc.disable()
    try:
        while True:
            # Whole rotations only: every model goes first equally often.
            rounds += [_round(calls(number), number) for number in range(len(rounds), len(rounds) + len(sessions))]
            elapsed = (time.monotonic() - started) / TIMING_SECONDS
            share = min(max(elapsed, len(rounds) / MOST_ROUNDS), len(rounds) / FEWEST_ROUNDS)
            if share >= 1:
                break
            channel.progress(round(share * 100), 100, f"{len(rounds)} rounds")
    finally:
        gc.enable()
    return [list(samples) for samples in zip(*rounds, strict=True)]


def _round(calls: Sequence[Callable[[], object]], number: int) -> list[int]:
    samples = [0] * len(calls)
    for turn in range(len(calls)):
        at = (number + turn) % len(calls)
        started = time.perf_counter_ns()
        calls[at]()
        samples[at] = max(time.perf_counter_ns() - started, 1)
    return samples
