"""Times models in turn on the same inputs, so that whatever else the machine does falls on all alike.

A model's turn is a visit of several calls in a row, as a program would make them. A pause then lets its threads rest.
Threads that spin beside a busy program lose their cores for milliseconds at a time, which hides any small difference.
On a busy machine the models therefore do not spin, and take turns at every call.
"""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..backends import tensorrt
from ..backends.session import SPIN_SECONDS, Feed
from ..channel import Channel
from ..inputs.clips import AUDIO_SECONDS
from .loaded_models import LoadedModels
from .other_load import OtherLoad

WARM_UP_CALLS = 10
WARM_UP_SECONDS = 1.0
# On average. Longer visits lie further apart, and share less of what else the machine does.
VISIT_SECONDS, MOST_CALLS = 0.025, 100
# A call that takes longer is a visit by itself, since waking adds little to it.
LONG_CALL_SECONDS = 0.1
PAUSE_SECONDS = SPIN_SECONDS + 0.002
# After a pause, a model's threads are asleep and its weights have left the caches.
WAKING_SECONDS = 0.001
# For each model. Two in a row make one block of the statistics.
FEWEST_VISITS = 12
# Where a search is short of time, and where the verdict is that of generation.
HURRIED_VISITS, FEW_VISITS = 4, 2
MOST_ROUNDS = 4000
ASKING_SECONDS = 0.5
# Until then, or a third of the time, a tight interval may be luck.
SETTLED_SECONDS = 2.0
# Where a model's weights happen to lie in memory moves its time by a few percent, for as long as they lie there. So
# models that load quickly are loaded again as they are timed, for up to a quarter of the time.
LOADS, FEWEST_LOADS, TIMED_A_LOAD = 20, 4, 3


@dataclass
class Timings:
    # For each model. Samples at the same index share an input and a moment. A clear loser has fewer.
    latency_ns: list[list[int]]
    calls_per_visit: int


