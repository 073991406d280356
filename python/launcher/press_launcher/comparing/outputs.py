"""Compares every output of a model with its baseline's, each in the way that suits it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np

from ..backends.session import Feed
from . import numbers, sets
from .channel_sums import ChannelSums
from .decisions import Decisions
from .evidence import (
    DAMAGING_ERROR,
    GIVE_LABELS,
    GROSS_ERROR,
    LARGE_ERROR,
    Array,
    ComparedOutput,
    Evidence,
    problem,
)

# Of one output, held in case it has to be matched as a set.
MOST_HELD_VALUES = 1 << 21


def paired_names(own: Collection[str], baseline: Collection[str]) -> dict[str, str]:
    """The baseline's name for each output: the same name, or the same place if no name is shared."""
    return {name: name for name in own if name in baseline} or dict(zip(own, baseline, strict=False))


class Output:
    def __init__(self, first: Array) -> None:
        is_picture = first.dtype.kind in "iu" and first.itemsize <= 2 and len(np.unique(first)) > 64
        self._values = ChannelSums() if first.dtype.kind == "f" or is_picture else Decisions()
        self._rows: list[int] = []
        self._room = MOST_HELD_VALUES
        self.pairs: sets.Pairs = []
        self.other_sizes = 0

    def add(self, row: int, own: Array, base: Array) -> None:
        self._room -= own.size + base.size
        if self._room > 0:
            self.pairs.append((own, base))
        else:
            self.pairs.clear()
        if own.size != base.size:
            self.other_sizes += 1
        elif base.size and (base.dtype.kind != "f" or np.isfinite(base).any()):
            self._values.add(own, base)
            self._rows.append(row)

    def by_position(self, name: str, is_whole: bool) -> ComparedOutput | None:
        if not self._rows or self.other_sizes:
            return None
        if isinstance(self._values, Decisions):
            return self._values.finish(name, self._rows)
        return (numbers.as_whole if is_whole else numbers.by_part)(name, self._values, self._rows)


class Outputs:
    def __init__(self) -> None:
        self._outputs: dict[str, Output] = {}
        self._rows: list[int] = []
        self._missing: set[str] = set()

    def add(self, row: int, own: Feed, baseline: Feed) -> None:
        names = paired_names(own, baseline)
        self._missing |= baseline.keys() - names.values()
        self._rows.append(row)
        for name, other in names.items():
            if name not in self._outputs:
                self._outputs[name] = Output(baseline[other])
            self._outputs[name].add(row, own[name], baseline[other])

    def finish(self, whole: Collection[str] = ()) -> tuple[dict[str, ComparedOutput], Evidence]:
        """By name, with the doubts about those that could not be compared. Those in `whole` are not split in parts."""
        found = {name: output.by_position(name, name in whole) for name, output in self._outputs.items()}
        for lengths, group in self._sets(found, whole).items():
            if matched := sets.match(group, self._rows):
                found |= dict.fromkeys(group, matched)
                # The number of items is often an output too.
                found |= {name: matched for name in found if self._counts(name, lengths)}
        evidence = Evidence()
        for name in sorted(self._missing):
            evidence.doubts.append(problem("output-missing", f"the original's output `{name}` is missing", GIVE_LABELS))
        for name, output in self._outputs.items():
            if output.other_sizes and not found[name]:
                evidence += sets.unmatched(name, output.other_sizes)
        return {name: it for name, it in found.items() if it}, evidence

    def _sets(
        self, found: dict[str, ComparedOutput | None], whole: Collection[str]
    ) -> dict[tuple[int, ...], dict[str, sets.Pairs]]:
        """Outputs of the same lengths, of which one at least does not agree by position."""
        failed = {name for name, it in found.items() if not it or not it.passes}
        groups: dict[tuple[int, ...], dict[str, sets.Pairs]] = {}
        for name, output in self._outputs.items():
            if failed and name not in whole and len(output.pairs) == len(self._rows):
                items = sets.as_items(output.pairs)
                if items:
                    groups.setdefault(tuple(len(side) for pair in items for side in pair), {})[name] = items
        return {lengths: group for lengths, group in groups.items() if failed & group.keys()}

    def _counts(self, name: str, lengths: tuple[int, ...]) -> bool:
        pairs = self._outputs[name].pairs
        return tuple(side.item() if side.size == 1 else None for pair in pairs for side in pair) == lengths


def held_to_limits(outputs: Iterable[ComparedOutput], *, only_gross: bool = False) -> Evidence:
    """For outputs that no score with a limit stands for."""
    evidence = Evidence()
    for it in {id(it): it for it in outputs}.values():
        unsure, damaging = (LARGE_ERROR, GROSS_ERROR) if only_gross else (it.unsure_from, DAMAGING_ERROR)
        if it.error > damaging and not it.evidence.damage:
            evidence.damage.append(problem("wrong-values", it.evidence.worst_part))
        elif it.error > unsure:
            evidence += too_large_to_pass("wrong-values", it)
        evidence += it.evidence
    return evidence


def too_large_to_pass(code: str, output: ComparedOutput) -> Evidence:
    return Evidence(doubts=[problem(code, f"{output.evidence.worst_part}, which may matter", GIVE_LABELS)])
