"""Matches outputs whose length or order varies, as after box suppression, item by item."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .channel_sums import LARGEST
from .evidence import FEWEST_OTHER_ANSWERS, GIVE_LABELS, Array, ComparedOutput, Evidence, problem, wrong_rows

MOST_ITEMS, MOST_NUMBERS = 1000, 100
# In standard deviations of a column: how far two items that match may lie apart on average, and in any one column.
NEAR, NEAR_IN_EACH = 0.15, 0.5
# Of the items, the share that may match those of the next input, and how many inputs that is taken from.
MOST_CHANCE, CHANCE_INPUTS = 0.5, 20
# For each input, the model's and the baseline's.
Pairs = list[tuple[Array, Array]]


class Matched(NamedTuple):
    # How many items match, how many the baseline has, and how many the model has.
    counts: tuple[int, int, int]
    # From where to where, for those that have changed their place.
    moves: tuple[tuple[int, int], ...]
    # For each column, summed over the items that match.
    squared_errors: Array


def as_items(pairs: Pairs) -> Pairs | None:
    """With a row for each item. They lie along the axis whose length varies, or else the first that has several."""
    shapes = {array.shape for pair in pairs for array in pair}
    if len({len(shape) for shape in shapes}) != 1 or pairs[0][1].dtype.kind not in "fiub":
        return None
    lengths = [set(sizes) for sizes in zip(*shapes, strict=True)]
    varying = [at for at, sizes in enumerate(lengths) if len(sizes) > 1]
    axis = next(iter(varying or [at for at, sizes in enumerate(lengths) if sizes != {1}]), None)
    width = int(np.prod([max(sizes) for at, sizes in enumerate(lengths) if at != axis]))
    if axis is None or len(varying) > 1 or max(lengths[axis]) > MOST_ITEMS or not 0 < width <= MOST_NUMBERS:
        return None
    rows = [[np.moveaxis(array, axis, 0).reshape(array.shape[axis], width) for array in pair] for pair in pairs]
    return [(own, base) for own, base in rows]


def match(outputs: dict[str, Pairs], rows: list[int]) -> ComparedOutput | None:
    """The outputs hold the same items, as boxes, scores and classes do. Nothing, if position is the better guide."""
    sides = [[[pair[side] for pair in of_input] for of_input in zip(*outputs.values(), strict=True)] for side in (0, 1)]
    own, base = (
        [np.nan_to_num(np.hstack(it, dtype=np.float64), nan=0).clip(-LARGEST, LARGEST) for it in s] for s in sides
    )
    is_exact = np.concatenate([[pairs[0][1].dtype.kind != "f"] * pairs[0][1].shape[1] for pairs in outputs.values()])
    everything = np.vstack(base if any(map(len, base)) else [np.zeros((1, len(is_exact)))])
    # Classes are often written as floats beside their boxes.
    is_exact |= [(it == it.round()).all() and len(np.unique(it)) <= MOST_NUMBERS for it in everything.T]
    scale = np.where(is_exact, 1e-3, np.maximum(everything.std(0), 1e-3 * abs(everything.mean(0))))
    found = [_match_one(one / scale, other / scale) for one, other in zip(own, base, strict=True)]
    matched, wanted, given = np.array([it.counts for it in found]).T
    missed = wanted + given - 2 * matched

    # Items that lie densely match those of any other input too.
    pairs = pairwise(base[: CHANCE_INPUTS + 1])
    by_chance = np.array([(0, 0, 0), *(_match_one(one / scale, other / scale).counts for one, other in pairs)]).sum(0)
    chance = 2 * by_chance[0] / max(by_chance[1:].sum(), 1)

    is_single, is_fixed = len(is_exact) == 1, len({len(items) for items in own + base}) == 1
    if all(len(one) == len(other) for one, other in zip(own, base, strict=True)):
        orders = Counter(it.moves for it in found if it.moves)
        is_reordered = sum(map(len, orders.elements())) > missed.sum() / 2
        # The same exchange every time is damage, as when two classes are swapped.
        is_swapped = max(orders.values(), default=0) > max(orders.total() / 2, 2)
        are_indices = is_exact.all() and wanted.sum() == len(everything)
        # A plain number for each place, as a score for each token is, is known by its place alone.
        is_by_place = (
            not are_indices if is_single else len(outputs) == len(is_exact) and not is_exact.any() and is_fixed
        )
        if not is_reordered or chance > MOST_CHANCE or is_swapped or is_by_place:
            return None

    part = f"output{'s' * (len(outputs) > 1)} {', '.join(f'`{name}`' for name in outputs)}"
    evidence = wrong_rows(part, np.where(missed > np.maximum((wanted + given) / 2, 2), 1.0, 0), rows)
    evidence.worst_part = (
        f"{part}: {matched.sum()} of the original's {wanted.sum()} items are among the model's {given.sum()}"
    )
    if is_single or is_fixed or chance > MOST_CHANCE:
        message = f"{part}: the items come in another {'order' if is_fixed else 'number or order'}, which may matter"
        evidence.doubts.append(problem("order-differs", message, GIVE_LABELS))
    squares = np.array([it.squared_errors for it in found])
    errors = (missed + 2 * squares[:, squares.sum(0).argmax()]) / max((wanted + given).mean(), 1)
    varies = len({items.tobytes() for items in base}) > FEWEST_OTHER_ANSWERS
    return ComparedOutput(errors, evidence, varies, unsure_from=0.05)


def unmatched(name: str, count: int) -> Evidence:
    message = f"output `{name}` has another size than the original's on {count} inputs, and cannot be matched as a set"
    return Evidence(doubts=[problem("size-differs", message, GIVE_LABELS)])


def _match_one(own: Array, base: Array) -> Matched:
    """Equal items, such as padding, count once."""
    own_places, base_places = (np.unique(items, axis=0, return_index=True)[1] for items in (own, base))
    squares, largest = np.zeros((2, len(base_places), len(own_places)))
    for theirs, ours in zip(base[base_places].T, own[own_places].T, strict=True):
        apart = abs(theirs[:, None] - ours)
        squares, largest = squares + np.square(apart), np.maximum(largest, apart)
    is_near = (squares <= NEAR**2 * base.shape[1]) & (largest <= NEAR_IN_EACH)
    recalled = np.flatnonzero(is_near.any(1))
    sources, targets = base_places[recalled], own_places[[squares[at].argmin() for at in recalled]]
    has_stayed = (is_near & (base_places[:, None] == own_places)).any(1)[recalled]
    moves = sorted(zip(sources[~has_stayed].tolist(), targets[~has_stayed].tolist(), strict=True))
    counts = min(len(recalled), int(is_near.any(0).sum())), len(base_places), len(own_places)
    return Matched(counts, tuple(moves), np.square(base[sources] - own[targets]).sum(0))