def time_together(models: LoadedModels, seconds: float, channel: Channel, visits: int = FEWEST_VISITS) -> Timings:
    """Each model gets at least these visits, however long they take."""
    places, others = list(range(len(models))), OtherLoad()
    each = [_warm_up(models, at, min(WARM_UP_SECONDS, seconds / 5) / len(models)) for at in places]
    calls = int(min(VISIT_SECONDS * len(models), seconds / FEWEST_VISITS / 2) / sum(each))
    calls = max(min(calls, MOST_CALLS, MOST_ROUNDS // FEWEST_VISITS), 1)
    calls = max(calls, 2 if min(each) < LONG_CALL_SECONDS else 1) if models.spins else 1
    samples: list[list[int]] = [[] for _ in places]
    started = asked = loaded = time.monotonic()
    gc.disable()
    try:
        for shuffled in _orders(len(models)):
            order, stay = [at for at in shuffled if at in places], TIMED_A_LOAD * sum(models.load_seconds.values())
            stay = max(seconds / LOADS, stay)
            if models.is_on_cpu and stay * FEWEST_LOADS <= seconds and time.monotonic() - loaded > stay:
                models.load_again(order)
                for at in order:
                    _warm_up(models, at, 0)
                loaded = time.monotonic()
            for at in order + order[::-1]:
                samples[at] += _visit(models, at, len(samples[at]), calls)
            if _stops_spinning(models, others):
                return time_together(models, seconds, channel, visits)
            rounds, now = len(samples[0]), time.monotonic()
            share = min(max((now - started) / seconds, rounds / MOST_ROUNDS), rounds / calls / visits)
            if share >= 1:
                break
            is_settled = rounds >= calls * FEWEST_VISITS and now - started >= min(SETTLED_SECONDS, seconds / 3)
            if is_settled and now - asked >= ASKING_SECONDS:
                enough = channel.have_enough(samples, calls)
                if all(enough[at] for at in places):
                    break
                places, asked = [at for at in places if at == 0 or not enough[at]], time.monotonic()
            channel.progress(round(share * 100), 100, f"{rounds} rounds")
    finally:
        gc.enable()
    return Timings(samples, calls)


def time_apart(models: LoadedModels, seconds: float, channel: Channel, visits: int = FEWEST_VISITS) -> Timings:
    """For models that do not fit in memory together, and are loaded for their visits."""
    others = OtherLoad()
    one_round = sum(_warm_up(models, at, WARM_UP_SECONDS) for at in range(len(models)))
    calls = min(max(int(seconds / visits / one_round), 2), MOST_ROUNDS // visits)
    samples: list[list[int]] = [[] for _ in range(len(models))]
    for pair, order in zip(range(visits // 2), _orders(len(models)), strict=False):
        for at in order + order[::-1]:
            channel.progress(pair, visits // 2, f"block {pair + 1} of {visits // 2}")
            _warm_up(models, at, WARM_UP_SECONDS)
            samples[at] += _visit(models, at, len(samples[at]), calls)
        if _stops_spinning(models, others):
            return time_apart(models, seconds, channel, visits)
    return Timings(samples, calls)


def _stops_spinning(models: LoadedModels, others: OtherLoad) -> bool:
    if is_crowded := models.spins and models.is_on_cpu and others.crowds_out(models.threads[0]):
        models.stop_spinning()
    return is_crowded


def _orders(count: int) -> Iterator[list[int]]:
    """Each is also run backwards, so no model is earlier on average. Shuffled, so none always follows the same one."""
    random = np.random.default_rng(0)
    while True:
        yield [int(at) for at in random.permutation(count)]


def _visit(models: LoadedModels, at: int, first: int, count: int) -> list[int]:
    waking, *calls = (_call(models, at, number) for number in range(first - 1, first + count))
    # Only ONNX Runtime can be told not to spin.
    if models.spins or not all(it["format"].startswith("onnx") for it in models.models):
        time.sleep(PAUSE_SECONDS)
    awake_by = time.monotonic() + WAKING_SECONDS * (count > 1)
    while time.monotonic() < awake_by:
        waking()
    return _timed(calls)


def _call(models: LoadedModels, at: int, number: int) -> Callable[[], object]:
    return models.session(at).bind(_feed(models, at, number))


def _feed(models: LoadedModels, at: int, number: int) -> Feed:
    own, first = models.inputs[at], models.inputs[0]
    order = (first if len(first.timed) == len(own.timed) else own).timing_order
    return own.timed[order[number % len(order)]]


def audio_seconds(models: LoadedModels, at: int, rounds: int) -> float | None:
    """Of the sound that a model took in its timed rounds, if it took any."""
    return sum(float(_feed(models, at, number).get(AUDIO_SECONDS, 0)) for number in range(rounds)) or None


def _warm_up(models: LoadedModels, at: int, seconds: float) -> float:
    """The seconds that a call takes, by the median after the first."""
    for feed in _one_of_each_shape(models.inputs[at].timed) if not models.is_on_cpu else ():
        # cuDNN searches for an algorithm for each shape that it has not met.
        models.session(at).bind(feed)()
    if (first := _timed([_call(models, at, 0)])[0] / 1e9) > WARM_UP_SECONDS and models.is_on_cpu:
        return first
    warm_by, taken = time.monotonic() + seconds, []
    for number in range(WARM_UP_CALLS):
        taken += _timed([_call(models, at, number)])
        if time.monotonic() > warm_by:
            break
    return float(np.median(taken)) / 1e9


def _one_of_each_shape(feeds: list[Feed]) -> list[Feed]:
    """The largest and the smallest first, since an engine for both takes all between them."""
    by_shape = {tuple(array.shape for array in feed.values()): feed for feed in feeds}
    ordered = sorted(by_shape.values(), key=lambda feed: sum(array.size for array in feed.values()))
    return [ordered[-1], *ordered[:-1]]


def _timed(calls: Sequence[Callable[[], object]]) -> list[int]:
    return [tensorrt.free_of_builds(partial(_nanoseconds, call)) for call in calls]


def _nanoseconds(call: Callable[[], object]) -> int:
    started = time.perf_counter_ns()
    call()
    return max(time.perf_counter_ns() - started, 1)
