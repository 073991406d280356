"""Makes embeddings, and orders passages by their relevance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .calling import Answer, Array, Feed, Run
from .texts import texts_of


def pooled(tokens: Array, modes: Sequence[str]) -> Array:
    """From the vectors of a text's own tokens, without its padding."""
    tokens, places = tokens.astype(np.float64), np.arange(1, len(tokens) + 1)[:, None]
    ways = {
        "cls": lambda: tokens[0],
        "max": lambda: tokens.max(axis=0),
        "mean": lambda: tokens.mean(axis=0),
        "mean_sqrt_len_tokens": lambda: tokens.sum(axis=0) / np.sqrt(len(tokens)),
        "weightedmean": lambda: (tokens * places).sum(axis=0) / places.sum(),
        "lasttoken": lambda: tokens[-1],
    }
    return np.concatenate([ways[mode]() for mode in modes])


def normalised(vector: Array) -> Array:
    return np.asarray(vector / max(float(np.sqrt(np.sum(vector * vector))), 1e-12))


def dense_layer(file: Path, has_tanh: bool) -> Callable[[Array], Array]:
    from safetensors.numpy import load_file

    weights = load_file(file)

    def apply(vector: Array) -> Array:
        result = np.einsum("oi,i->o", weights["linear.weight"], vector) + weights.get("linear.bias", 0.0)
        return np.asarray(np.tanh(result) if has_tanh else result)

    return apply


def similarities(one: Array, others: Array, measure: str) -> Array:
    if measure in ("euclidean", "manhattan"):
        return np.asarray(-np.linalg.norm(others - one, 2 if measure == "euclidean" else 1, axis=1))
    products = np.einsum("nd,d->n", others, one)
    lengths = np.sqrt(np.einsum("nd,nd->n", others, others) * np.einsum("d,d->", one, one))
    return np.asarray(products if measure == "dot" else products / np.maximum(lengths, 1e-12))


def embed_texts(
    given: Any,
    run: Run,
    encode: Callable[[Any], Feed],
    output: str,
    pooling: Sequence[str],
    steps: Sequence[Callable[[Array], Array]] = (),
    prompt: str = "",
    prompt_tokens: int = 0,
    is_lower_case: bool = False,
    measure: str = "cosine",
) -> Answer:
    """Of one text, or of each in a list. With no `pooling`, the model gives the embedding itself."""
    vectors = []
    for text in texts_of(given):
        feed = encode([(prompt + text).lower() if is_lower_case else prompt + text])
        vector = run(feed)[output][0]
        if pooling:
            tokens = vector[feed["attention_mask"][0] != 0]
            vector = pooled(tokens[prompt_tokens:] if len(tokens) > prompt_tokens else tokens, pooling)
        for step in steps:
            vector = step(vector)
        vectors.append(vector)
    if len(vectors) == 1:
        return {"embedding": vectors[0].tolist()}
    similarity = float(similarities(vectors[0], np.array(vectors[1:2]), measure)[0])
    return {"similarity": similarity, "embeddings": [vector.tolist() for vector in vectors]}


def embedding(outputs: Feed, output: str) -> Answer:
    return {"embedding": outputs[output][0].ravel().tolist()}


def relevance(logits: Array) -> float:
    """One score, or by how much the second of two classes leads."""
    row = np.atleast_1d(logits)[0].astype(np.float64).ravel()
    return float(row[0] if len(row) == 1 else row[1] - row[0])


def rerank(given: Any, run: Run, encode: Callable[[Any], Feed], output: str) -> Answer:
    """Its `ranking` has the places of the passages, from 0, with the most relevant first."""
    query, *passages = texts_of(given)
    if not passages:
        raise ValueError('Give a query with its passages as one input, in a list: ["A query", "A passage", "Another"]')
    scores = [relevance(run(encode([query, passage]))[output]) for passage in passages]
    return {"scores": scores, "ranking": np.argsort(np.negative(scores), kind="stable").tolist()}
