"""An embedding of a text or a picture."""

from __future__ import annotations

import numpy as np

from ..backends.session import Feed
from ._score import Score
from ._task import Description, Fit, Task
from ._vectors import EMBEDDINGS, cosine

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
        return [cosine()]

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
