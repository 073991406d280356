"""What a comparison finds, beside its score."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..messages import Problem

Array = NDArray[Any]

# Errors are shares of the baseline's variance, so 1 is what a constant answer makes.
UNSURE_ERROR, DAMAGING_ERROR = 0.025, 0.1
# Where a score has its own limit, these guard only against what that score cannot see.
LARGE_ERROR, GROSS_ERROR = 0.2, 0.5
# With fewer inputs that get another answer than the usual one, a constant could pass for the original.
FEWEST_OTHER_ANSWERS = 10
MOST_LISTED = 6
GIVE_LABELS = "Measure with labels, or with a metric of your own (--metric)."


@dataclass
class Evidence:
    worst_part: str = ""
    # Each of these makes the model degraded, and each doubt keeps it from being called intact.
    damage: list[Problem] = field(default_factory=list)
    doubts: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    # An estimate of the main score's drop, in points, which needs no labels.
    expected_drop: float | None = None

    def __iadd__(self, other: Evidence) -> Evidence:
        self.damage += other.damage
        self.doubts += other.doubts
        self.notes += other.notes
        return self


@dataclass
class ComparedOutput:
    # Of its worst part, for each input.
    errors: Array
    evidence: Evidence
    # Whether the baseline's answers differ enough from one input to the next.
    varies: bool
    unsure_from: float = UNSURE_ERROR

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    @property
    def passes(self) -> bool:
        return self.error <= self.unsure_from and not self.evidence.damage and not self.evidence.doubts


def problem(code: str, message: str, hint: str = "") -> Problem:
    """The message of damage or of a doubt is a clause, which the verdict's sentence takes in."""
    return {"code": code, "message": message, "hint": hint}


def hardly_varies() -> Problem:
    hint = "Measure on real inputs that the original answers in different ways (--data)."
    return problem("hardly-varies", "the original's answers hardly vary over these inputs", hint)


def listed(noun: str, numbers: Iterable[int]) -> str:
    """As in "channels 1, 4 to 83"."""
    ordered = sorted(numbers)
    runs = [[number for _, number in run] for _, run in groupby(enumerate(ordered), lambda it: it[1] - it[0])]
    runs = [part for run in runs for part in ([run] if len(run) > 2 else [[number] for number in run])]
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_LISTED]]
    if more := sum(map(len, runs[MOST_LISTED:])):
        texts.append(f"{more} more")
    text = f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else texts[0]
    return f"{noun}{'s' * (len(ordered) > 1)} {text}"


def wrong_rows(part: str, errors: Array, rows: list[int]) -> Evidence:
    """Rounding falls on all inputs alike. A few inputs that are far off while the rest are close is something else."""
    wrong = np.flatnonzero((errors > 0.25) & (errors > 100 * np.median(errors)))
    if len(errors) != len(rows) or len(wrong) < max(2, len(rows) / 100):
        return Evidence()
    message = f"{part}: far off on {len(wrong)} of {len(rows)} inputs ({listed('row', (rows[at] for at in wrong))})"
    if len(wrong) >= len(rows) / 40:
        return Evidence(damage=[problem("wrong-rows", message)])
    return Evidence(doubts=[problem("wrong-rows", message, GIVE_LABELS)])
