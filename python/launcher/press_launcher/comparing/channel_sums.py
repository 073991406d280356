"""Sums over an output's values, for each of its channels, in memory that does not grow with the data."""

from __future__ import annotations

import numpy as np

from .evidence import Array

MOST_CHANNELS = 1 << 18
# For each axis. Beyond it, several inputs share a row of errors.
MOST_HELD = 1 << 20
FEWEST_HELD_ROWS = 32
BATCH_VALUES = 1 << 18
# What models write where a value does not count, in single and in half precision.
MASKED_BELOW, HALF_MASKS = -1e9, (-1e4, -65504.0)
# The largest value that is told from others, and one that is no longer finite. Their squares can still be summed.
LARGEST, FAR_OFF = 1e90, 1e100


def is_masked(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray((values <= MASKED_BELOW) | (values == HALF_MASKS[0]) | (values == HALF_MASKS[1]))


class Channels:
    """The slices of an output along one axis."""

    def __init__(self, length: int) -> None:
        self.count, self.sum, self.squares = np.zeros((3, length))
        self.low, self.own_low = np.full((2, length), np.inf)
        self.high, self.own_high = np.full((2, length), -np.inf)
        self.variance = np.zeros(length)
        # The squared errors of each input.
        self.errors: list[Array] = []
        # The baseline's values, if it has one in each channel for each input.
        self.values: list[Array] = []
        self._room, self._added = max(MOST_HELD // length, FEWEST_HELD_ROWS), 0

    def add(self, own: Array, base: Array, counts: Array, errors: Array, axis: int) -> None:
        others = tuple(at for at in range(base.ndim) if at != axis)
        self.count += counts.sum(others)
        self.sum += base.sum(others)
        self.squares += np.square(base).sum(others)
        for values, low, high in ((base, self.low, self.high), (own, self.own_low, self.own_high)):
            np.minimum(low, values.min(others, where=counts, initial=np.inf), out=low)
            np.maximum(high, values.max(others, where=counts, initial=-np.inf), out=high)
        if base[0].size == len(self.count):
            self.values.extend(base.reshape(len(base), -1)[: self._room - len(self.values)])
        for row in errors.sum(others[1:]):
            if self._added < self._room:
                self.errors.append(row)
            else:
                self.errors[self._added % self._room] += row
            self._added += 1


class ChannelSums:
    """No graph says which axis holds the channels, so each one whose length is fixed is summed."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Array, Array]] = []
        self._axes: dict[int, Channels] = {}
        self._shape: tuple[int, ...] | None = None
        # The count and the sum at each position, while every input gives the same shape.
        self._positions: Array | None = None

    def add(self, own: Array, base: Array) -> None:
        if self._waiting and (self._waiting[0][1].shape != base.shape or len(self._waiting) * base.size > BATCH_VALUES):
            self._sum_waiting()
        self._waiting.append((own.reshape(base.shape), base))

    def finish(self) -> tuple[Channels, list[Channels]]:
        """The output as one channel, and its channels along each axis."""
        self._sum_waiting()
        for axis, it in self._axes.items():
            count, total = (it.count, it.sum) if self._positions is None else self._positions
            # A position's own mean says nothing of the input, as a box lies near its anchor in any picture.
            fixed = np.square(total) / np.maximum(count, 1)
            if self._positions is not None:
                fixed = fixed.sum(tuple(at for at in range(fixed.ndim) if at != axis - 1))
            it.variance = np.maximum(it.squares - fixed, 0) / np.maximum(it.count, 1)
        whole, *axes = self._axes.values()
        return whole, axes

    def _sum_waiting(self) -> None:
        # The first axis counts the inputs, and the second stands for the output as a whole.
        own, base = (np.array(side, np.float64)[:, None] for side in zip(*self._waiting, strict=True))
        self._waiting = []
        if self._shape is None:
            self._shape, self._positions = base.shape[1:], np.zeros((2, *base.shape[1:]))
            lengths = enumerate(base.shape[2:], 2)
            self._axes = {1: Channels(1)} | {at: Channels(size) for at, size in lengths if 1 < size <= MOST_CHANNELS}
        elif base.shape[1:] != self._shape:
            same = [1]
            if base.ndim == len(self._shape) + 1:
                same = [at for at, size in enumerate(self._shape, 1) if size == base.shape[at]]
            self._axes, self._positions = {at: it for at, it in self._axes.items() if at in same}, None
        counts = np.isfinite(base) & ~(is_masked(base) & is_masked(own))
        base = np.where(counts, base.clip(-LARGEST, LARGEST), 0)
        own = np.where(counts, np.where(np.isfinite(own), own.clip(-LARGEST, LARGEST), FAR_OFF), 0)
        if self._positions is not None:
            self._positions += counts.sum(0), base.sum(0)
        errors = np.square(own - base)
        for axis, channels in self._axes.items():
            channels.add(own, base, counts, errors, axis)
