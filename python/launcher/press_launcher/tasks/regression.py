"""One number for a text or a row."""

from __future__ import annotations

import math
import re
from dataclasses import replace

import numpy as np

from ..backends.session import Feed
from ..failure import PressError
from ..inputs.labels import Label
from ._score import Array, Score, sizes_differ
from ._task import Description, Fit, Task

# A comma in such a number may part the thousands or the decimals.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Below this a model that gives one constant is about as good, so a small drop would prove nothing.
LEAST_R2 = 0.1


def fit(model: Description) -> Fit:
    outputs = [output for output in model.outputs if output.name == "logits"] or model.outputs
    if len(outputs) > 1 or any(len(output.shape) > 2 or "float" not in output.dtype for output in outputs):
        return Fit.NO
    has_head = "classification" in model.assets.recipe_task or model.assets.has_architecture("Classification")
    if has_head and len(model.assets.classes) == 1:
        return Fit.CONFIG
    if not outputs or not outputs[0].shape or not model.signature.inputs:
        return Fit.NO
    (rows, *columns), taken = outputs[0].shape, model.signature.inputs[0].shape
    is_for_each_row = len(taken) > 1 and (rows == taken[0] or isinstance(rows, str))
    return Fit.GRAPH if is_for_each_row and columns in ([], [1]) else Fit.NO


def create(_model: Description) -> Task:
    return Regression()


class Regression(Task):
    def scores(self) -> list[Score]:
        rmse = Score("rmse", "RMSE", "label", _error_and_label, "bootstrap", _rmse, _require_a_fit)
        phrase = "agreement {value} on {inputs}"
        return [
            replace(rmse, higher_is_better=False, unit="percent", format="number"),
            Score("r2", "R²", "label", _error_and_label, "bootstrap", _r2, _require_a_fit),
            Score("agreement", "Agreement", "baseline", _difference_and_spread, "bootstrap", _agreement, phrase=phrase),
        ]

    def read_labels(self, labels: list[Label], model: Description) -> list[float]:
        has_decimal_comma = any("," in it.text and not AMBIGUOUS.fullmatch(it.text) for it in labels)
        has_decimal_comma &= not any("." in it.text for it in labels)
        numbers = [_number(label, has_decimal_comma) for label in labels]
        # The error of a logit against its class says nothing, and a ruined model can have the smaller one.
        if set(numbers) <= {0, 1} and model.assets.config.get("problem_type") != "regression":
            raise PressError("labels-not-used", "The labels are only 0 and 1, which are classes and no quantity.", "")
        return numbers

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        numbers = outputs.get("logits", next(iter(outputs.values()), np.zeros(0)))
        if numbers.size not in {1, *(len(array) for array in feed.values() if array.ndim > 1)}:
            raise PressError("not-measured", "The model does not give one number for each row.", "")
        return {"numbers": numbers.astype(np.float64).ravel()}


def _number(label: Label, has_decimal_comma: bool) -> float:
    text = label.text.replace("\N{MINUS SIGN}", "-")
    try:
        number = float(text.replace(",", ".") if has_decimal_comma else text)
    except ValueError:
        number = math.nan
    if label.width > 1:
        raise PressError("labels-not-used", f"Each label has {label.width} numbers, and the model gives one.", "")
    if not math.isfinite(number):
        raise PressError("unknown-label", f"{label} is not a plain number.", "Write it as in 1234.5.")
    return number


def _error_and_label(prediction: Feed, label: float) -> tuple[float, float]:
    """A fixed batch repeats its row, so the first number stands for all."""
    return prediction["numbers"][0] - label, label


def _rmse(rows: Array) -> float:
    return float(np.sqrt(np.mean(rows[:, 0] ** 2)))


def _r2(rows: Array) -> float:
    return float(1 - np.mean(rows[:, 0] ** 2) / np.var(rows[:, 1])) if np.ptp(rows[:, 1]) else math.nan


def _require_a_fit(rows: Array) -> None:
    if (r2 := _r2(rows)) < LEAST_R2:
        message = f"The baseline hardly predicts these labels (R² is {r2:.2f}), so they cannot judge another model."
        raise PressError("labels-not-used", message, "Check that the labels are on the scale of the model's output.")


def _difference_and_spread(prediction: Feed, baseline: Feed) -> tuple[float, float, float]:
    own, other = prediction["numbers"], baseline["numbers"]
    if own.size != other.size:
        raise sizes_differ()
    with np.errstate(all="ignore"):
        return float(np.mean((own - other) ** 2)), float(np.mean(other)), float(np.var(other - other[0]))


def _agreement(rows: Array) -> float:
    """1 less the typical difference, in standard deviations of the baseline's numbers.

    A cosine would see only the sign of one number, and a difference relative to its size is hidden by any offset.
    """
    variance = np.var(rows[:, 1] - rows[0, 1]) + np.mean(rows[:, 2])
    if not variance > 0:
        return math.nan
    return max(float(np.nan_to_num(1 - np.sqrt(np.mean(rows[:, 0]) / variance), nan=0)), 0)
