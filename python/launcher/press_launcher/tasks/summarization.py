"""Sums up a text."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..failure import library
from ._rewriting import Rewriting, Texts, rewrites, sacrebleu_score, settings_by_task, wants_summaries
from ._score import Score, at_least
from ._task import Description, Fit, Task
from ._writing import text_of

# Each with the least that a baseline must reach.
ROUGE = {"L": 0.1, "1": 0.1, "2": 0.02}
LEAST_CHRF = 0.1


def fit(model: Description) -> Fit:
    return Fit.DATA if rewrites(model) and wants_summaries(model) else Fit.NO


def create(_model: Description) -> Task:
    return Summarization("summaries")


class Summarization(Rewriting):
    def scores(self) -> list[Score]:
        """ROUGE knows only the Latin alphabet, and chrF any."""
        return [*map(_rouge_score, ROUGE), sacrebleu_score("chrf", "chrF", LEAST_CHRF), self.agreement()]

    def arrange(self, sources: list[str], targets: list[str], model: Description) -> Texts:
        return Texts(sources, targets, settings_by_task(model).get("summarization", {}))


def _rouge_score(kind: str) -> Score:
    label, check = f"ROUGE-{kind}", at_least(ROUGE[kind], f"ROUGE-{kind}", np.mean)
    return Score(
        f"rouge_{kind.lower()}",
        label,
        "label",
        lambda own, right: _rouge(text_of(own), right)[kind],
        "mean",
        None,
        check,
    )


@lru_cache(maxsize=1)
def _rouge(text: str, right: str) -> dict[str, float]:
    score = library("torchmetrics.functional.text", "torchmetrics").rouge_score
    found = score(text, right, rouge_keys=tuple(f"rouge{kind}" for kind in ROUGE))
    return {kind: round(float(found[f"rouge{kind}_fmeasure"]), 6) for kind in ROUGE}
