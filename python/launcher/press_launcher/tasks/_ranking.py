"""nDCG@10, for the tasks whose models rank passages for a query."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import library
from ..inputs.labels import Label
from ._score import Score, at_least

DEPTH = 10
LEAST_NDCG = 0.05
# Each ranks many passages, so fewer are needed than of other inputs.
FEWEST_QUERIES = 20

# The relevance of passages to one query, by their places.
Grades = dict[int, int]


def ndcg_score(of_input: Callable[[Feed, Any], float | None]) -> Score:
    return Score("ndcg_at_10", "nDCG@10", "label", of_input, "mean", None, at_least(LEAST_NDCG, "nDCG@10", np.mean))


def read_grades(label: Label) -> Grades:
    return {int(place): grade for place, grade in json.loads(label.text).items()}


def ir_measures() -> Any:
    return library("ir_measures", "ir-measures")


def ndcg(places: Array, scores: Array, grades: Grades) -> float:
    """Of the passages at these places, ranked by their scores. One whose score is no number comes last."""
    scores = np.nan_to_num(scores.astype(np.float64), nan=-1e30, posinf=1e30, neginf=-1e30)
    best = np.argsort(-scores, kind="stable")[:DEPTH]
    # By rank, since the library holds scores in single precision.
    run = {"query": {str(places[at]): float(DEPTH - rank) for rank, at in enumerate(best)}}
    measure = ir_measures().nDCG @ DEPTH
    qrels = {"query": {str(place): grade for place, grade in grades.items()}}
    return float(ir_measures().calc_aggregate([measure], qrels, run)[measure])
