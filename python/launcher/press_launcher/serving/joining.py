"""Joins requests into one call and parts its outputs again, as far as each then gets the answer that it gets alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..backends.session import Feed
from ..measuring.batching import is_same
from ..predicting.calling import Array, Run

CHECKED = 6


@dataclass(frozen=True)
class Joining:
    # Where texts of any length are joined: for each output, the axes that have a place for each token.
    token_axes: dict[str, list[int]] | None = None

    def groups(self, feeds: list[Feed]) -> list[list[int]]:
        """The places of those that can share a call."""
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for at, feed in enumerate(feeds):
            rows = {array.shape[:1] for array in feed.values()}
            if len(rows) != 1 or not all(array.ndim and len(array) for array in feed.values()):
                alike[at].append(at)
            elif self.token_axes is not None and _length(feed) and feed["attention_mask"].any(axis=1).all():
                alike["tokens"].append(at)
            else:
                alike[tuple(sorted((name, array.shape[1:]) for name, array in feed.items()))].append(at)
        return list(alike.values())

    def run(self, run: Run, feeds: list[Feed]) -> list[Feed]:
        if len(feeds) == 1:
            return [run(feeds[0])]
        lengths, counts = [_length(feed) for feed in feeds], [len(next(iter(feed.values()))) for feed in feeds]
        more = [max(lengths) - length for length in lengths]

        def padded(array: Array, by: int) -> Array:
            return np.pad(array, [(0, 0), (0, by)]) if by else array

        outputs = run({name: np.concatenate([*map(padded, (it[name] for it in feeds), more)]) for name in feeds[0]})
        if any(array.shape[:1] != (sum(counts),) for array in outputs.values()):
            raise ValueError("an output has no row for each input")
        parts = {name: np.split(array, np.cumsum(counts)[:-1]) for name, array in outputs.items()}
        return [
            {name: self._cut(name, own[at], lengths[at]) if more[at] else own[at] for name, own in parts.items()}
            for at in range(len(feeds))
        ]

    def _cut(self, name: str, array: Array, length: int) -> Array:
        axes = (self.token_axes or {})[name]
        return array[tuple(slice(length if axis in axes else None) for axis in range(array.ndim))]


def joining_for(run: Run, samples: list[Feed], is_exact: bool) -> Joining | None:
    """By trying it on the samples. Unless `is_exact`, the answers need only have the right shapes."""

    def holds(joining: Joining, feeds: list[Feed], alone: list[Feed]) -> bool:
        pairs = list(zip(joining.run(run, feeds), alone, strict=True))
        has_shapes = all(own[name].shape == array.shape for own, other in pairs for name, array in other.items())
        return len(feeds) > 1 and has_shapes and (not is_exact or all(is_same(*pair) for pair in pairs))

    def cut(feed: Feed, length: int) -> Feed:
        return {name: array[:, :length] for name, array in feed.items()}

    feeds = sorted(samples[:CHECKED], key=_length)
    shortest = _length(feeds[0])
    try:
        uneven = [cut(feeds[0], max(shortest // 2, 1)), *feeds[1:]] if shortest else []
        if uneven and "attention_mask" in feeds[0]:
            alone = list(map(run, uneven))
            sizes = {name: zip(array.shape, alone[-1][name].shape, strict=True) for name, array in alone[0].items()}
            axes = {name: [at for at, (short, long) in enumerate(own) if short != long] for name, own in sizes.items()}
            if holds(Joining(axes), uneven, alone):
                return Joining(axes)
    except Exception as error:
        print(f"Texts of different lengths cannot share a batch: {error}")
    try:
        even = [cut(feed, shortest) for feed in feeds] if shortest else feeds
        even = [even[at] for at in max(Joining().groups(even), key=len)]
        return Joining() if holds(Joining(), even, list(map(run, even))) else None
    except Exception as error:
        print(f"Requests cannot share a batch: {error}")
        return None


def _length(feed: Feed) -> int:
    """0, unless every input has a value for each token."""
    shapes = {array.shape for array in feed.values()}
    return shape[1] if len(shapes) == 1 and len(shape := shapes.pop()) == 2 else 0
