"""The two kinds of detector: how each takes a picture, and how it gives its boxes.

A prediction has `classes`, `scores` and `boxes`, which are left, top, width and height as shares of the picture.
"""

from __future__ import annotations

import ast
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import PressError
from ..inputs.images import Layout, opened, picture_input
from ._average_precision import MOST_DETECTIONS
from ._task import SET_THE_TASK, Description

# As Ultralytics validates a model.
USUAL_SIDE, PADDING, LEAST_SCORE, MOST_OVERLAP = 640, (114, 114, 114), 0.001, 0.7
MOST_CANDIDATES = 5000
# An output that has six columns and no more rows has been through box suppression already.
MOST_SUPPRESSED = 1000


class Detector(Protocol):
    classes: dict[int, str]
    # From this score on, its makers' code shows a box.
    threshold: float

    def feeds(self, file: str) -> list[Feed]: ...

    def decode(self, outputs: Feed, size: tuple[int, int]) -> Feed:
        """`size` is the picture's own width and height."""


def detector_of(model: Description) -> Detector:
    is_transformers = any(output.name == "pred_boxes" for output in model.outputs)
    return TransformersDetector(model) if is_transformers else Yolo(model)


class TransformersDetector:
    threshold = 0.5

    def __init__(self, model: Description) -> None:
        self.classes, self._processor = model.assets.classes, model.assets.image_processor
        self._signature, self._input = model.signature, picture_input(model.signature)

    def feeds(self, file: str) -> list[Feed]:
        layout = Layout.of(self._input)
        size = {"size": dict(zip(("width", "height"), layout.size, strict=True))} if layout.size else {}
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


class Yolo:
    threshold = 0.25

    def __init__(self, model: Description) -> None:
        self._signature, self._input = model.signature, picture_input(model.signature)
        self._layout = Layout.of(self._input)
        names = _literal(model.assets.metadata.get("names"))
        self.classes = names if isinstance(names, dict) else dict(enumerate(names or [])) or model.assets.classes
        height, width = _literal(model.assets.metadata.get("imgsz")) or (USUAL_SIDE, USUAL_SIDE)
        self._sides: tuple[int, int] = self._layout.size or (width, height)

    def feeds(self, file: str) -> list[Feed]:
        from PIL import Image

        picture, canvas = opened(file).convert("RGB"), Image.new("RGB", self._sides, PADDING)
        corner, size = self._placement(picture.size)
        # Models are trained on what OpenCV's resizing gives, which unlike Pillow's does not blur.
        stretch = (picture.width / size[0], 0, 0, 0, picture.height / size[1], 0)
        canvas.paste(picture.transform(size, Image.Transform.AFFINE, stretch, Image.Resampling.BILINEAR), corner)
        values = np.asarray(canvas.convert(self._layout.mode), np.float32).reshape(*self._sides[::-1], -1)
        pixels = self._layout.arranged(values / 255 if np.dtype(self._input.dtype).kind == "f" else values)
        return [self._signature.complete({self._input.name: pixels}, np.random.default_rng(0))]

    def decode(self, outputs: Feed, size: tuple[int, int]) -> Feed:
        output = next((it for it in outputs.values() if it.ndim == 3 and min(it.shape[1:]) >= 5), None)
        if output is None:
            message = "No output has a box and its scores for each place, as a YOLO model's has."
            raise PressError("not-measured", message, SET_THE_TASK)
        rows = np.nan_to_num(output[0].astype(np.float32), posinf=0, neginf=0)
        if rows.shape[1] == 6 and len(rows) <= MOST_SUPPRESSED:
            corners, scores, classes = rows[:, :4], rows[:, 4], rows[:, 5].round().astype(int)
        else:
            corners, scores, classes = _suppressed(*self._candidates(rows))
        corner, placed = self._placement(size)
        return _prediction(np.clip((corners - np.tile(corner, 2)) / np.tile(placed, 2), 0, 1), scores, classes)

    def _candidates(self, output: Array) -> tuple[Array, Array]:
        """Their corners, and their scores by class. Up to YOLOv7 each is a row, with a score for any object too."""
        count, (height, width) = len(self.classes), output.shape
        is_by_row = width < height and not (count and height == count + 4)
        rows = output if is_by_row else output.T
        has_objectness = is_by_row and width != count + 4
        scores = rows[:, 5:] * rows[:, 4:5] if has_objectness else rows[:, 4:]
        corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        return corners, scores[:, : count or None]

    def _placement(self, size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
        """Where the picture lies in the input, and how large: as large as fits, in the middle."""
        scale = min(self._sides[0] / size[0], self._sides[1] / size[1])
        width, height = (max(round(side * scale), 1) for side in size)
        return ((self._sides[0] - width) // 2, (self._sides[1] - height) // 2), (width, height)


def _literal(text: str | None) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text or "None")


def _suppressed(corners: Array, scores: Array) -> tuple[Array, Array, Array]:
    """Drops each box that overlaps a better one of its class."""
    places, classes = np.nonzero(scores > LEAST_SCORE)
    order = np.argsort(-scores[places, classes], kind="stable")[:MOST_CANDIDATES]
    places, classes = places[order], classes[order]
    boxes, left = corners[places], np.arange(len(order))
    kept: list[int] = []
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    while len(left) and len(kept) < MOST_DETECTIONS:
        kept.append(best := left[0])
        left = left[1:]
        sides = np.minimum(boxes[left, 2:], boxes[best, 2:]) - np.maximum(boxes[left, :2], boxes[best, :2])
        shared = np.prod(np.maximum(sides, 0), axis=1)
        left = left[(shared <= MOST_OVERLAP * (areas[left] + areas[best] - shared)) | (classes[left] != classes[best])]
    return boxes[kept], scores[places[kept], classes[kept]], classes[kept]


def _prediction(corners: Array, scores: Array, classes: Array) -> Feed:
    best = np.argsort(-scores, kind="stable")[:MOST_DETECTIONS]
    best = best[(scores[best] > 0) & np.isfinite(corners[best]).all(axis=1)]
    boxes = np.hstack([corners[best, :2], corners[best, 2:] - corners[best, :2]])
    return {"classes": classes[best], "scores": scores[best], "boxes": boxes}
