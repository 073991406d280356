"""Counts NaN and infinity in every output, so that no average hides them."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..backends.session import Feed
from .channel_sums import MASKED_BELOW
from .evidence import Evidence, listed, problem
from .outputs import paired_names

# For each output, its values that are NaN, infinite, or finite but so far below 0 that they are a mask.
Counts = dict[str, tuple[int, int, int]]


def count(outputs: Feed) -> Counts:
    counts = dict.fromkeys(outputs, (0, 0, 0))
    for name, values in outputs.items():
        # Two quick passes settle nearly every output.
        if values.dtype.kind == "f" and values.size and not MASKED_BELOW < float(values.min()) <= values.max() < np.inf:
            is_mask = np.isfinite(values) & (values <= np.float64(MASKED_BELOW))
            counts[name] = int(np.isnan(values).sum()), int(np.isinf(values).sum()), int(is_mask.sum())
    return counts


class NonFinite:
    """Those of one model. With a baseline, only those that are new."""

    def __init__(self) -> None:
        self._values: Counter[tuple[str, str]] = Counter()
        self._rows: dict[tuple[str, str], list[int]] = {}
        self.inputs = 0

    def add(self, row: int, own: Counts, baseline: Counts | None) -> None:
        self.inputs += 1
        names = paired_names(own, baseline) if baseline else {}
        for name, (nan, infinite, _) in own.items():
            had = baseline[names[name]] if baseline and name in names else (0, 0, 0)
            for kind, new in (("NaN", nan - had[0]), ("infinite", infinite - had[1] - had[2])):
                if new > 0:
                    self._values[name, kind] += new
                    self._rows.setdefault((name, kind), []).append(row)

    @property
    def rows_with_nan(self) -> set[int]:
        return {row for (_, kind), rows in self._rows.items() if kind == "NaN" for row in rows}

    def as_damage(self) -> Evidence:
        return Evidence(damage=[problem("not-finite", text) for text in self._texts("now ")])

    def as_notes(self, who: str) -> Evidence:
        notes = [problem("not-finite", f"{who} gives NaN or infinity: {text}.") for text in self._texts("")]
        return Evidence(notes=notes)

    def _texts(self, now: str) -> list[str]:
        texts = []
        for (name, kind), rows in list(self._rows.items())[:3]:
            values = "1 value is" if self._values[name, kind] == 1 else f"{self._values[name, kind]:,} values are"
            where = f"on {len(rows)} of {self.inputs} inputs ({listed('row', rows)})"
            texts.append(f"output `{name}`: {values} {now}{kind}, {where}")
        return texts
