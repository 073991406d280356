"""Any number of classes for an input, each with a score of its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Json
from ..comparing.decisions import Answers
from ..comparing.evidence import Array, Evidence
from ..failure import PressError
from ..inputs.labels import Label, kind_of, several_classes
from ..predicting.classes import chosen_classes
from ..predicting.plan import Call, bound
from ._class_comparison import class_scores
from ._comparison import Comparison, OutputComparison, Prediction, output_agreement
from ._score import Score
from ._task import Description, Fit, Task
from ._tensors import output_of_width, outputs_of_width, threshold_of


def fit(model: Description) -> Fit:
    if model.assets.config.get("problem_type") == "multi_label_classification" and len(model.assets.classes) > 1:
        return Fit.LABELS
    has_several = kind_of(model.labels) == "several" and len(outputs_of_width(model, model.labels[0].width)) == 1
    return Fit.LABELS if has_several else Fit.NO


def create(model: Description) -> Task:
    return MultiLabel(model)


class MultiLabel(Task):
    optimum_class = "SequenceClassification"

    def __init__(self, model: Description) -> None:
        self._width = model.labels[0].width if model.labels else 1
        self._names, self._threshold = model.assets.classes, 0.0
        self._output: str | None = None

    def scores(self) -> list[Score]:
        return [
            Score("f1", "F1", "label", _found_and_wrong, "bootstrap", _f1, _require_a_fit, format="percent"),
            output_agreement(),
        ]

    def comparison(self) -> Comparison:
        return LabelComparison(self._output, self._names)

    def read_labels(self, labels: list[Label], model: Description) -> list[list[int]]:
        if kind_of(labels) in ("shares", "vectors"):
            raise PressError("labels-not-used", "The labels are not all 0 or 1.", "For numbers give --task regression.")
        return [several_classes(label, model.assets.classes) for label in labels]

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        self._output = self._scores_in(sample(1)[0])
        self._threshold = threshold_of(self._output, sample) if self._output else 0
        return self

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        if not (name := self._scores_in(outputs)):
            raise PressError("not-measured", "The model gives no score per class.", "")
        scores = outputs[name].ravel()[: self._width] if self._width > 1 else outputs[name][0]
        return {"chosen": scores > self._threshold}

    def answerer(self, model: Description) -> Call:
        output = self._output or model.output_among("logits")
        return bound(chosen_classes, output=output, names=model.class_names, are_logits=self._threshold == 0)

    def right_answers(self, model: Description) -> list[Json]:
        rows = self.read_labels(model.labels, model)
        return [{"labels": [self._names.get(number, str(number)) for number in row]} for row in rows]

    def _scores_in(self, outputs: Feed) -> str | None:
        try:
            return output_of_width(outputs, self._width) if self._width > 1 else class_scores(outputs)
        except PressError:
            return None


class LabelComparison(OutputComparison):
    """The F1 of all classes together hardly moves when a rare one is lost."""

    def __init__(self, output: str | None, names: dict[int, str]) -> None:
        super().__init__(output)
        self._names, self._answers = names, Answers()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        super().add(row, own, baseline, label)
        chosen = np.flatnonzero(baseline.decoded["chosen"])
        chosen = chosen if label is None else np.intersect1d(chosen, label).astype(int)
        self._answers.add(chosen, np.isin(chosen, np.flatnonzero(own.decoded["chosen"])))

    def finish(self, by_labels: bool) -> Evidence:
        evidence = super().finish(by_labels)
        names: dict[Any, str] = self._names
        evidence += self._answers.lost(lambda it: f"the original gives class {f'`{names[it]}`' if it in names else it}")
        return evidence


def _found_and_wrong(prediction: Feed, label: list[int]) -> tuple[float, float]:
    chosen = prediction["chosen"]
    if max(label, default=0) >= len(chosen):
        message = f"The data has the label {max(label)}, and the model's classes are 0 to {len(chosen) - 1}."
        raise PressError("labels-not-used", message, "")
    found = int(chosen[list(set(label))].sum())
    return found, int(chosen.sum()) + len(set(label)) - 2 * found


def _f1(rows: Array) -> float:
    """Over all classes together, which is the micro average."""
    found, wrong = rows.sum(0)
    return float(2 * found / (2 * found + wrong))


def _require_a_fit(rows: Array) -> None:
    if not (f1 := _f1(rows)) >= 0.1:
        message = f"The baseline hardly predicts these labels (F1 is {f1:.2f}), so they cannot judge another model."
        raise PressError("labels-not-used", message, "Check that they are in the order of the model's classes.")
