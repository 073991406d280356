"""What the tasks share whose models choose one class: by a score for each, by one score for two, or by name."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Json
from ..comparing.evidence import Array
from ..failure import PressError
from ..inputs.examples import Examples
from ..inputs.labels import WHOLE_NUMBER, Label, class_numbers, kind_of, yes_or_no
from ..models.onnx_graph import Tensor
from ..predicting.classes import best_class, named_class, one_of_two
from ..predicting.plan import Call, bound
from ._class_comparison import SCORES, ClassComparison, class_scores
from ._comparison import Comparison
from ._score import Score, sizes_differ
from ._task import Description, Fit, Task
from ._tensors import EMBEDDINGS, NAMES_SCORES, Tensors, output_of_width, outputs_of_width, threshold_of

# As the converters for scikit-learn, XGBoost and LightGBM name the class that was chosen.
NAMES_LABEL = re.compile(r"(output_)?label")
# A score for each token of a text, as in question answering.
PLACES = ("start_logits", "end_logits")
# No class: the scores were not numbers.
NO_CLASS = -1


def fit(model: Description) -> Fit:
    kind, names = kind_of(model.labels), [output.name for output in model.outputs if _may_hold_scores(output)]
    if _label_output(model):
        return Fit.GRAPH
    has_one_score = len(model.assets.classes) == 1 or (not names and len(outputs_of_width(model, 1)) == 1)
    if has_one_score and kind == "binary" and model.assets.config.get("problem_type") != "regression":
        return Fit.LABELS
    if (model.outputs and not names) or len(model.assets.classes) == 1:
        return Fit.NO
    stated = model.assets.recipe_task
    if "classification" in stated and not stated.startswith(("token", "zero-shot-image")):
        return Fit.RECIPE
    if model.assets.has_architecture("SequenceClassification", "ImageClassification"):
        return Fit.CONFIG
    # Labels make a classifier of a model whose one output has no telling name.
    is_labelled = kind in ("binary", "classes") and not stated and len(model.outputs) <= 1
    return Fit.GRAPH if is_labelled or any(NAMES_SCORES.search(name) for name in names) else Fit.NO


def _may_hold_scores(output: Tensor) -> bool:
    has_classes = not output.shape or (len(output.shape) == 2 and output.shape[1] != 1)
    return (
        has_classes
        and output.name not in (*EMBEDDINGS, *PLACES)
        and not output.dtype.startswith(("int", "uint", "bool"))
    )


def _label_output(model: Description) -> str | None:
    found = [it for it in model.outputs if NAMES_LABEL.fullmatch(it.name) and "float" not in it.dtype]
    return found[0].name if found and len(model.outputs) <= 2 and found[0].shape[1:] in ((), (1,)) else None


def top_classes(scores: Array) -> Array:
    return np.asarray(np.where(np.isnan(scores).any(axis=-1), NO_CLASS, scores.argmax(axis=-1)))


def _number_of(name: object) -> int:
    """For a class that the model names itself, which may be any text or number."""
    text = str(name).strip().casefold().removesuffix(".0")
    return int(text) if WHOLE_NUMBER.fullmatch(text) and text.isdigit() else zlib.crc32(text.encode())


def _is_right(prediction: Feed, label: int) -> float:
    if 0 < (count := prediction["count"]) <= label:
        message = f"The data has the label {label}, and the model's classes are 0 to {count - 1}."
        raise PressError("labels-not-used", message, "")
    return float(prediction["classes"][0] == label)


def _is_same(prediction: Feed, baseline: Feed) -> float:
    own, other = prediction["classes"], baseline["classes"]
    if (own.shape, prediction["count"]) != (other.shape, baseline["count"]):
        raise sizes_differ()
    return float(np.mean((own == other) & (own != NO_CLASS)))


class Classifier(Task):
    def __init__(self, model: Description, is_anything: bool = False) -> None:
        """`is_anything` says that not even the kind of its inputs is known."""
        self._renumbered: dict[int, int] = {}
        self._label, self._names = _label_output(model), model.assets.classes
        self._has_one_score = fit(model) == Fit.LABELS
        self._is_anything = is_anything
        # Only its graph says that it is a classifier, so its other outputs may matter as much.
        self._is_guessed = fit(model) not in (Fit.CONFIG, Fit.RECIPE)
        self._has_binary_labels = kind_of(model.labels) == "binary"
        self._threshold: float | None = None
        # The output that holds the scores, and whether those are logits, once it has been examined.
        self._output, self._are_logits = model.output_among("logits"), True
        self.optimum_class = "SequenceClassification" if model.takes_tokens else "ImageClassification"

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

    def comparison(self) -> Comparison:
        return ClassComparison(self._names, self._label, self._is_anything)

    def read_labels(self, labels: list[Label], model: Description) -> list[Any]:
        if self._label:
            self._names = {_number_of(label.text): label.text for label in labels}
            return [_number_of(label.text) for label in labels]
        if self._has_one_score:
            return [yes_or_no(label.text) for label in labels]
        if kind_of(labels) == "several":
            message = "Some rows have several classes, or none."
            raise PressError("labels-not-used", message, "Give --task multi-label-classification.")
        return class_numbers(labels, model.assets.classes)

    def align(self, own: Examples, reference: Examples) -> None:
        """Two models may give the same class names other numbers."""
        if own.labels and reference.labels and own.labels != reference.labels:
            self._renumbered, own.labels = dict(zip(own.labels, reference.labels, strict=True)), reference.labels

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        outputs = sample(1)[0]
        if self._label:
            return self
        if not self._has_one_score and (name := class_scores(outputs)):
            are_chances = [(row >= 0).all() and abs(row.sum() - 1) < 0.05 for it in sample(4) for row in it[name][:1]]
            self._output, self._are_logits = name, name == "logits" or not all(are_chances)
            # Rows whose number varies are the items that a detector has found.
            return self if len({len(it[name]) for it in sample(4)}) == 1 and len(outputs[name]) else Tensors()
        with suppress(PressError):
            if self._has_binary_labels:
                self._output = output_of_width(outputs, 1)
                self._threshold = threshold_of(self._output, sample)
                return self
        return Tensors()

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        classes: Any
        found: Feed = {}
        if self._label in outputs:
            classes, count = [_number_of(name) for name in outputs[self._label].ravel().tolist()], 0
        elif self._threshold is not None:
            score = outputs[output_of_width(outputs, 1)].ravel()
            classes, count = np.where(np.isnan(score), NO_CLASS, score > self._threshold), 2
        elif name := class_scores(outputs):
            classes, count = top_classes(outputs[name]), outputs[name].shape[1]
            found = {} if self._renumbered else {SCORES: outputs[name][:1]}
        else:
            raise PressError("not-measured", "The model gives no score per class.", "")
        if self._renumbered:
            classes = [self._renumbered.get(int(number), NO_CLASS) for number in classes]
        return found | {"classes": np.asarray(classes), "count": np.asarray(count)}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return outputs if self._is_guessed and not self._renumbered else {}

    def predicted_class(self, prediction: Feed) -> int:
        return int(next(iter(prediction["classes"]), NO_CLASS))

    def answerer(self, model: Description) -> Call:
        if self._label:
            return bound(named_class, output=self._label)
        if self._threshold is not None:
            return bound(one_of_two, output=self._output, is_logit=self._threshold == 0)
        return bound(best_class, output=self._output, names=model.class_names, are_logits=self._are_logits)

    def right_answers(self, model: Description) -> list[Json]:
        if self._label:
            return [{"label": label.text.strip().removesuffix(".0")} for label in model.labels]
        names = {} if self._threshold is not None else model.assets.classes
        return [{"label": names.get(number, str(number))} for number in self.read_labels(model.labels, model)]
