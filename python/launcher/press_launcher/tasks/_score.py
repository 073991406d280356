"""How a score is worked out, and what the runner is told about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import PressError
from ..messages import DropUnit, ScoreFormat, ScoreMethod, ScoreSamples

RESAMPLES = 1000

Statistics = float | tuple[float, ...]


@dataclass(frozen=True)
class Score:
    """The fields that have no comment here are explained by `Score` in crates/records."""

    key: str
    label: str
    # What a prediction is set against. "data" needs the user's data and no label, as a perplexity does.
    against: Literal["label", "baseline", "data"]
    # From a prediction, and the label or the baseline's prediction. It raises a PressError where it cannot tell.
    # It gives None for an example that is not scored by itself.
    # With no function, the task's comparison gives the statistics.
    of_input: Callable[[Feed, Any], Statistics | None] | None
    method: ScoreMethod
    # For the bootstrap: the score of some inputs, from their statistics, which are one row each.
    total: Callable[[Array], float] | None = None
    # Raises a PressError where the baseline's own statistics show that this score could not tell a ruined model.
    check_baseline: Callable[[Array], None] | None = None
    higher_is_better: bool = True
    unit: DropUnit = "points"
    format: ScoreFormat = "decimal"
    heading: str = ""
    phrase: str = ""
    limit: float | None = None
    # It follows the outputs smoothly. Any other bootstrapped score is widened for wrong answers that no input showed.
    is_continuous: bool = False

    def samples(self, statistics: list[Statistics] | Array, is_baseline: bool) -> ScoreSamples:
        values = np.asarray(statistics, np.float64)
        with np.errstate(all="ignore"):
            if is_baseline and self.check_baseline:
                self.check_baseline(values)
            values = _bootstrap(self.total, values) if self.total else values
        if not values.size or not np.isfinite(values).all():
            raise PressError("not-measured", "The values do not vary, or some are not numbers.", "")
        return {
            "key": self.key,
            "label": self.label,
            "heading": self.heading or self.label,
            "phrase": self.phrase or f"{self.label} {{value}}",
            "higher_is_better": self.higher_is_better,
            "unit": self.unit,
            "format": self.format,
            "is_agreement": self.against == "baseline",
            "has_limit": True,
            "limit": self.limit,
            "evidence": {"worst_part": "", "damage": [], "doubts": []},
            "method": self.method,
            "values": values.tolist(),
            "floor": None,
            "inputs": len(statistics) if self.total and not self.is_continuous else None,
        }


def at_least(least: float, label: str, total: Callable[[Array], float]) -> Callable[[Array], None]:
    """A `check_baseline`: under this score, a ruined model would lose too little to tell."""

    def check(rows: Array) -> None:
        if not (value := total(rows)) >= least:
            message = f"The baseline hardly predicts these labels ({label} {value:.2f}), so they cannot judge a model."
            raise PressError("labels-not-used", message, "Check that the data is of the kind that the model knows.")

    return check


def sizes_differ() -> PressError:
    return PressError("not-compared", "The model and its baseline have no output of the same size.", "")


def _bootstrap(total: Callable[[Array], float], rows: Array) -> Array:
    """The score, and then its value on each resample.

    NumPy promises that RandomState never changes, so any two models are paired, whenever they were measured.
    """
    random, whole = np.random.RandomState(0), total(rows)
    values = np.array(
        [total(rows[random.randint(len(rows), size=len(rows), dtype=np.int64)]) for _ in range(RESAMPLES)]
    )
    # A resample of very few rows can repeat one of them throughout, and has no score.
    return np.array([whole, *np.where(np.isfinite(values), values, whole)])
