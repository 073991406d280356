"""Compares whole numbers, truth values and texts, which are the same or are not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np

from .evidence import FEWEST_OTHER_ANSWERS, Array, ComparedOutput, Evidence, problem, wrong_rows

# Rounding turns a few close decisions, and each counts in full.
UNSURE_ERROR = 0.04
MOST_ANSWERS = 100_000


class Answers:
    """How often the baseline gives each answer, and how often the model then gives it too."""

    def __init__(self) -> None:
        self._given: Counter[Hashable] = Counter()
        self._kept: Counter[Hashable] = Counter()
        self._inputs: Counter[Hashable] = Counter()
        self._count = 0

    def add(self, base: Array, is_kept: Array) -> None:
        self._count += base.size
        if len(self._given) < MOST_ANSWERS:
            given = _counts(base)
            self._given.update(given)
            self._inputs.update(given.keys())
            self._kept.update(_counts(base[is_kept]))

    @property
    def other_answers(self) -> int:
        """Than the most common one."""
        return self._count - max(self._given.values(), default=0)

    @property
    def variation(self) -> float:
        """The share of answers that the best constant would get wrong."""
        return self.other_answers / max(self._count, 1)

    def lost(self, describe: Callable[[Hashable], str]) -> Evidence:
        """A rare class can go altogether while nearly all answers stay the same."""
        for answer, inputs in self._inputs.most_common():
            given, kept = self._given[answer], self._kept[answer]
            # Under a half, by three standard errors.
            if kept / given < 0.5 - 1.5 / inputs**0.5:
                message = f"{describe(answer)} {given} times, and the model agrees on {kept or 'none'} of them"
                return Evidence(damage=[problem("class-lost", message)])
        return Evidence()


def _counts(values: Array) -> dict[Hashable, int]:
    found, counts = np.unique(values, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))


class Decisions:
    def __init__(self) -> None:
        self._answers, self._is_single = Answers(), True
        self._changed: list[float] = []

    def add(self, own: Array, base: Array) -> None:
        is_kept = own.ravel() == base.ravel()
        self._answers.add(base.ravel(), is_kept)
        self._changed.append(1 - float(is_kept.mean()))
        self._is_single &= len(base.ravel()) == 1

    def finish(self, name: str, rows: list[int]) -> ComparedOutput:
        errors = np.array(self._changed) / (self._answers.variation or 1)
        evidence = self._answers.lost(lambda answer: f"output `{name}`: the original gives {answer}")
        if not self._is_single:
            evidence += wrong_rows(f"output `{name}`", np.where(errors > 0.5, errors, 0), rows)
        evidence.worst_part = f"output `{name}`: {np.mean(self._changed):.1%} of its values have changed"
        return ComparedOutput(errors, evidence, self._answers.other_answers >= FEWEST_OTHER_ANSWERS, UNSURE_ERROR)
