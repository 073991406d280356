"""Weighs the error in each part of an output against how much that part varies from one input to the next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .channel_sums import FAR_OFF, Channels, ChannelSums
from .evidence import (
    DAMAGING_ERROR,
    FEWEST_OTHER_ANSWERS,
    GIVE_LABELS,
    GROSS_ERROR,
    LARGE_ERROR,
    Array,
    ComparedOutput,
    Evidence,
    listed,
    problem,
    wrong_rows,
)

# Of its mean. Single precision itself varies by a hundredth of this.
CONSTANT_WITHIN = 1e-5
# A channel that spans less than this, or than this share of its mean, is near-constant if the others vary far more.
# Only the size tells such a channel from a probability that stands beside coordinates.
LEAST_SPAN, LEAST_RELATIVE_SPAN = 0.1, 0.005
# Of the usual standard deviation among an output's channels. A channel that spans as much is on their scale.
SHARED_SCALE = 0.5


@dataclass
class Weighed:
    channels: Channels
    # For each input and channel.
    errors: Array
    varies: Array
    is_dead: Array
    # Near-constant channels whose little variation is lost.
    is_lost: Array

    @property
    def by_channel(self) -> Array:
        return np.asarray(self.errors.mean(0))

    @property
    def worst(self) -> Array:
        """The channels to name."""
        if self.is_dead.any():
            return self.is_dead
        return np.asarray(self.by_channel >= min(self.by_channel.max(), DAMAGING_ERROR))


def by_part(name: str, sums: ChannelSums, rows: list[int]) -> ComparedOutput:
    whole, axes = sums.finish()
    main, *others = map(_weigh, sorted(axes or [whole], key=_unlikeness, reverse=True))
    # The other axes hold places, of which some vary little in any sound model, as padding does.
    weighed = [main, *(it for it in others if it.by_channel.max() > GROSS_ERROR)]
    # Damage to a few channels shows along the other axes too, where it falls on many.
    named = max(weighed, key=lambda it: (it.is_dead.any(), min(it.by_channel.max(), 1), -it.worst.mean()))
    errors = max((it.errors[:, it.by_channel.argmax()] for it in weighed), key=np.mean)
    evidence = wrong_rows(f"output `{name}`", named.errors.mean(1), rows)
    if not evidence.damage and (channel := named.by_channel == named.by_channel.max()).sum() == 1:
        evidence = max(evidence, wrong_rows(_part(name, channel), named.errors[:, channel][:, 0], rows), key=_gravity)
    evidence.worst_part = _describe(name, named)
    if named.is_dead.any():
        evidence.damage.insert(0, problem("wrong-channels", evidence.worst_part))
    for it in weighed:
        evidence += _near_constant(name, it)
        evidence += _hidden_by_outliers(name, it.channels)
    for it in others:
        if it.by_channel.max() > LARGE_ERROR:
            evidence.doubts.append(problem("wrong-values", f"{_describe(name, it)}, which may matter", GIVE_LABELS))
    return ComparedOutput(errors, evidence, any(it.varies.any() for it in (main, *others)))


def as_whole(name: str, sums: ChannelSums, rows: list[int]) -> ComparedOutput:
    """For class scores and embeddings, whose channels are read together. One that is ruined still counts."""
    whole, axes = sums.finish()
    weighed = _weigh(whole)
    evidence = wrong_rows(f"output `{name}`", weighed.errors[:, 0], rows)
    evidence.worst_part = _describe(name, weighed)
    for it in map(_weigh, axes):
        usual = np.median(it.errors, axis=0)
        is_ruined = (usual > 0.25) & (usual > 25 * np.median(usual))
        if it.is_dead.any() or is_ruined.any():
            named = _describe(name, it) if it.is_dead.any() else f"{_part(name, is_ruined)}: far off on most inputs"
            evidence.damage.insert(0, problem("wrong-channels", named))
            break
    return ComparedOutput(weighed.errors[:, 0], evidence, bool(weighed.varies.any()))


def _unlikeness(channels: Channels) -> float:
    """Channels differ in level and in spread, more than places do."""
    return float(np.var(channels.sum / np.maximum(channels.count, 1)) + np.var(np.sqrt(channels.variance)))


def _gravity(evidence: Evidence) -> tuple[int, int]:
    return len(evidence.damage), len(evidence.doubts)


def _weigh(channels: Channels) -> Weighed:
    count = np.maximum(channels.count, 1)
    size, deviation, span = abs(channels.sum / count), np.sqrt(channels.variance), channels.high - channels.low
    varies = deviation > CONSTANT_WITHIN * size
    squares = np.array(channels.errors) * (len(channels.errors) / count)
    is_narrow = (span < LEAST_SPAN) | (span < LEAST_RELATIVE_SPAN * size)
    is_seldom = np.zeros_like(varies)
    if len(channels.values) > 1:
        changes = np.count_nonzero(np.diff(channels.values, axis=0), axis=0)
        is_seldom = changes < min(FEWEST_OTHER_ANSWERS * 2, len(channels.values) / 2)
    if not varies.any():
        return Weighed(channels, squares / (np.square(size).max() or 1), varies, varies, varies)

    usual = np.median(deviation[next(it for it in (varies & ~is_narrow, varies) if it.any())])
    is_shared = varies & (span >= SHARED_SCALE * usual)
    is_near_constant = ~varies | (~is_shared & (is_narrow | is_seldom))
    is_dead = ~is_near_constant & ~is_seldom & (channels.own_low == channels.own_high)
    scale = np.where(is_shared & ~is_dead, np.maximum(deviation, SHARED_SCALE * usual), deviation)
    scale[is_near_constant] = scale[~is_near_constant].min(initial=usual)
    is_lost = is_near_constant & varies & (squares.mean(0) > GROSS_ERROR * channels.variance)
    return Weighed(channels, np.minimum(squares / np.square(scale), FAR_OFF), varies & ~is_seldom, is_dead, is_lost)


def _part(name: str, channels: Array) -> str:
    return f"output `{name}`" + ("" if channels.all() else f", {listed('channel', np.flatnonzero(channels).tolist())}")


def _describe(name: str, it: Weighed) -> str:
    values, error = set(it.channels.own_low[it.worst].tolist()), np.sqrt(it.by_channel.max())
    if it.channels.own_high[it.worst].max() >= FAR_OFF:
        what = "some values are no longer finite"
    elif it.is_dead.any():
        what = f"every value is now {values.pop() + 0:.4g}" if len(values) == 1 else "the values no longer vary"
    elif it.varies.any():
        share = f"{error:.1%} of" if error < 2 else f"{error:.3g} times"
        what = f"the error is {'up to ' * bool(it.worst.sum() > 1)}{share} the original's standard deviation"
    else:
        what = f"the original is constant, and the error is {error:.1%} of it"
    return f"{_part(name, it.worst)}: {what}"


def _near_constant(name: str, it: Weighed) -> Evidence:
    if not it.is_lost.any():
        return Evidence()
    part = _part(name, it.is_lost)
    if it.is_lost.mean() >= 0.5:
        message = f"{part}: the original hardly varies there, and what variation it has is lost"
        return Evidence(doubts=[problem("near-constant", message, GIVE_LABELS)])
    message = f"The original hardly varies in {part}, so the error there was weighed against the other channels."
    return Evidence(notes=[problem("near-constant", message, "If such small changes matter, use --metric.")])


def _hidden_by_outliers(name: str, channels: Channels) -> Evidence:
    """A few very large values make up the variance, and would hide what has happened to all the rest."""
    if len(channels.values) < 2:
        return Evidence()
    usual_step = np.median(np.square(np.diff(channels.values, axis=0)), axis=0)
    usual_error = np.median(channels.errors, axis=0) * len(channels.errors) / np.maximum(channels.count, 1)
    is_hidden = (usual_step > LEAST_SPAN**2) & (channels.variance > 25 * usual_step) & (usual_error > usual_step / 4)
    message = "for most inputs the error is about as large as the difference between two inputs"
    return Evidence(damage=[problem("wrong-values", f"{_part(name, is_hidden)}: {message}")] if is_hidden.any() else [])
