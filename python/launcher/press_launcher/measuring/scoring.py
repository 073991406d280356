"""Runs every example through every model, and has the task decode and score what comes out."""

from __future__ import annotations

import math
import pickle
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..backends.session import Feed
from ..channel import Channel
from ..inputs.examples import MOST_HELD, FromFile
from ..messages import Measure
from ..tasks import SET_THE_TASK, Prediction
from .inference import Inference
from .loaded_models import LoadedModels
from .output_cache import OutputCache, bytes_of
from .scorer import Scorer
from .scorers import Scorers

# The user's data is run whole, unless a search has a time limit. Other inputs are cut short for a slow model.
SECONDS_A_MODEL = 10
FEWEST_INPUTS, FEWEST_IN_A_HURRY = 16, 4
# Of the baseline's predictions, which wait for the other models: in memory, or on disk while those are loaded in turn.
MOST_IN_MEMORY, MOST_ON_DISK = 128 << 20, 4 << 30
MOST_AT_ONCE, MOST_AT_ONCE_IN_A_HURRY = 1024, 8
# The baseline runs this many inputs twice, to show whether it is random.
REPEATED_INPUTS = 3


def score(
    models: LoadedModels, caches: list[OutputCache], has_baseline: bool, request: Measure, channel: Channel
) -> tuple[list[Scorer], int]:
    """With how many examples were used. The baseline, if there is one, is the first model."""
    each = [Inference(models, at, has_baseline, own) for at, own in enumerate(caches)]
    scorers = _scorers(models, each, has_baseline, request, channel)
    chunks, count = _Chunks(models, request["scoring_seconds"]), len(models.inputs[0].examples.each)

    def report(at: int) -> None:
        # Batches are checked against single calls, so some examples are answered twice.
        done = [min(it.done, count) for it in each]
        of_model = f", model {at + 1} of {len(models)}" if len(models) > 1 else ""
        channel.progress(sum(done), count * len(models), f"input {done[at]} of {count}{of_model}")

    def predict(at: int, numbers: range) -> Iterator[tuple[int, Prediction]]:
        each[at].on_progress = lambda: report(at)
        for number, calls in zip(numbers, each[at].outputs(numbers, chunks.most_at_once), strict=True):
            yield number, scorers.each[at].predict(calls, number)

    first, start = predict(0, range(count)), 0
    while start < count and chunks.has_time(start):
        with _Held(None if models.together else Path(request["file"]).parent) as held:
            began = time.monotonic()
            for number, prediction in first:
                scorers.each[0].add(number, prediction, None)
                if scorers.again:
                    scorers.again.add(number, scorers.again.predict(each[0].run(number), number), prediction)
                held.add(prediction if has_baseline else None)
                if chunks.is_full(len(numbers := range(start, number + 1)), held.size_bytes, began):
                    break
            for at in range(1, len(models)):
                for (number, prediction), baseline in zip(predict(at, numbers), held, strict=True):
                    scorers.each[at].add(number, prediction, baseline)
        start = numbers.stop
    for own in each:
        own.save()
    scorers.finish()
    return scorers.each, start


def _scorers(
    models: LoadedModels, each: list[Inference], has_baseline: bool, request: Measure, channel: Channel
) -> Scorers:
    first, count = models.inputs[0].task, len(models.inputs[0].examples.each)
    if (task := first.examine(_sample(each[0], count))) is not first:
        channel.note("other-task", "The outputs do not fit the task, so they were compared as they are.", SET_THE_TASK)
    entered = [
        (it["name"], task if inputs.task is first else inputs.task.examine(_sample(own, count)), inputs.examples)
        for it, inputs, own in zip(models.models, models.inputs, each, strict=True)
    ]
    is_random = has_baseline and _is_random(lambda number: each[0].run(number)[0], count)
    return Scorers(entered, has_baseline, is_random, request["metric"], channel)


def _sample(model: Inference, count: int) -> Callable[[int], list[Feed]]:
    """Spread over the data, which may be sorted."""
    return cache(lambda most: [model.run(number)[0] for number in range(0, count, -(-count // most))])


def _is_random(run: Callable[[int], Feed], count: int) -> bool:
    """Threads that add in another order change only the last digits."""
    for number in range(min(count, REPEATED_INPUTS)):
        for one, other in zip(run(number).values(), run(number).values(), strict=False):
            if one.shape != other.shape or one.dtype.kind != "f":
                if not np.array_equal(one, other):
                    return True
            elif not np.array_equal(one, other, equal_nan=True):
                spread = np.ptp(finite) if (finite := one[np.isfinite(one)].astype(np.float64)).size else 0
                if not np.allclose(one, other, 10 * np.finfo(one.dtype).eps, 1e-5 * spread, equal_nan=True):
                    return True
    return False


class _Held:
    """The baseline's predictions: in memory, or else in a file of this folder."""

    def __init__(self, folder: Path | None) -> None:
        self._file = TemporaryFile(dir=folder) if folder else None  # noqa: SIM115
        self._all: list[Prediction | None] = []
        self.size_bytes = 0

    def __enter__(self) -> _Held:
        return self

    def __exit__(self, *_: object) -> None:
        self._all.clear()
        if self._file:
            self._file.close()

    def add(self, prediction: Prediction | None) -> None:
        self.size_bytes += bytes_of([prediction.decoded, prediction.outputs]) if prediction else 0
        if self._file:
            pickle.dump(prediction, self._file)
        self._all.append(None if self._file else prediction)

    def __iter__(self) -> Iterator[Prediction | None]:
        if self._file:
            self._file.seek(0)
        return (pickle.load(self._file) if self._file else it for it in self._all)


class _Chunks:
    """Says how many examples the first model takes before the others take the same."""

    def __init__(self, models: LoadedModels, seconds: float | None) -> None:
        examples, self._models = models.inputs[0].examples, len(models)
        self._fewest = sum(it.is_shared for it in examples.each) + (FEWEST_IN_A_HURRY if seconds else FEWEST_INPUTS)
        usual = math.inf if examples.origin == "file" else SECONDS_A_MODEL * len(models)
        self._end = time.monotonic() + min(seconds or math.inf, usual)
        self.most_at_once = MOST_AT_ONCE if math.isinf(self._end) else MOST_AT_ONCE_IN_A_HURRY
        # So that each picture or clip is decoded once.
        is_in_files = isinstance(examples.each[0].feeds, FromFile)
        self.most_at_once = min(self.most_at_once, MOST_HELD // 2) if is_in_files else self.most_at_once
        self._most = self.most_at_once if models.together else math.inf
        self._most_bytes = MOST_IN_MEMORY if models.together else MOST_ON_DISK

    def has_time(self, done: int) -> bool:
        return done < self._fewest or time.monotonic() < self._end

    def is_full(self, count: int, size_bytes: int, began: float) -> bool:
        is_late = (time.monotonic() - began) * self._models > self._end - began
        return count >= self._most or size_bytes > self._most_bytes or is_late
