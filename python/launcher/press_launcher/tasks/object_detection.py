"""Finds the objects in a picture, each with its class and a box around it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import FEWEST_OTHER_ANSWERS, Evidence, hardly_varies, problem
from ..failure import PressError, library
from ..inputs.examples import Example, Examples
from ..inputs.files import from_files
from ..inputs.images import picture_size
from ..inputs.labels import Label
from ..predicting.plan import Call
from ._average_precision import AveragePrecision, Box
from ._comparison import Comparison, Prediction, unsure_of
from ._detectors import Detector, detector_of
from ._score import Score, at_least
from ._task import Description, Fit, Task
from ._tensors import Tensors

LEAST_MAP = 0.05
# Of the agreement, in points. It counts a box that has moved by a twentieth of its size as partly wrong.
AGREEMENT_LIMIT = 25
OTHER_THRESHOLDS = (0.5, 0.75)
# Of the number of boxes over a threshold, as a factor either way.
UNSURE_CHANGE, DAMAGING_CHANGE = 1.25, 1.6


def fit(model: Description) -> Fit:
    assets = model.assets
    if model.data_kind == "boxes":
        return Fit.DATA
    if model.data_kind != "images":
        return Fit.NO
    is_yolo = assets.metadata.get("task", "detect") == "detect" and {"names", "stride"} <= assets.metadata.keys()
    has_boxes = any(output.name == "pred_boxes" for output in model.outputs) and not model.takes_tokens
    return Fit.CONFIG if has_boxes or (is_yolo and any(len(it.shape) == 3 for it in model.outputs)) else Fit.NO


def create(_model: Description) -> Task:
    return ObjectDetection()


class ObjectDetection(Task):
    needs_data = True
    optimum_class = "CustomTasks"
    # Each holds several objects.
    fewest_inputs = 30

    _detector: Detector
    _first_size: tuple[int, int]

    def scores(self) -> list[Score]:
        own, same = AveragePrecision(), AveragePrecision()
        return [
            Score("map", "mAP", "label", own.add, "bootstrap", own.total, at_least(LEAST_MAP, "mAP", own.total)),
            Score(
                "agreement",
                "Same boxes",
                "baseline",
                lambda found, baseline: same.add(found, _shown(baseline, self._detector.threshold)),
                "bootstrap",
                same.total,
                phrase="same boxes (mAP {value}) on {inputs}",
                limit=AGREEMENT_LIMIT,
            ),
        ]

    def comparison(self) -> Comparison:
        return BoxComparison(self._detector.threshold)

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data["kind"] not in ("boxes", "images"):
            return super().encode(data, model, channel)
        library("pycocotools", "pycocotools")
        self._detector = detector_of(model)
        examples = from_files(data, "picture", picture_size, self._detector.feeds, channel)
        self._first_size = examples.each[0].context
        return examples

    def read_labels(self, labels: list[Label], model: Description) -> list[list[Box]]:
        if model.data_kind != "boxes":
            raise PressError("labels-not-used", "The data has classes, and no boxes.", "Give the boxes in COCO's JSON.")
        pictures = [json.loads(label.text) for label in labels]
        used = {kind for picture in pictures for kind, *_ in picture["boxes"]}
        numbers = class_numbers(model.data["classes"], used, self._detector.classes)
        found = []
        for picture, row in zip(pictures, model.data["rows"], strict=True):
            sides = np.tile(picture["size"] or picture_size(row["file"]), 2)
            found.append(
                [[numbers[kind], *(box / sides).tolist(), is_crowd] for kind, *box, is_crowd in picture["boxes"]]
            )
        return found

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        try:
            self._detector.decode(sample(1)[0], self._first_size)
        except PressError:
            return Tensors()
        return self

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        return self._detector.decode(calls[0], example.context)

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def predictor(self, model: Description) -> Call:
        return detector_of(model).predictor()

    def right_answers(self, model: Description) -> list[Json]:
        self._detector, answers = detector_of(model), []
        for boxes, row in zip(self.read_labels(model.labels, model), model.data["rows"], strict=True):
            sides, names = np.tile(picture_size(row["file"]), 2), self._detector.classes
            own = [(int(kind), np.array([x, y, x + w, y + h])) for kind, x, y, w, h, is_crowd in boxes if not is_crowd]
            answers.append({"boxes": [{"label": names.get(kind, str(kind)), "box": box * sides} for kind, box in own]})
        return answers


class BoxComparison(Comparison):
    """mAP goes by the order of the scores alone, and an application shows the boxes over a threshold."""

    def __init__(self, usual_threshold: float) -> None:
        self._thresholds = np.unique([usual_threshold, *OTHER_THRESHOLDS])
        # For each threshold, the model's boxes and the baseline's.
        self._counts = np.zeros((len(self._thresholds), 2), int)
        self._same, self._pictures = AveragePrecision(), 0

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        for side, prediction in enumerate((own, baseline)):
            self._counts[:, side] += np.sum(prediction.decoded["scores"] >= self._thresholds[:, None], axis=1)
        self._pictures = int(self._same.add(own.decoded, _shown(baseline.decoded, self._thresholds[0]))) + 1

    def finish(self, by_labels: bool) -> Evidence:
        if self._counts[0, 1] < FEWEST_OTHER_ANSWERS:
            return Evidence(doubts=[hardly_varies()])
        found = Evidence()
        for threshold, (own, original) in zip(self._thresholds, self._counts, strict=True):
            fewer, more = sorted((own, original))
            message = f"{own} boxes score {threshold} or more, and in the original {original} do"
            if more >= max(fewer * DAMAGING_CHANGE, fewer + FEWEST_OTHER_ANSWERS):
                found.damage = found.damage or [problem("wrong-scores", message)]
            elif more >= max(fewer * UNSURE_CHANGE, fewer + FEWEST_OTHER_ANSWERS / 2):
                found.doubts = found.doubts or [problem("wrong-scores", message, "Check your application's threshold.")]
        found += Evidence() if by_labels else unsure_of("boxes", self._same.total(np.arange(self._pictures)), "an mAP")
        return found


def _shown(prediction: Feed, threshold: float) -> list[Box]:
    each = zip(prediction["classes"], prediction["boxes"].tolist(), prediction["scores"], strict=True)
    return [[kind, *box, 0] for kind, box, score in each if score >= threshold]


def class_numbers(categories: list[tuple[int, str]], used: set[int], classes: dict[int, str]) -> dict[int, int]:
    """The model's number for the category at each place: by its name, else by its place, else by its id."""
    by_name = {_plain(name): number for number, name in classes.items() if not re.fullmatch(r"LABEL_\d+", name)}
    named = {at: by_name[_plain(name)] for at, (_, name) in enumerate(categories) if _plain(name) in by_name}
    if used <= named.keys():
        return named
    # Some models have older names for a few of COCO's classes, such as `aeroplane`.
    for numbers in (dict(enumerate(range(len(categories)))), dict(enumerate(number for number, _ in categories))):
        agrees = all(numbers[at] == number for at, number in named.items()) and len(named) * 2 > len(categories)
        if (agrees or not by_name) and (not classes or {numbers[at] for at in used} <= classes.keys()):
            return numbers
    unknown = ", ".join(categories[at][1] for at in sorted(used - named.keys())[:5])
    message = f"The data has classes that the model does not know: {unknown}."
    raise PressError("unknown-label", message, f"The model's are: {', '.join(list(classes.values())[:12])}.")


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
