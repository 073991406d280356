"""COCO's mean average precision, in a form that can be resampled.

pycocotools matches the boxes of each picture. Its own sum over the pictures is too slow to repeat a thousand times.
"""

from __future__ import annotations

import io
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import library
from ..predicting.boxes import MOST_DETECTIONS

OVERLAPS = 10
RECALLS = np.linspace(0, 1, 101)
DETECTION = np.dtype([("picture", "i4"), ("score", "f4"), ("is_right", "?", OVERLAPS), ("is_wrong", "?", OVERLAPS)])

# Class, left, top, width, height, and whether it is a crowd.
Box = list[float]


class AveragePrecision:
    def __init__(self) -> None:
        self._pictures = 0
        # By class: its detections, and the picture of each of its objects.
        self._detections: dict[int, list[bytes]] = {}
        self._objects: dict[int, list[int]] = {}

    def add(self, found: Feed, right: list[Box]) -> float:
        """Gives the picture's number, which is its one statistic."""
        for matched in _matched(found, right):
            own = np.zeros(len(matched["dtScores"]), DETECTION)
            is_matched, counts = matched["dtMatches"].T > 0, matched["dtIgnore"].T == 0
            own["picture"], own["score"] = self._pictures, matched["dtScores"]
            own["is_right"], own["is_wrong"] = is_matched & counts, ~is_matched & counts
            kind = int(matched["category_id"])
            self._detections.setdefault(kind, []).append(own.tobytes())
            self._objects.setdefault(kind, []).extend([self._pictures] * int(np.sum(matched["gtIgnore"] == 0)))
        self._pictures += 1
        return self._pictures - 1

    def total(self, pictures: Array) -> float:
        weights, precisions = np.bincount(pictures.astype(int), minlength=self._pictures), []
        for detections, objects in self._ranked:
            if count := weights[objects].sum():
                own = weights[detections["picture"], None]
                right, wrong = (np.cumsum(detections[key] * own, axis=0) for key in ("is_right", "is_wrong"))
                best_later = np.maximum.accumulate((right / np.maximum(right + wrong, 1))[::-1], axis=0)[::-1]
                recalls_reached = np.diff(np.searchsorted(RECALLS, right / count, "right"), axis=0, prepend=0)
                precisions.append(np.sum(best_later * recalls_reached) / len(RECALLS) / OVERLAPS)
        return float(np.mean(precisions)) if precisions else np.nan

    @cached_property
    def _ranked(self) -> list[tuple[Array, Array]]:
        """For each class that has objects. A detection after the last right one changes nothing."""
        ranked = []
        for kind, objects in self._objects.items():
            detections = np.frombuffer(b"".join(self._detections[kind]), DETECTION)
            detections = detections[np.argsort(-detections["score"], kind="stable")]
            last = np.flatnonzero(detections["is_right"].any(axis=1)).max(initial=-1)
            ranked += [(detections[: last + 1], np.array(objects))] if objects else []
        return ranked


def _matched(found: Feed, right: list[Box]) -> list[dict[str, Any]]:
    """For each class in one picture."""
    objects = [{"category_id": int(kind), "bbox": box, "iscrowd": int(is_crowd)} for kind, *box, is_crowd in right]
    each = zip(*(found[key].tolist() for key in ("classes", "boxes", "scores")), strict=True)
    detections = [{"category_id": kind, "bbox": box, "score": score} for kind, box, score in each]
    classes = [{"id": kind} for kind in {it["category_id"] for it in objects + detections}]

    def as_coco(boxes: list[dict[str, Any]]) -> Any:
        coco = library("pycocotools.coco", "pycocotools").COCO()
        annotations = [it | {"id": number, "image_id": 1, "area": 1} for number, it in enumerate(boxes, 1)]
        coco.dataset = {"images": [{"id": 1}], "categories": classes, "annotations": annotations}
        coco.createIndex()
        return coco

    with redirect_stdout(io.StringIO()):
        matching = library("pycocotools.cocoeval", "pycocotools").COCOeval(
            as_coco(objects), as_coco(detections), "bbox"
        )
        matching.params.areaRng, matching.params.maxDets = matching.params.areaRng[:1], [MOST_DETECTIONS]
        matching.evaluate()
    return [matched for matched in matching.evalImgs if matched]
