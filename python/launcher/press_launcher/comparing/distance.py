"""How far a classifier's probabilities lie from its baseline's, and what that lets one expect of its answers.

Few inputs change their class, so a count of them says little. Every input adds to the distance.
"""

from __future__ import annotations

import numpy as np

from .evidence import Array

# Where a model's probabilities hold and its scores move a little, it loses 1.5 times the rise in its Brier score.
LOSS_A_SQUARED_DISTANCE = 1.5


class Distance:
    def __init__(self) -> None:
        self._count = 0
        self._expected_changed = self._expected_lost = 0.0

    def add(self, own: Array | None, baseline: Array | None) -> None:
        """The score of each class, for one input."""
        self._count += 1
        if own is None or baseline is None or own.shape != baseline.shape:
            self._expected_changed = np.nan
            return
        are_probabilities = baseline.min() >= 0 and abs(baseline.sum(dtype=np.float64) - 1) < 1e-3
        with np.errstate(all="ignore"):
            apart = own.astype(np.float64) - baseline if are_probabilities else _softmax(own) - _softmax(baseline)
            # The total variation distance.
            self._expected_changed += (moved := float(np.abs(apart).sum()) / 2)
            self._expected_lost += min(LOSS_A_SQUARED_DISTANCE * float(np.square(apart).sum()) / 2, moved)

    def expected_drop(self, changed: int, of_accuracy: bool) -> float | None:
        """In points of accuracy, or else of agreement. Nothing, if more answers changed than it allows for."""
        expected = self._expected_changed
        if not self._count or not np.isfinite(expected) or changed > expected + 3 * expected**0.5 + 1:
            return None
        return 100 * (self._expected_lost if of_accuracy else expected) / self._count


def _softmax(scores: Array) -> Array:
    powers = np.exp(scores.astype(np.float64) - scores.max())
    return np.asarray(powers / powers.sum())
