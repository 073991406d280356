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

# What stands for a language model's logits, which can take a hundred megabytes for each input.
TOKENS, LOSS = "next tokens", "loss"
# The loss of a token that a model gives no chance, or no number: a perplexity of 5e21, which JSON can still carry.
WORST_LOSS = 50.0
EMBEDDINGS = ("sentence_embedding", "text_embeds", "image_embeds")
TOKEN_VECTORS = ("last_hidden_state", "token_embeddings")

Array = NDArray[Any]


def essentials(outputs: Feed, feed: Feed, for_language: bool) -> Feed:
    """What the model's user would take from its outputs."""
    tokens = feed.get("input_ids")
    logits = outputs.get("logits", next(iter(outputs.values()), None))
    if for_language and tokens is not None and logits is not None and logits.shape[:-1] == tokens.shape:
        real = feed.get("attention_mask", np.ones_like(tokens))[:, -tokens.shape[1] :] != 0
        loss = token_losses(logits[:, :-1][real[:, 1:]], tokens[:, 1:][real[:, 1:]])
        return {TOKENS: top_classes(logits[real])} | ({LOSS: np.asarray(loss.mean())} if loss.size else {})
    if whole := {name: outputs[name] for name in EMBEDDINGS if name in outputs and "logits" not in outputs}:
        return whole
    vectors = next((outputs[name] for name in TOKEN_VECTORS if name in outputs), None)
    if tokens is None or vectors is None or vectors.shape[:-1] != tokens.shape or "logits" in outputs:
        return outputs
    # The mean over a text's tokens, as sentence-transformers takes it.
    mask = feed.get("attention_mask", np.ones_like(tokens))[..., None]
    return {EMBEDDINGS[0]: (vectors.astype(np.float64) * mask).sum(axis=1) / np.maximum(mask.sum(axis=1), 1)}


def token_losses(logits: Array, wanted: Array) -> Array:
    """The negative logarithm of the chance that each row of scores gives its wanted token."""
    with np.errstate(all="ignore"):
        shifted = logits.astype(np.float32) - logits.max(axis=-1, keepdims=True, initial=-np.inf)
        losses = np.log(np.exp(shifted).sum(axis=-1, dtype=np.float64)) - shifted[np.arange(len(wanted)), wanted]
    return np.asarray(np.where(np.isfinite(losses), np.minimum(losses, WORST_LOSS), WORST_LOSS))


def class_scores(outputs: Feed, known_classifier: bool) -> str | None:
    """The output that holds one score per class for each sample, if the model has one."""
    rows = [
        name for name, array in outputs.items() if array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind == "f"
    ]
    rows = [name for name in rows if name not in EMBEDDINGS]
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
        raise PressError("not-compared", "and its baseline have no output of the same size.", "")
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
