"""Times models in turn on the same inputs, so that whatever else the machine does falls on all alike."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ..backends import tensorrt
from ..backends.session import Feed
from ..channel import Channel
from ..inputs.clips import AUDIO_SECONDS
from .loaded_models import LoadedModels

WARM_UP_ROUNDS = 10
WARM_UP_SECONDS = 1.0
FEWEST_ROUNDS = 12
MOST_ROUNDS = 4000
# Until then a tight interval may be luck, and the 99th percentile has no sample beyond it.
SETTLED_ROUNDS, SETTLED_SECONDS = 100, 2.0
ASKING_SECONDS = 0.5
# Where a model's weights happen to lie in memory moves its time by a few percent, for as long as they lie there. So
# models that load quickly are loaded again as they are timed, for up to a quarter of the time.
LOADS, FEWEST_LOADS, TIMED_A_LOAD = 20, 4, 3
# For each model, where they are loaded one at a time. Two in a row make one block of the statistics.
VISITS = 12

Calls = Sequence[Callable[[], object]]


def time_interleaved(models: LoadedModels, seconds: float, channel: Channel) -> list[list[int]]:
    """Nanoseconds per call for each model. Samples at the same index share an input and a moment."""
    everyone = range(len(models))
    _warm_up(models, everyone)
    samples: list[list[int]] = [[] for _ in everyone]
    started = asked = loaded = time.monotonic()
    gc.disable()
    try:
        for order in _orders(len(models)):
            stay = max(seconds / LOADS, TIMED_A_LOAD * sum(models.load_seconds.values()))
            if models.is_on_cpu and stay * FEWEST_LOADS <= seconds and time.monotonic() - loaded > stay:
                models.load_again(order)
                for number in range(2):
                    _round(_calls(models, order, number))
                loaded = time.monotonic()
            for way in (order, order[::-1]):
                for at, taken in zip(way, _round(_calls(models, way, len(samples[way[0]]))), strict=True):
                    samples[at].append(taken)
            rounds, now = len(samples[0]), time.monotonic()
            share = min(max((now - started) / seconds, rounds / MOST_ROUNDS), rounds / FEWEST_ROUNDS)
            if share >= 1:
                break
            if rounds >= SETTLED_ROUNDS and now - started >= SETTLED_SECONDS and now - asked >= ASKING_SECONDS:
                if channel.is_enough(samples):
                    break
                asked = time.monotonic()
            channel.progress(round(share * 100), 100, f"{rounds} rounds")
    finally:
        gc.enable()
    return samples


def time_in_visits(models: LoadedModels, seconds: float, channel: Channel) -> list[list[int]]:
    """For models that do not fit in memory together. Samples at the same index share an input, and a visit."""
    one_round = sum(_warm_up(models, [at]) for at in range(len(models)))
    rounds = min(max(int(seconds / VISITS / one_round), 2), MOST_ROUNDS // VISITS)
    samples: list[list[int]] = [[] for _ in range(len(models))]
    orders = _orders(len(models))
    for pair in range(VISITS // 2):
        order = next(orders)
        for at in order + order[::-1]:
            channel.progress(pair, VISITS // 2, f"block {pair + 1} of {VISITS // 2}")
            _warm_up(models, [at])
            done = len(samples[at])
            samples[at] += [_round(_calls(models, [at], number))[0] for number in range(done, done + rounds)]
    return samples


def _orders(count: int) -> Iterator[list[int]]:
    """Each is also run backwards, so no model is earlier on average. Shuffled, so none always follows the same one."""
    random = np.random.default_rng(0)
    while True:
        yield [int(at) for at in random.permutation(count)]


def _calls(models: LoadedModels, places: Sequence[int], number: int) -> Calls:
    return [models.session(at).bind(_feed(models, at, number)) for at in places]


def _feed(models: LoadedModels, at: int, number: int) -> Feed:
    # A stride that is prime visits every input, and samples a file that is sorted by length fairly if time runs out.
    return (own := models.inputs[at].timed)[number * 1_000_003 % len(own)]


def audio_seconds(models: LoadedModels, at: int, rounds: int) -> float | None:
    """Of the sound that a model took in its timed rounds, if it took any."""
    return sum(float(_feed(models, at, number).get(AUDIO_SECONDS, 0)) for number in range(rounds)) or None


def _warm_up(models: LoadedModels, places: Sequence[int]) -> float:
    """The seconds that its last round took."""
    for at in places if not models.is_on_cpu else ():
        # cuDNN searches for an algorithm for each shape that it has not met.
        for feed in _one_of_each_shape(models.inputs[at].timed):
            models.session(at).bind(feed)()
    _round(_calls(models, places, 0))
    warm_by = time.monotonic() + WARM_UP_SECONDS
    for number in range(WARM_UP_ROUNDS):
        taken = _round(_calls(models, places, number))
        if time.monotonic() > warm_by:
            break
    return sum(taken) / 1e9


def _one_of_each_shape(feeds: list[Feed]) -> list[Feed]:
    """The largest and the smallest first, since an engine for both takes all between them."""
    by_shape = {tuple(array.shape for array in feed.values()): feed for feed in feeds}
    ordered = sorted(by_shape.values(), key=lambda feed: sum(array.size for array in feed.values()))
    return [ordered[-1], *ordered[:-1]]


def _round(calls: Calls) -> list[int]:
    return [tensorrt.free_of_builds(partial(_nanoseconds, call)) for call in calls]


def _nanoseconds(call: Callable[[], object]) -> int:
    started = time.perf_counter_ns()
    call()
    return max(time.perf_counter_ns() - started, 1)
