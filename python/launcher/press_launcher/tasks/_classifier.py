"""What the tasks share whose models give one score for each class."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..failure import PressError
from ..inputs.examples import Examples
from ..models.onnx_graph import Tensor
from ._score import Array, Score, sizes_differ
from ._task import Description, Fit, Task
from ._vectors import EMBEDDINGS

NAMES_SCORES = re.compile(r"logit|prob|score|softmax|class", re.IGNORECASE)
# No class: the scores were not numbers.
NO_CLASS = -1


def fit(model: Description) -> Fit:
    names = [output.name for output in model.outputs if _may_hold_scores(output)]
    if (model.outputs and not names) or len(model.assets.classes) == 1:
        return Fit.NO
    stated = model.assets.recipe_task
    if "classification" in stated and not stated.startswith(("token", "zero-shot-image")):
        return Fit.RECIPE
    if model.assets.has_architecture("SequenceClassification", "ImageClassification"):
        return Fit.CONFIG
    # Labels make a classifier of a model whose one output has no telling name.
    is_labelled = model.has_labels and not stated and len(model.outputs) <= 1
    return Fit.GRAPH if is_labelled or any(NAMES_SCORES.search(name) for name in names) else Fit.NO


def _may_hold_scores(output: Tensor) -> bool:
    has_classes = not output.shape or (len(output.shape) == 2 and output.shape[1] != 1)
    return has_classes and output.name not in EMBEDDINGS and not output.dtype.startswith(("int", "uint", "bool"))


def top_classes(scores: Array) -> Array:
    return np.asarray(np.where(np.isnan(scores).any(axis=-1), NO_CLASS, scores.argmax(axis=-1)))


def _is_right(prediction: Feed, label: int) -> float:
    if label >= (count := prediction["count"]):
        message = f"The data has the label {label}, and the model's classes are 0 to {count - 1}."
        raise PressError("labels-not-used", message, "")
    return float(prediction["classes"][0] == label)


def _is_same(prediction: Feed, baseline: Feed) -> float:
    own, other = prediction["classes"], baseline["classes"]
    if (own.shape, prediction["count"]) != (other.shape, baseline["count"]):
        raise sizes_differ()
    return float(np.mean((own == other) & (own != NO_CLASS)))


class Classifier(Task):
    def __init__(self) -> None:
        self._renumbered: dict[int, int] = {}

    def scores(self) -> list[Score]:
        return [
            Score("accuracy", "Accuracy", "label", _is_right, "share", format="percent", phrase="accuracy {value}"),
            Score(
                "agreement",
                "Same top class",
                "baseline",
                _is_same,
                "share",
                format="percent",
                heading="Same class",
                phrase="same top class on {value} of {inputs}",
            ),
        ]

    def align(self, own: Examples, reference: Examples) -> None:
        """Two models may give the same class names other numbers."""
        if own.labels and reference.labels and own.labels != reference.labels:
            self._renumbered, own.labels = dict(zip(own.labels, reference.labels, strict=True)), reference.labels

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        names = [name for name, it in outputs.items() if it.ndim == 2 and it.shape[1] > 1 and it.dtype.kind == "f"]
        if not (names := [name for name in names if name not in EMBEDDINGS]):
            raise PressError("not-measured", "The model gives no score per class.", "")
        scores = outputs[next(filter(NAMES_SCORES.search, names), names[0])]
        classes: Any = top_classes(scores)
        if self._renumbered:
            classes = [self._renumbered.get(number, NO_CLASS) for number in classes.tolist()]
        return {"classes": np.asarray(classes), "count": np.asarray(scores.shape[1])}

    def predicted_class(self, prediction: Feed) -> int:
        return int(prediction["classes"][0])
