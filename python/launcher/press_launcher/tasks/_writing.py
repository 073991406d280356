"""What the tasks share whose models write a text: a transcript, a translation or a summary."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from ..backends.greedy import SEQUENCES
from ..backends.session import Feed
from ..comparing.evidence import FEWEST_OTHER_ANSWERS, Array, Evidence, hardly_varies
from ..predicting.decoding import Decoding
from ..predicting.plan import Call, call
from ._comparison import Comparison, Prediction, unsure_of
from ._score import Statistics
from ._task import Description


def generates(model: Description) -> bool:
    """Whether it is a whole encoder with its decoder."""
    return [output.name for output in model.outputs] == [SEQUENCES]


def planned(how: Decoding) -> Call:
    """For a predictor."""
    usual = asdict(Decoding([], 0))
    own = {key: value for key, value in asdict(how).items() if value != usual[key] or key == "prompt"}
    return call(Decoding, **own)


def text_of(prediction: Feed) -> str:
    return str(prediction["text"])


class TextComparison(Comparison):
    def __init__(
        self, texts: str, measure: str, of_pair: Callable[[str, str], Statistics], total: Callable[[Array], float]
    ) -> None:
        """`total` gives the agreement from the statistics of all pairs of a text and the baseline's."""
        self._texts, self._measure, self._of_pair, self._total = texts, measure, of_pair, total
        self._rows: list[Statistics] = []
        self._different: set[str] = set()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        self._rows.append(self._of_pair(text_of(own.decoded), other := text_of(baseline.decoded)))
        if len(self._different) < FEWEST_OTHER_ANSWERS:
            self._different.add(other)

    def finish(self, by_labels: bool) -> Evidence:
        self.statistics = np.array(self._rows, np.float64)
        if len(self._different) < FEWEST_OTHER_ANSWERS:
            return Evidence(doubts=[hardly_varies()])
        return Evidence() if by_labels else unsure_of(self._texts, self._total(self.statistics), self._measure)
