"""Runs every example through every model, and has the task decode and score what comes out."""

from __future__ import annotations

import time
from collections.abc import Iterator

from ..backends.session import Feed
from ..channel import Channel
from ..failure import PressError, brief
from ..messages import ScoreSamples
from ..tasks import Score, Statistics
from .loaded_models import LoadedModels
from .prediction_cache import PredictionCache

# The user's data is always run whole. Other inputs are cut short for a slow model.
SECONDS_A_MODEL = 10
FEWEST_INPUTS = 16
# Of the baseline's predictions, which wait while the other models are loaded in turn.
MOST_HELD_BYTES = 256 << 20
SET_THE_TASK = "If the model has another task, name it (--task)."


class Scorer:
    """One model's predictions, and what they add to each of its scores."""

    def __init__(self, models: LoadedModels, at: int, has_baseline: bool, cache: str | None, channel: Channel) -> None:
        self._models, self._at, self._channel = models, at, channel
        self._is_baseline, self._has_baseline = has_baseline and at == 0, has_baseline and at > 0
        self._task, self._examples = models.inputs[at].task, models.inputs[at].examples
        self._name = models.models[at]["name"]
        self._cache = PredictionCache(cache, models.models[at]["path"], self._examples.name)
        is_users = self._examples.origin == "file"
        is_given = {"label": self._examples.labels, "baseline": self._has_baseline, "data": is_users}
        self._statistics: dict[Score, list[Statistics]] = {it: [] for it in self._task.scores() if is_given[it.against]}
        self._is_decodable = True
        self.classes: list[int] = []

    @property
    def uses_labels(self) -> bool:
        return any(score.against == "label" for score in self._statistics)

    def add(self, number: int, baseline: Feed | None) -> Feed | None:
        """Returns its prediction. `baseline` is the baseline's, if it made one."""
        if (prediction := self._predict(number)) is None:
            return None
        if (predicted := self._task.predicted_class(prediction)) is not None:
            self.classes.append(predicted)
        label = self._examples.labels[number] if self._examples.labels else None
        for score, statistics in list(self._statistics.items()):
            if score.against == "baseline" and baseline is None:
                del self._statistics[score]
                continue
            try:
                statistics.append(score.of_input(prediction, baseline if score.against == "baseline" else label))
            except PressError as reason:
                self._give_up(score, reason)
        return prediction

    def finish(self) -> list[ScoreSamples]:
        self._cache.save()
        found = []
        for score, statistics in list(self._statistics.items()):
            try:
                found.append(score.samples(statistics, self._is_baseline))
            except PressError as reason:
                self._give_up(score, reason)
        return found

    def _give_up(self, score: Score, reason: PressError) -> None:
        del self._statistics[score]
        whose = f" for {self._name}" if len(self._models) > 2 else ""
        self._channel.note(reason.code, f"{score.label} was not measured{whose}. {reason.message}", reason.hint)

    def _predict(self, number: int) -> Feed | None:
        if number in self._cache.predictions:
            return self._cache.predictions[number]
        feed = self._examples.feeds[number]
        try:
            session = self._models.session(self._at)
            outputs = session.outputs(session.bind(feed)())
        except Exception as error:
            if not self._has_baseline:
                raise
            raise PressError(
                "output-does-not-run",
                f"{self._name} fails on input {number + 1}, which its baseline runs. {brief(error)}",
                "Remove passes from the end of its recipe to find the one that breaks it.",
            ) from error
        if not self._is_decodable:
            return None
        try:
            prediction = self._task.decode(outputs, feed)
        except PressError as reason:
            self._channel.note(reason.code, f"The quality of {self._name} was not measured. {reason}", SET_THE_TASK)
            self._is_decodable, self._statistics, self.classes = False, {}, []
            return None
        self._cache.add(number, prediction)
        return prediction


def score(models: LoadedModels, has_baseline: bool, cache: str | None, channel: Channel) -> tuple[list[Scorer], int]:
    """With how many examples were used. The baseline, if there is one, is the first model."""
    scorers = [Scorer(models, at, has_baseline, cache, channel) for at in range(len(models))]
    if models.inputs[0].examples.labels and not scorers[0].uses_labels:
        channel.note("labels-not-used", models.inputs[0].task.labels_note())
    count = 0
    for chunk in _chunks(models, scorers[0], channel):
        count += len(chunk)
        for scorer in scorers[1:]:
            for number, first in chunk:
                scorer.add(number, first)
    return scorers, count


def _chunks(models: LoadedModels, first: Scorer, channel: Channel) -> Iterator[list[tuple[int, Feed | None]]]:
    """The first model's predictions, for as many examples at a time as is worth loading the others for."""
    examples, chunk, held = models.inputs[0].examples, [], 0
    enough_by = time.monotonic() + SECONDS_A_MODEL * len(models)
    for number in range(len(examples.feeds)):
        if examples.origin != "file" and number >= FEWEST_INPUTS and time.monotonic() > enough_by:
            break
        channel.progress(number, len(examples.feeds), f"input {number + 1} of {len(examples.feeds)}")
        chunk.append((number, prediction := first.add(number, None)))
        held += sum(array.nbytes for array in (prediction or {}).values())
        if models.together or held > MOST_HELD_BYTES:
            yield chunk
            chunk, held = [], 0
    yield chunk
