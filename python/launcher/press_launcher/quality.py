"""Compares what two models return for one input."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .failure import PressError
from .sessions import Feed

NAMES_SCORES = re.compile(r"logit|prob|score|softmax|class", re.IGNORECASE)
# No class: the scores were not numbers.
NO_CLASS = -1

Array = NDArray[Any]


def class_scores(outputs: Feed, known_classifier: bool) -> str | None:
    """The output that holds one score per class for each sample, if the model has one."""
    rows = [
        name for name, array in outputs.items() if array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind == "f"
    ]
    named = [name for name in rows if NAMES_SCORES.search(name)]
    return next(iter(named or (rows if known_classifier else [])), None)


def top_classes(scores: Array) -> Array:
    return np.asarray(np.where(np.isnan(scores).any(axis=-1), NO_CLASS, scores.argmax(axis=-1)))


def match_outputs(baseline: Feed, candidate: Feed) -> dict[str, str]:
    """The baseline's name for each comparable output of the candidate: the same name, else the same place."""
    pairs = {name: name for name in candidate if name in baseline} or dict(zip(candidate, baseline, strict=False))
    pairs = {
        own: other
        for own, other in pairs.items()
        if candidate[own].dtype.kind in "fiub" and candidate[own].size == baseline[other].size > 0
    }
    if not pairs:
        raise PressError("not-compared", "The model and its baseline have no output of the same size.", "")
    return pairs


def same_top_class(baseline: Array, candidate: Array) -> float:
    own = top_classes(candidate)
    return float(np.mean((own == top_classes(baseline.reshape(candidate.shape))) & (own != NO_CLASS)))


def similarity(baseline: Array, candidate: Array) -> float:
    """Cosine similarity; for whole numbers, which name things and have no direction, the share that is equal."""
    if baseline.size != candidate.size:
        return 0.0
    if baseline.dtype.kind != "f":
        return float(np.mean(baseline.ravel() == candidate.ravel())) if baseline.size else 1.0
    a, b = baseline.ravel().astype(np.float64), candidate.ravel().astype(np.float64)
    # Masks put infinities in sound outputs. A value that is finite in only one model is damage.
    finite = np.isfinite(a)
    if not np.array_equal(finite, np.isfinite(b)):
        return 0.0
    a, b = a[finite], b[finite]
    # Not np.dot: BLAS leaves threads spinning, which would disturb the timing that follows.
    lengths = float(np.sqrt(np.sum(a * a)) * np.sqrt(np.sum(b * b)))
    if lengths == 0:
        return float(np.array_equal(a, b))
    return float(np.clip(np.sum(a * b) / lengths, -1, 1))
