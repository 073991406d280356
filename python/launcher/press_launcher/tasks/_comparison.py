"""What a task looks for between a model and its baseline, beside its scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..backends.session import Feed
from ..comparing import decisions
from ..comparing.evidence import GIVE_LABELS, Array, ComparedOutput, Evidence, hardly_varies, problem
from ..comparing.non_finite import Counts
from ..comparing.outputs import Outputs, held_to_limits, too_large_to_pass
from ._score import Score


@dataclass
class Prediction:
    decoded: Feed
    # Those that are compared as they are.
    outputs: Feed
    non_finite: Counts
    is_decoded: bool


class Comparison:
    """Of one model with its baseline. This one finds nothing."""

    # For each input, the statistic of the score that has no `of_input`.
    statistics: Array | None = None

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        return None

    def finish(self, by_labels: bool) -> Evidence:
        """`by_labels` says that a score against labels, or the user's metric, judges the model."""
        return Evidence()


class OutputComparison(Comparison):
    """The worst part of the worst output gives the agreement."""

    def __init__(self, labelled: str | None = None) -> None:
        """`labelled` is the one output that the labels are for, if they are not for all."""
        self._outputs, self._labelled = Outputs(), labelled

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        self._outputs.add(row, own.outputs, baseline.outputs)

    def finish(self, by_labels: bool) -> Evidence:
        outputs, evidence = self._outputs.finish()
        if not outputs:
            return evidence
        worst = max(outputs.values(), key=lambda it: it.error)
        self.statistics, evidence.worst_part = worst.errors, worst.evidence.worst_part
        if not any(it.varies for it in outputs.values()):
            evidence.doubts.append(hardly_varies())
        if by_labels:
            others = {name: it for name, it in outputs.items() if self._labelled not in (None, name)}
            evidence += held_to_limits(others.values())
            evidence += gross_damage([it for name, it in outputs.items() if name not in others])
            return evidence
        for it in {id(it): it for it in outputs.values()}.values():
            evidence += it.evidence
            evidence += too_large_to_pass("large-error", it) if it.error > it.unsure_from else Evidence()
        return evidence


def gross_damage(outputs: list[ComparedOutput]) -> Evidence:
    """A score over many outputs can lose one of them and hardly move. Anything less is for that score to judge."""
    found = held_to_limits(outputs, only_gross=True)
    return Evidence(damage=[it for it in found.damage if it["code"] != "wrong-rows"])


def unsure_of(answers: str, agreement: float, measure: str = "an F1") -> Evidence:
    """With no labels, nothing tells whether answers that have changed were right."""
    if 1 - agreement <= decisions.UNSURE_ERROR:
        return Evidence()
    message = f"the {answers} agree with the original's only to {measure} of {agreement:.3f}, which may matter"
    return Evidence(doubts=[problem("large-error", message, GIVE_LABELS)])


def output_agreement() -> Score:
    """The R² of the worst part, with the baseline's values for labels."""
    phrase = "agreement {value} on {inputs}"
    return Score(
        "agreement", "Agreement", "baseline", None, "bootstrap", _share_kept, phrase=phrase, is_continuous=True
    )


def _share_kept(errors: Array) -> float:
    return max(1 - float(errors.mean()), 0)
