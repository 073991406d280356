"""What accuracy and the share of equal classes can miss in a classifier."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..comparing.decisions import Answers
from ..comparing.distance import Distance
from ..comparing.evidence import DAMAGING_ERROR, FEWEST_OTHER_ANSWERS, Evidence, hardly_varies, problem
from ..comparing.outputs import Outputs, held_to_limits
from ._comparison import Comparison, Prediction
from ._tensors import EMBEDDINGS, NAMES_SCORES

# In a prediction, the score of each class.
SCORES = "scores"


def class_scores(outputs: Feed) -> str | None:
    names = [name for name, it in outputs.items() if it.ndim == 2 and it.shape[1] > 1 and it.dtype.kind == "f"]
    names = [name for name in names if name not in EMBEDDINGS]
    return next(filter(NAMES_SCORES.search, names), next(iter(names), None))


class ClassComparison(Comparison):
    def __init__(self, names: dict[int, str], label_output: str | None, is_anything: bool) -> None:
        self._names, self._label_output, self._is_anything = names, label_output, is_anything
        self._all, self._right, self._outputs = Answers(), Answers(), Outputs()
        self._labels: Counter[int] = Counter()
        self._scores: str | None = None
        self._right_count = self._changed = 0
        self._distance = Distance()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        if not len(base := baseline.decoded["classes"][:1]):
            return
        is_kept = np.isin(base, own.decoded["classes"][:1])
        self._all.add(base, is_kept)
        self._changed += not is_kept[0]
        self._labels[label] += 1
        self._distance.add(own.decoded.get(SCORES), baseline.decoded.get(SCORES))
        if base[0] == label:
            self._right.add(base, is_kept)
            self._right_count += 1
        self._scores = self._scores or class_scores(own.outputs)
        self._outputs.add(row, own.outputs, baseline.outputs)

    def finish(self, by_labels: bool) -> Evidence:
        count, expected_drop = self._labels.total(), self._distance.expected_drop(self._changed, by_labels)
        # Labels cannot show a loss where the most common of them would score as well as the original.
        is_useless = (
            by_labels and None not in self._labels and self._right_count <= max(self._labels.values(), default=0)
        )
        by_labels &= not is_useless
        has_labels = by_labels and None not in self._labels
        evidence = (self._right if has_labels else self._all).lost(lambda it: self._gives(it, has_labels))
        evidence.expected_drop = expected_drop
        if is_useless and self._changed > DAMAGING_ERROR * count:
            message = f"the class changes on {self._changed} of {count} inputs, and the labels cannot judge that"
            hint = "The original predicts them no better than their most common class. Check how they are numbered."
            evidence.damage.append(problem("labels-cannot-tell", message, hint))
        if self._all.other_answers < FEWEST_OTHER_ANSWERS:
            evidence.doubts.append(hardly_varies())

        outputs, doubts = self._outputs.finish(whole=[self._scores or ""])
        evidence += doubts
        outputs.pop(self._label_output or "", None)
        scores = outputs.pop(self._scores or next(iter(outputs), "") * (len(outputs) == 1), None)
        evidence += held_to_limits(outputs.values())
        # Beside a label of its own, the probabilities are not what the labels judge.
        if scores and (not by_labels or self._label_output) and (scores.varies and not evidence.doubts):
            if not self._is_anything or self._label_output:
                # A trained classifier is far off on the few inputs that rounding turns.
                damage = [it for it in scores.evidence.damage if it["code"] != "wrong-rows"]
                scores.evidence = Evidence(scores.evidence.worst_part, damage)
            evidence += held_to_limits([scores], only_gross=True)
        return evidence

    def _gives(self, number: Hashable, is_right: bool) -> str:
        name = self._names.get(number) if isinstance(number, int) and len(self._names) > 1 else None
        return f"the original {'rightly ' * is_right}gives class {f'`{name}`' if name else number}"
