"""Runs every input through every model, and scores each model's outputs against the labels and the baseline."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import quality
from .channel import Channel
from .failure import PressError, brief
from .remembered import Remembered
from .roster import Roster
from .sessions import Feed

# The user's data is always run whole. Other inputs are cut short for a slow model.
SECONDS_A_MODEL = 10
FEWEST_INPUTS = 16
# Of the baseline's outputs, which wait while the other models are loaded in turn.
MOST_HELD_BYTES = 256 << 20


@dataclass
class Scores:
    """One model's, for each input."""

    classes: list[int] = field(default_factory=list)
    agreement: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)


class Comparing:
    def __init__(
        self, roster: Roster, has_baseline: bool, classifier: bool, channel: Channel, memory: str | None = None
    ) -> None:
        """The baseline, if there is one, is the roster's first model. `memory` is a folder for what is remembered."""
        self._known = [
            Remembered(memory, model["path"], inputs.name)
            for model, inputs in zip(roster.models, roster.inputs, strict=True)
        ]
        self.scores = [Scores() for _ in roster.models]
        self.kind: str | None = None
        self.labels = roster.inputs[0].labels
        self.count = 0
        self._roster, self._has_baseline, self._classifier, self._channel = roster, has_baseline, classifier, channel
        self._class_outputs: dict[int, str | None] = {}
        self._pairs: dict[int, dict[str, str]] = {}

    def run(self) -> None:
        for chunk in self._chunks():
            for at in range(1, len(self._roster)):
                for number, first in chunk:
                    self._score(at, number, self._outputs(at, number), first if self._has_baseline else None)
        for known in self._known:
            known.save()
        if self.labels:
            self._number_classes_alike(self.labels)

    def _chunks(self) -> Iterator[list[tuple[int, Feed]]]:
        """The first model's outputs, for as many inputs at a time as is worth loading the others for."""
        inputs, chunk, held = self._roster.inputs[0], [], 0
        enough_by = time.monotonic() + SECONDS_A_MODEL * len(self._roster)
        for number in range(len(inputs.feeds)):
            if inputs.origin != "file" and number >= FEWEST_INPUTS and time.monotonic() > enough_by:
                break
            self._channel.progress(number, len(inputs.feeds), f"input {number + 1} of {len(inputs.feeds)}")
            self._score(0, number, outputs := self._outputs(0, number), None)
            chunk.append((number, outputs))
            self.count, held = number + 1, held + sum(array.nbytes for array in outputs.values())
            if self._roster.together or held > MOST_HELD_BYTES:
                yield chunk
                chunk, held = [], 0
        yield chunk

    def _outputs(self, at: int, number: int) -> Feed:
        inputs, name = self._roster.inputs[at], self._roster.models[at]["name"]
        if number in self._known[at].outputs:
            return self._known[at].outputs[number]
        try:
            session = self._roster.session(at)
            outputs = session.outputs(session.bind(inputs.feeds[number])())
        except Exception as error:
            if at == 0 or not self._has_baseline:
                raise
            raise PressError(
                "output-does-not-run",
                f"{name} fails on input {number + 1}, which its baseline runs. {brief(error)}",
                "Remove passes from the end of its recipe to find the one that breaks it.",
            ) from error
        self._known[at].add(number, outputs := quality.essentials(outputs, inputs.feeds[number], inputs.for_language))
        return outputs

    def _score(self, at: int, number: int, outputs: Feed, expected: Feed | None) -> None:
        if number == 0:
            self._class_outputs[at] = self._class_output(at, outputs)
            self._pairs[at] = self._paired(at, expected, outputs) if expected is not None else {}
        own, pairs, name = self.scores[at], self._pairs[at], self._class_outputs[at]
        if name is not None:
            own.classes.append(int(quality.top_classes(outputs[name])[0]))
        if quality.LOSS in outputs and self._roster.inputs[at].origin == "file":
            own.losses.append(float(outputs[quality.LOSS]))
        if expected is None or not pairs:
            return
        if quality.TOKENS in pairs:
            kind, agreement = "token", quality.similarity(expected[quality.TOKENS], outputs[quality.TOKENS])
        elif name is not None and name in pairs:
            kind, agreement = "top_class", quality.same_top_class(expected[pairs[name]], outputs[name])
        else:
            kind, agreement = (
                "cosine",
                min(quality.similarity(expected[old], outputs[new]) for new, old in pairs.items()),
            )
        self.kind = self.kind or kind
        if kind == self.kind:
            own.agreement.append(agreement)

    def _paired(self, at: int, expected: Feed, outputs: Feed) -> dict[str, str]:
        try:
            return quality.match_outputs(expected, outputs)
        except PressError as difference:
            name = self._roster.models[at]["name"]
            self._channel.note(difference.code, f"Agreement was not measured. {name} {difference.message}")
            return {}

    def _class_output(self, at: int, outputs: Feed) -> str | None:
        """Labels make a classifier of a model whose output has no telling name, if they fit it."""
        named, labels = quality.class_scores(outputs, self._classifier), self._roster.inputs[at].labels
        if self.labels is None or labels is None:
            self.labels = None
            return named
        labelled = named or (quality.class_scores(outputs, known_classifier=True) if len(outputs) == 1 else None)
        if labelled is None:
            reason = "The model gives no score per class."
        elif max(labels) >= (classes := outputs[labelled].shape[1]):
            reason = f"The data has the label {max(labels)}, and the model's classes are 0 to {classes - 1}."
        else:
            return labelled
        self._channel.note("labels-not-used", f"Accuracy was not measured. {reason}")
        self.labels = None
        return named

    def _number_classes_alike(self, labels: list[int]) -> None:
        """Two models may give the same class names other numbers."""
        for own, inputs in zip(self.scores, self._roster.inputs, strict=True):
            if inputs.labels and inputs.labels != labels:
                alike = dict(zip(inputs.labels, labels, strict=True))
                own.classes = [alike.get(number, quality.NO_CLASS) for number in own.classes]
                if own.agreement:
                    own.agreement = [float(a == b) for a, b in zip(own.classes, self.scores[0].classes, strict=True)]
