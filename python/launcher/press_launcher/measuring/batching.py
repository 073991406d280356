"""Runs inputs of equal shape as batches, but only on a model that then gives what it gives for each alone.

Dynamic quantisation takes its range from the whole batch, and some kernels round otherwise for more rows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from ..backends.session import Feed

# Of the largest array of a batch, such as its tokens. A larger batch gains no more.
MOST_VALUES = 512
# The checks would cost fewer inputs more than they gain.
FEWEST_INPUTS = 48
FIRST_CHECKED, LATER_CHECKED = 4, 6
# Of the largest value of an output. Sums that are taken in another order differ by less.
TOLERANCE = 1e-5

RunEach = Callable[[list[Feed]], Iterable[Feed]]


class BatchesDifferError(Exception):
    """The model must be run on one input at a time."""


def run_in_batches(feeds: dict[int, Feed], run_each: RunEach) -> dict[int, Feed]:
    """The outputs of those that share a batch with another. `run_each` makes one call for each feed."""
    batches = _batches(feeds)
    if sum(map(len, batches)) < FEWEST_INPUTS:
        return {}

    def run(chosen: list[list[int]], checked: list[int]) -> dict[int, Feed]:
        stacked = [{name: np.concatenate([feeds[it][name] for it in own]) for name in feeds[own[0]]} for own in chosen]
        try:
            outputs = list(run_each(stacked + [feeds[it] for it in checked]))
        except Exception as error:
            raise BatchesDifferError from error
        found = {number: row for own, whole in zip(chosen, outputs, strict=False) for number, row in _rows(own, whole)}
        if not all(is_same(found[it], alone) for it, alone in zip(checked, outputs[len(chosen) :], strict=True)):
            raise BatchesDifferError
        return found

    first = max(batches, key=len)[:FIRST_CHECKED]
    run([first], first)
    places = {at * (len(batches) - 1) // (LATER_CHECKED - 1) for at in range(LATER_CHECKED)}
    return run(batches, [batches[at][-1] for at in places])


def _batches(feeds: dict[int, Feed]) -> list[list[int]]:
    """From the smallest inputs to the largest."""
    alike: dict[tuple[tuple[int, ...], ...], list[int]] = defaultdict(list)
    for number, feed in feeds.items():
        if feed and all(array.shape[:1] == (1,) for array in feed.values()):
            alike[tuple(array.shape for array in feed.values())].append(number)
    found: list[list[int]] = []
    for _, numbers in sorted(alike.items()):
        most = max(MOST_VALUES // max(1, *(array.size for array in feeds[numbers[0]].values())), 1)
        found += [numbers[at : at + most] for at in range(0, len(numbers), most)]
    return [own for own in found if len(own) > 1]


def _rows(numbers: list[int], outputs: Feed) -> list[tuple[int, Feed]]:
    for array in outputs.values():
        # One input's NaN can spread to the others.
        if array.shape[:1] != (len(numbers),) or (array.dtype.kind == "f" and not np.isfinite(array).all()):
            raise BatchesDifferError
    return [(it, {name: array[at : at + 1] for name, array in outputs.items()}) for at, it in enumerate(numbers)]


def is_same(batched: Feed, alone: Feed) -> bool:
    return batched.keys() == alone.keys() and all(
        np.allclose(own, alone[name], 0, TOLERANCE * float(np.abs(own).max(initial=0)))
        if own.dtype.kind == "f" and own.shape == alone[name].shape
        else np.array_equal(own, alone[name])
        for name, own in batched.items()
    )
