"""What the tasks share whose predictions are compared by their cosine."""

from __future__ import annotations

import numpy as np

from ..backends.session import Feed
from ._score import Array, Score, sizes_differ

EMBEDDINGS = ("sentence_embedding", "text_embeds", "image_embeds")


def cosine() -> Score:
    """Of the least similar output. The first input settles which outputs are compared."""
    pairs: dict[str, str] = {}

    def least_similar(prediction: Feed, baseline: Feed) -> float:
        pairs.update(pairs or _match_outputs(baseline, prediction))
        return min(similarity(baseline[other], prediction[own]) for own, other in pairs.items())

    phrase = "output similarity {value} on {inputs}"
    return Score("agreement", "Cosine similarity", "baseline", least_similar, "mean", heading="Cosine", phrase=phrase)


def _match_outputs(baseline: Feed, candidate: Feed) -> dict[str, str]:
    """The baseline's name for each comparable output of the candidate: the same name, else the same place."""
    pairs = {name: name for name in candidate if name in baseline} or dict(zip(candidate, baseline, strict=False))
    pairs = {
        own: other
        for own, other in pairs.items()
        if candidate[own].dtype.kind in "fiub" and candidate[own].size == baseline[other].size > 0
    }
    if not pairs:
        raise sizes_differ()
    return pairs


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
