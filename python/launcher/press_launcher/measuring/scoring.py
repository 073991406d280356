"""Runs every example through every model, and has the task decode and score what comes out."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..backends.session import Feed
from ..channel import Channel
from ..failure import PressError, brief, recognise
from ..messages import Measure
from ..tasks import SET_THE_TASK, Prediction
from .loaded_models import LoadedModels
from .prediction_cache import PredictionCache
from .scorer import Scorer
from .scorers import Scorers

# The user's data is always run whole. Other inputs are cut short for a slow model.
SECONDS_A_MODEL = 10
FEWEST_INPUTS = 16
# Of the baseline's predictions, which wait on disk while the other models are loaded in turn.
MOST_HELD_BYTES = 4 << 30
# The baseline runs this many inputs twice, to show whether it is random.
REPEATED_INPUTS = 3


def score(models: LoadedModels, has_baseline: bool, request: Measure, channel: Channel) -> tuple[list[Scorer], int]:
    """With how many examples were used. The baseline, if there is one, is the first model."""

    def run(at: int, number: int) -> list[Feed]:
        feeds = list(models.inputs[at].examples.each[number].feeds)
        is_first = not has_baseline or at == 0
        if is_first:
            # A failure to load it is no fault of the input.
            models.session(at)
        try:
            session = models.session(at)
            return [session.outputs(session.bind(feed)()) for feed in feeds]
        except Exception as error:
            name = models.models[at]["name"]
            if is_first:
                raise recognise(error, name) or _unfit(name, examples.origin, number, error) from error
            raise PressError(
                "output-does-not-run",
                f"{name} fails on input {number + 1}, which its baseline runs. {brief(error)}",
                "Remove passes from the end of its recipe to find the one that breaks it.",
            ) from error

    examples = models.inputs[0].examples
    task = models.inputs[0].task.examine(_sample(run, 0, len(examples.each)))
    if task is not models.inputs[0].task:
        channel.note("other-task", "The outputs do not fit the task, so they were compared as they are.", SET_THE_TASK)
    tasks = [
        task if own.task is models.inputs[0].task else own.task.examine(_sample(run, at, len(examples.each)))
        for at, own in enumerate(models.inputs)
    ]
    entered = [(it["name"], tasks[at], models.inputs[at].examples) for at, it in enumerate(models.models)]
    is_random = has_baseline and _is_random(lambda number: run(0, number)[0], len(examples.each))
    scorers = Scorers(entered, has_baseline, is_random, request["metric"], channel)
    # The user's metric needs the outputs themselves, which are not kept.
    folder = None if request["metric"] else request["predictions"]
    caches = [
        PredictionCache(folder, it["path"], models.inputs[at].examples.name) for at, it in enumerate(models.models)
    ]

    def predict(at: int, number: int) -> Prediction:
        if number not in caches[at].predictions:
            caches[at].add(number, prediction := scorers.each[at].predict(run(at, number), number))
            return prediction
        return caches[at].predictions[number]

    def first(number: int) -> Prediction:
        scorers.each[0].add(number, prediction := predict(0, number), None)
        if scorers.again:
            scorers.again.add(number, scorers.again.predict(run(0, number), number), prediction)
        return prediction

    for chunk in _chunks(models, _numbers(models, channel), first, Path(request["file"]).parent):
        for at in range(1, len(models)):
            for number, baseline in chunk():
                scorers.each[at].add(number, predict(at, number), baseline if has_baseline else None)
    for own in caches:
        own.save()
    scorers.finish()
    return scorers.each, scorers.each[0].non_finite.inputs


def _unfit(name: str, origin: str, number: int, error: Exception) -> PressError:
    """With no model that runs an input, the fault may be the input's."""
    if origin == "file":
        message = f"{name} fails on input {number + 1} of your data. {brief(error)}"
        return PressError("invalid-data", message, "Give it inputs of the types and shapes that it takes.")
    whose = "the inputs that were made up for it" if origin == "synthesised" else "the recipe's data"
    return PressError("needs-data", f"{name} fails on {whose}. {brief(error)}", "Give it real inputs (--data).")


def _sample(run: Callable[[int, int], list[Feed]], at: int, count: int) -> Callable[[int], list[Feed]]:
    """Spread over the data, which may be sorted."""
    return cache(lambda most: [run(at, number)[0] for number in range(0, count, -(-count // most))])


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


def _numbers(models: LoadedModels, channel: Channel) -> Iterator[int]:
    examples, enough_by = models.inputs[0].examples, time.monotonic() + SECONDS_A_MODEL * len(models)
    for number in range(len(examples.each)):
        if examples.origin != "file" and number >= FEWEST_INPUTS and time.monotonic() > enough_by:
            break
        channel.progress(number, len(examples.each), f"input {number + 1} of {len(examples.each)}")
        yield number


def _chunks(
    models: LoadedModels, numbers: Iterator[int], first: Callable[[int], Prediction], folder: Path
) -> Iterator[Callable[[], Iterable[tuple[int, Prediction]]]]:
    """The first model's predictions, for as many examples at a time as is worth loading the others for."""
    if models.together or len(models) == 1:
        for number in numbers:
            yield [(number, first(number))].copy
        return
    with TemporaryFile(dir=folder) as file:

        def read() -> Iterator[tuple[int, Prediction]]:
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)

        for number in numbers:
            pickle.dump((number, first(number)), file)
            if (end := file.tell()) > MOST_HELD_BYTES:
                yield read
                file.seek(0)
        end = file.tell()
        yield read
