"""Steps through an ONNX decoder with its cache of keys and values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from ..predicting.decoding import PAST, Step, cached_step, empty_cache
from .session import Feed, Session

_FROM_TOKENS = {"input_ids", "attention_mask", "position_ids", "cache_position"}


class Decoder(Session, Protocol):
    # Of its inputs. A size that is no number is free.
    shapes: Mapping[str, Sequence[Any]]
    # The longest cache that it is ready for. Nothing, unless another length means another engine.
    longest_cache: int | None


def has_cache(decoder: Decoder) -> bool:
    return any(name.startswith(PAST) for name in decoder.shapes)


def is_language_model(decoder: Decoder) -> bool:
    """Whether it can write a text from tokens alone, one token at a time."""
    others = {name for name in decoder.shapes if not name.startswith(PAST) or ".encoder." in name}
    length = list(decoder.shapes.get("input_ids", [1]))[-1:]
    return has_cache(decoder) and others <= _FROM_TOKENS and not any(isinstance(size, int) for size in length)


def step_through(first: Decoder, later: Decoder, encoded: Feed, longest: int) -> Step:
    """For one text. `first` takes the prompt, and `later` each token after it. They may be the same decoder."""

    def run_later(feed: Feed) -> Feed:
        if later.longest_cache is not None and later.longest_cache < longest - 2:
            _build_for(longest - 2, later, feed)
        return later.outputs(later.bind(feed)())

    feed = empty_cache(first.shapes) | encoded
    return cached_step(lambda it: first.outputs(first.bind(it)()), run_later if has_cache(later) else None, feed)


def _build_for(length: int, decoder: Decoder, feed: Feed) -> None:
    """Or TensorRT would build another engine for each token."""
    decoder.longest_cache, more = length, length - int(feed["cache_position"][0])
    own = {name: array for name, array in feed.items() if name.startswith(PAST) and ".encoder." not in name}
    padded = {name: np.pad(it, [(0, 0)] * (it.ndim - 2) + [(0, more), (0, 0)]) for name, it in own.items()}
    decoder.bind(feed)
    decoder.bind(feed | padded | {"attention_mask": np.ones((1, length + 1), np.int64)})
