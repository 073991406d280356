"""Steps through an ONNX decoder with its cache of keys and values, under the names that Optimum gives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .session import Feed, Session

PAST, PRESENT = "past_key_values.", "present."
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


class CachedStep:
    """For one text. `first` takes the prompt, and `later` each token after it. They may be the same decoder."""

    def __init__(self, first: Decoder, later: Decoder, encoded: Feed, longest: int) -> None:
        self._first, self._later, self._seen, self._longest = first, later, 0, longest
        self._feed = encoded | {name: _empty(shape) for name, shape in first.shapes.items() if name.startswith(PAST)}
        self._has_cache = has_cache(later)

    def __call__(self, tokens: list[int]) -> NDArray[Any]:
        if not (self._seen and self._has_cache):
            return self._run(self._first, tokens, 0)
        # An exported decoder with a cache may have no mask for several new tokens.
        while self._seen < len(tokens) - 1:
            self._run(self._later, tokens[: self._seen + 1], self._seen)
        return self._run(self._later, tokens, self._seen)

    def _run(self, decoder: Decoder, tokens: list[int], start: int) -> NDArray[Any]:
        places = np.arange(start, len(tokens))
        self._feed |= {
            "input_ids": np.array([tokens[start:]]),
            "attention_mask": np.ones((1, len(tokens)), np.int64),
            "position_ids": places[None],
            "cache_position": places,
            "use_cache_branch": np.array([start > 0]),
        }
        if start and decoder.longest_cache is not None and decoder.longest_cache < self._longest - 2:
            self._build_for_longest(decoder, start)
        outputs = decoder.outputs(decoder.bind(self._feed)())
        for name, value in outputs.items():
            # What attends to the encoder is worked out once.
            if name.startswith(PRESENT) and not (start and ".encoder." in name):
                self._feed[PAST + name.removeprefix(PRESENT)] = value
        self._seen = len(tokens)
        return np.asarray(outputs["logits"][0, -1])

    def _build_for_longest(self, decoder: Decoder, start: int) -> None:
        """Or TensorRT would build another engine for each token."""
        decoder.longest_cache = length = self._longest - 2
        own = {name: array for name, array in self._feed.items() if name.startswith(PAST) and ".encoder." not in name}
        padded = {
            name: np.pad(it, [(0, 0)] * (it.ndim - 2) + [(0, length - start), (0, 0)]) for name, it in own.items()
        }
        decoder.bind(self._feed)
        decoder.bind(self._feed | padded | {"attention_mask": np.ones((1, length + 1), np.int64)})


def _empty(shape: Sequence[Any]) -> NDArray[Any]:
    return np.zeros([size if isinstance(size, int) else int(at == 0) for at, size in enumerate(shape)], np.float32)
