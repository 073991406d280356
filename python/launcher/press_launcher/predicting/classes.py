"""Reads a classifier's scores."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from .calling import Answer, Array, Feed


def class_names(config: Path) -> dict[int, str]:
    return {int(number): name for number, name in json.loads(config.read_bytes())["id2label"].items()}


def softmax(logits: Array) -> Array:
    powers = np.exp(logits.astype(np.float64) - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def sigmoid(logits: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -logits.astype(np.float64))))


def ranked(scores: Array, names: dict[int, str], most: int = 5) -> Answer:
    best = np.argsort(-scores, kind="stable")[:most].tolist()
    classes = [{"label": names.get(at, str(at)), "score": float(scores[at])} for at in best]
    return {**classes[0], "classes": classes}


def best_class(outputs: Feed, output: str, names: dict[int, str], are_logits: bool = True) -> Answer:
    return ranked(softmax(outputs[output][0]) if are_logits else outputs[output][0], names)


def one_of_two(outputs: Feed, output: str, is_logit: bool) -> Answer:
    """The model's one score is that of class 1."""
    score = (sigmoid(outputs[output]) if is_logit else outputs[output]).ravel()[0]
    return ranked(np.array([1 - score, score]), {})


def named_class(outputs: dict[str, Any], output: str) -> Answer:
    """The model names the class itself. Its other output, if it has one, holds the score of each class."""
    answer: Answer = {"label": str(np.ravel(outputs[output])[0]), "score": None}
    for row in (value[0] for name, value in outputs.items() if name != output):
        answer["score"] = float(np.max(list(row.values()) if isinstance(row, dict) else row))
    return answer


def chosen_classes(outputs: Feed, output: str, names: dict[int, str], are_logits: bool) -> Answer:
    """Its `labels` are all that score more than a half."""
    row = np.atleast_2d(outputs[output])[0].ravel()
    scores = sigmoid(row) if are_logits else row
    answer = ranked(scores, names, max(5, int(np.sum(scores > 0.5))))
    return {**answer, "labels": [it["label"] for it in answer["classes"] if it["score"] > 0.5]}
