"""An embedding of a text or a picture."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array, Evidence, hardly_varies
from ..comparing.outputs import Outputs, held_to_limits, paired_names
from ._comparison import Comparison, Prediction
from ._score import Score, sizes_differ
from ._task import Description, Fit, Task
from ._tensors import EMBEDDINGS, Tensors

TOKEN_VECTORS = ("last_hidden_state", "token_embeddings")


def fit(model: Description) -> Fit:
    if model.assets.recipe_task.startswith("feature-extraction"):
        return Fit.RECIPE
    names = {output.name for output in model.outputs}
    embeds = names & set(EMBEDDINGS) or (model.takes_tokens and names & set(TOKEN_VECTORS))
    return Fit.GRAPH if embeds and "logits" not in names else Fit.NO


def create(_model: Description) -> Task:
    return FeatureExtraction()


class FeatureExtraction(Task):
    def scores(self) -> list[Score]:
        phrase = "output similarity {value} on {inputs}"
        return [Score("agreement", "Cosine similarity", "baseline", _cosine, "mean", heading="Cosine", phrase=phrase)]

    def comparison(self) -> Comparison:
        return EmbeddingComparison()

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        """The cosine of one number is its sign."""
        outputs = sample(1)[0]
        are_vectors = outputs and all(it.dtype.kind == "f" and it.size > 1 for it in outputs.values())
        return self if are_vectors or outputs.keys() & {*EMBEDDINGS, *TOKEN_VECTORS} else Tensors()

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        if whole := {name: outputs[name] for name in EMBEDDINGS if name in outputs}:
            return whole
        tokens = feed.get("input_ids")
        vectors = next((outputs[name] for name in TOKEN_VECTORS if name in outputs), None)
        if tokens is None or vectors is None or vectors.shape[:-1] != tokens.shape:
            return outputs
        # The mean over a text's tokens, as sentence-transformers takes it.
        mask = feed.get("attention_mask", np.ones_like(tokens))[..., None]
        return {EMBEDDINGS[0]: (vectors.astype(np.float64) * mask).sum(axis=1) / np.maximum(mask.sum(axis=1), 1)}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return decoded


class EmbeddingComparison(Comparison):
    """What all embeddings have in common can give a constant one a high cosine."""

    def __init__(self) -> None:
        self._outputs = Outputs()
        self._names: set[str] = set()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        self._names |= own.outputs.keys()
        self._outputs.add(row, own.outputs, baseline.outputs)

    def finish(self, by_labels: bool) -> Evidence:
        outputs, evidence = self._outputs.finish(whole=self._names)
        evidence += held_to_limits(outputs.values(), only_gross=True)
        evidence.doubts = [] if by_labels else evidence.doubts
        evidence.doubts += [] if any(it.varies for it in outputs.values()) else [hardly_varies()]
        return evidence


def _cosine(prediction: Feed, baseline: Feed) -> float:
    """Of the least similar embedding."""
    pairs = [(prediction[own], baseline[other]) for own, other in paired_names(prediction, baseline).items()]
    if not (found := [similarity(other, own) for own, other in pairs if own.size == other.size]):
        raise sizes_differ()
    return min(found)


def similarity(baseline: Array, candidate: Array) -> float:
    a, b = baseline.ravel().astype(np.float64), candidate.ravel().astype(np.float64)
    finite = np.isfinite(a)
    if not finite.any() or not np.array_equal(finite, np.isfinite(b)):
        return 0.0
    a, b = a[finite], b[finite]
    # Not np.dot: BLAS leaves threads spinning, which would disturb the timing that follows.
    lengths = float(np.sqrt(np.sum(a * a)) * np.sqrt(np.sum(b * b)))
    if lengths == 0:
        return float(np.array_equal(a, b))
    return float(np.clip(np.sum(a * b) / lengths, -1, 1))
