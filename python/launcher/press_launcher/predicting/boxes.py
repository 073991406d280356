"""Finds the objects in a picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .calling import Answer, Array, Run
from .classes import sigmoid, softmax
from .pictures import open_picture

# As Ultralytics validates a model.
PADDING, LEAST_SCORE, MOST_OVERLAP = (114, 114, 114), 0.001, 0.7
MOST_CANDIDATES, MOST_DETECTIONS = 5000, 100
# An output that has six columns and no more rows has been through box suppression already.
MOST_SUPPRESSED = 1000

# Their corners as shares of the picture, their scores and their classes.
Boxes = tuple[Array, Array, Array]


def boxes_over(threshold: float, found: Boxes, size: Sequence[int], names: dict[int, str]) -> Answer:
    """Each `box` is its left, top, right and bottom, in pixels."""
    corners, scores, classes = found
    boxes = [
        {
            "label": names.get(int(classes[at]), str(classes[at])),
            "score": float(scores[at]),
            "box": (corners[at] * np.tile(size, 2)).tolist(),
        }
        for at in np.argsort(-scores, kind="stable")[:MOST_DETECTIONS]
        if scores[at] >= threshold
    ]
    return {"boxes": boxes, "size": list(size)}


def corners_of(boxes: Array) -> Array:
    """From their middles and sizes."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])


def detect(given: Any, run: Run, processor: Any, name: str, names: dict[int, str], threshold: float) -> Answer:
    picture = open_picture(given).convert("RGB")
    outputs = run({name: processor(images=picture, return_tensors="np")["pixel_values"]})
    logits, corners = outputs["logits"][0], corners_of(outputs["pred_boxes"][0])
    if logits.shape[1] > len(names):
        # The last class is "no object".
        scores = softmax(logits)[:, :-1]
        return boxes_over(threshold, (corners, scores.max(axis=1), scores.argmax(axis=1)), picture.size, names)
    places, classes = np.nonzero((scores := sigmoid(logits)) >= threshold)
    return boxes_over(threshold, (corners[places], scores[places, classes], classes), picture.size, names)


def placement(size: Sequence[int], sides: Sequence[int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Where the picture lies in the input, and how large: as large as fits, in the middle."""
    scale = min(sides[0] / size[0], sides[1] / size[1])
    width, height = (max(round(side * scale), 1) for side in size)
    return ((sides[0] - width) // 2, (sides[1] - height) // 2), (width, height)


def letterboxed(picture: Any, sides: Sequence[int], mode: str) -> Array:
    """With the axes height, width and channels."""
    from PIL import Image

    canvas, (corner, size) = Image.new("RGB", tuple(sides), PADDING), placement(picture.size, sides)
    # Models are trained on what OpenCV's resizing gives, which unlike Pillow's does not blur.
    stretch = (picture.width / size[0], 0, 0, 0, picture.height / size[1], 0)
    canvas.paste(picture.transform(size, Image.Transform.AFFINE, stretch, Image.Resampling.BILINEAR), corner)
    return np.asarray(canvas.convert(mode), np.float32).reshape(sides[1], sides[0], -1)


def suppressed(corners: Array, scores: Array) -> Boxes:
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


def yolo_boxes(output: Array, count: int, size: Sequence[int], sides: Sequence[int]) -> Boxes:
    """`count` is that of the classes. Up to YOLOv7 each candidate is a row, with a score for any object too."""
    output = np.nan_to_num(output[0].astype(np.float32), posinf=0, neginf=0)
    height, width = output.shape
    if width == 6 and height <= MOST_SUPPRESSED:
        corners, scores, classes = output[:, :4], output[:, 4], output[:, 5].round().astype(int)
    else:
        is_by_row = width < height and not (count and height == count + 4)
        rows = output if is_by_row else output.T
        by_class = rows[:, 5:] * rows[:, 4:5] if is_by_row and width != count + 4 else rows[:, 4:]
        corners, scores, classes = suppressed(corners_of(rows), by_class[:, : count or None])
    corner, placed = placement(size, sides)
    return np.clip((corners - np.tile(corner, 2)) / np.tile(placed, 2), 0, 1), scores, classes


def detect_with_yolo(
    given: Any,
    run: Run,
    name: str,
    sides: Sequence[int],
    names: dict[int, str],
    threshold: float,
    divisor: int = 255,
    mode: str = "RGB",
    channels_last: bool = False,
) -> Answer:
    picture = open_picture(given).convert("RGB")
    values = letterboxed(picture, sides, mode) / divisor
    outputs = run({name: (values if channels_last else values.transpose(2, 0, 1))[None]})
    output = next(it for it in outputs.values() if it.ndim == 3 and min(it.shape[1:]) >= 5)
    return boxes_over(threshold, yolo_boxes(output, len(names), picture.size, sides), picture.size, names)
