"""One number, or several, for a text or a row."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..backends.session import Feed
from ..channel import Json
from ..comparing.evidence import Array
from ..failure import PressError
from ..inputs.labels import NUMBER, Label, kind_of, plain_numbers, vectors
from ..predicting.arrays import numbers
from ..predicting.plan import Call, bound
from ._comparison import Comparison, OutputComparison, output_agreement
from ._score import Score
from ._task import Description, Fit, Task
from ._tensors import USE_A_METRIC, output_of_width, outputs_of_width

# Below this a model that gives one constant is about as good, so a small drop would prove nothing.
LEAST_R2 = 0.1
MOST_NUMBERS = 1000
NAMES_CLASSES = re.compile(r"logit|prob|softmax|class", re.IGNORECASE)


def fit(model: Description) -> Fit:
    if model.assets.config.get("problem_type") == "regression":
        return Fit.LABELS
    kind, values = kind_of(model.labels), {label.text for label in model.labels}
    fitting = outputs_of_width(model, model.labels[0].width) if model.labels else []
    if kind == "vectors":
        return Fit.LABELS if len(fitting) == 1 and not NAMES_CLASSES.search(fitting[0].name) else Fit.NO
    # Two values could be two classes.
    if kind in ("binary", "several", "shares") or (len(values) == 2 and model.labels[0].width == 1):
        return Fit.NO
    has_head = "classification" in model.assets.recipe_task or model.assets.has_architecture("Classification")
    if has_head and len(model.assets.classes) == 1:
        return Fit.CONFIG
    if len(fitting) == 1 and (kind == "numbers" or (len(model.outputs) > 1 and _are_quantities(values, model))):
        return Fit.CONFIG if fitting[0].shape else Fit.GRAPH
    outputs = [output for output in model.outputs if output.name == "logits"] or model.outputs
    if len(outputs) != 1 or "float" not in outputs[0].dtype or not outputs[0].shape or not model.signature.inputs:
        return Fit.NO
    (rows, *columns), taken = outputs[0].shape, model.signature.inputs[0].shape
    is_for_each_row = len(taken) > 1 and (rows == taken[0] or isinstance(rows, str))
    return Fit.GRAPH if is_for_each_row and columns in ([], [1]) else Fit.NO


def _are_quantities(values: set[str], model: Description) -> bool:
    """Whole numbers are, unless an output has a score for each of them."""
    widths = [it.shape[1] for it in model.outputs if len(it.shape) == 2 and isinstance(it.shape[1], int)]
    return model.labels[0].width == 1 and all(map(NUMBER.fullmatch, values)) and len(values) > max(widths, default=0)


def create(model: Description) -> Task:
    return Regression(model.labels[0].width if model.labels else 1)


class Regression(Task):
    optimum_class = "SequenceClassification"

    def __init__(self, width: int) -> None:
        self._width = width
        self._output: str | None = None

    def scores(self) -> list[Score]:
        rmse = Score(
            "rmse", "RMSE", "label", _errors_and_labels, "bootstrap", _rmse, _require_a_fit, is_continuous=True
        )
        return [
            replace(rmse, higher_is_better=False, unit="percent", format="number", limit=10),
            Score("r2", "R²", "label", _errors_and_labels, "bootstrap", _r2, _require_a_fit, is_continuous=True),
            output_agreement(),
        ]

    def comparison(self) -> Comparison:
        return OutputComparison(self._output)

    def read_labels(self, labels: list[Label], model: Description) -> list[float] | list[list[float]]:
        if self._width > MOST_NUMBERS:
            raise PressError("labels-not-used", f"Each label has more than {MOST_NUMBERS:,} numbers.", USE_A_METRIC)
        if self._width > 1:
            if not (is_finite := np.isfinite(rows := vectors(labels)).all(1)).all():
                message = f"The label on line {is_finite.argmin() + 1} has a value that is not a plain number."
                raise PressError("unknown-label", message, "")
            return [row.tolist() for row in rows]
        return plain_numbers(labels)

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        with suppress(PressError):
            self._output = output_of_width(sample(1)[0], self._width)
        return self

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        """A fixed batch repeats its row, so one stands for all. With no numbers, there is still agreement."""
        with suppress(PressError):
            return {"numbers": outputs[output_of_width(outputs, self._width)].astype(np.float64).ravel()[: self._width]}
        return {}

    def answerer(self, model: Description) -> Call:
        return bound(numbers, output=self._output, count=self._width) if self._output else super().answerer(model)

    def right_answers(self, model: Description) -> list[Json]:
        return [{"values": np.ravel(row).tolist()} for row in self.read_labels(model.labels, model)]


def _errors_and_labels(prediction: Feed, label: float | list[float]) -> tuple[float, ...]:
    wanted = np.atleast_1d(label)
    if "numbers" not in prediction:
        message = f"Each label has {len(wanted)} number{'s' * (len(wanted) > 1)}, and no one output gives as many."
        raise PressError("labels-not-used", message, USE_A_METRIC)
    return *(prediction["numbers"] - wanted), *wanted


def _rmse(rows: Array) -> float:
    return float(np.sqrt(np.mean(np.hsplit(rows, 2)[0] ** 2)))


def _r2(rows: Array) -> float:
    """The mean over the numbers of a label, so that one on a large scale does not hide the others."""
    errors, labels = np.hsplit(rows, 2)
    varies = np.ptp(labels, axis=0) > 0
    return float(1 - np.mean(np.mean(errors**2, 0)[varies] / np.var(labels, 0)[varies])) if varies.any() else math.nan


def _require_a_fit(rows: Array) -> None:
    if not (r2 := _r2(rows)) >= LEAST_R2:
        figure = f"R² is {r2:.2f}" if math.isfinite(r2) else "they or its numbers do not vary, or are not finite"
        message = f"The baseline hardly predicts these labels ({figure}), so they cannot judge another model."
        raise PressError("labels-not-used", message, "Check that the labels are on the scale of the model's output.")
