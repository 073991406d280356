"""The two kinds of detector: how each takes a picture, and how it gives its boxes.

A prediction has `classes`, `scores` and `boxes`, which are left, top, width and height as shares of the picture.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import PressError
from ..inputs.encoders import pretrained
from ..inputs.images import Layout, opened, picture_input
from ..predicting.boxes import MOST_DETECTIONS, detect, detect_with_yolo, letterboxed, yolo_boxes
from ..predicting.classes import class_names
from ..predicting.plan import Call, File, bound, call
from ._task import SET_THE_TASK, Description

USUAL_SIDE = 640


class Detector(Protocol):
    classes: dict[int, str]
    # From this score on, its makers' code shows a box.
    threshold: float

    def feeds(self, file: str) -> list[Feed]: ...

    def decode(self, outputs: Feed, size: tuple[int, int]) -> Feed:
        """`size` is the picture's own width and height."""

    def predictor(self) -> Call: ...


def detector_of(model: Description) -> Detector:
    is_transformers = any(output.name == "pred_boxes" for output in model.outputs)
    return TransformersDetector(model) if is_transformers else Yolo(model)


class TransformersDetector:
    threshold = 0.5

    def __init__(self, model: Description) -> None:
        self.classes, self._processor = model.assets.classes, model.assets.image_processor
        self._signature, self._input = model.signature, picture_input(model.signature)

    def feeds(self, file: str) -> list[Feed]:
        layout, size = Layout.of(self._input), self._size()
        pixels = self._processor(images=opened(file).convert("RGB"), return_tensors="pt", **size)["pixel_values"]
        return [
            self._signature.complete(
                {self._input.name: pixels.numpy().repeat(layout.batch, 0)}, np.random.default_rng(0)
            )
        ]

    def decode(self, outputs: Feed, size: tuple[int, int]) -> Feed:
        import torch

        tensors = {name: torch.tensor(outputs[name][:1]).float() for name in ("logits", "pred_boxes")}
        found = self._processor.post_process_object_detection(SimpleNamespace(**tensors), 0.0, [(1, 1)])[0]
        return _prediction(*(found[key].numpy() for key in ("boxes", "scores", "labels")))

    def predictor(self) -> Call:
        processor, names = (
            pretrained("AutoImageProcessor", **self._size()),
            call(class_names, config=File("config.json")),
        )
        return bound(detect, processor=processor, name=self._input.name, names=names, threshold=self.threshold)

    def _size(self) -> dict[str, Any]:
        fixed = Layout.of(self._input).size
        return {"size": dict(zip(("width", "height"), fixed, strict=True))} if fixed else {}


class Yolo:
    threshold = 0.25

    def __init__(self, model: Description) -> None:
        self._signature, self._input = model.signature, picture_input(model.signature)
        self._layout = Layout.of(self._input)
        self.classes = model.assets.classes
        height, width = model.assets.metadata_value("imgsz") or (USUAL_SIDE, USUAL_SIDE)
        self._sides: tuple[int, int] = self._layout.size or (width, height)

    def feeds(self, file: str) -> list[Feed]:
        values = letterboxed(opened(file).convert("RGB"), self._sides, self._layout.mode)
        pixels = self._layout.arranged(values / 255 if np.dtype(self._input.dtype).kind == "f" else values)
        return [self._signature.complete({self._input.name: pixels}, np.random.default_rng(0))]

    def decode(self, outputs: Feed, size: tuple[int, int]) -> Feed:
        output = next((it for it in outputs.values() if it.ndim == 3 and min(it.shape[1:]) >= 5), None)
        if output is None:
            message = "No output has a box and its scores for each place, as a YOLO model's has."
            raise PressError("not-measured", message, SET_THE_TASK)
        return _prediction(*yolo_boxes(output, len(self.classes), size, self._sides))

    def predictor(self) -> Call:
        layout, divisor = self._layout, 255 if np.dtype(self._input.dtype).kind == "f" else 1
        names: Any = call(class_names, config=File("config.json")) if self.classes else {}
        own = {"name": self._input.name, "sides": self._sides, "names": names, "threshold": self.threshold}
        return bound(detect_with_yolo, **own, divisor=divisor, mode=layout.mode, channels_last=layout.channels_last)


def _prediction(corners: Array, scores: Array, classes: Array) -> Feed:
    best = np.argsort(-scores, kind="stable")[:MOST_DETECTIONS]
    best = best[(scores[best] > 0) & np.isfinite(corners[best]).all(axis=1)]
    boxes = np.hstack([corners[best, :2], corners[best, 2:] - corners[best, :2]])
    return {"classes": classes[best], "scores": scores[best], "boxes": boxes}
