"""Turns rows of text into token feeds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.session import Feed
from ..channel import Json
from ..failure import PressError
from ..models.assets import Assets
from .signature import Signature

# Tokenizers that state no limit report an enormous one.
LONGEST_TEXT_TOKENS = 512

# Where in its text each token of a window starts and ends. It is -1 for a token that is no part of that text.
Spans = NDArray[np.int32]


def token_shape(signature: Signature) -> tuple[int, int | None]:
    """The batch size, and the length if it is fixed."""
    tokens = signature.find("input_ids")
    if tokens is None or len(tokens.shape) != 2:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError(
            "data-not-used", f"The data is text, and the model does not take text: its inputs are {names}.", ""
        )
    batch, length = tokens.shape
    return batch if isinstance(batch, int) else 1, length if isinstance(length, int) else None


def tokenise(rows: list[list[str]], signature: Signature, assets: Assets, longest: int | None = None) -> list[Feed]:
    """One feed a row, unpadded unless the model's shape is fixed. A fixed batch repeats the row."""
    options, random = _options(signature, assets, longest), np.random.default_rng(0)
    return [_feed(assets.tokenizer(*texts, truncation=True, **options), signature, random) for texts in rows]


def window_length(signature: Signature, assets: Assets, longest: int | None = None) -> int:
    return token_shape(signature)[1] or longest or min(assets.tokenizer.model_max_length, LONGEST_TEXT_TOKENS)


def windows(texts: list[str], signature: Signature, assets: Assets, length: int) -> tuple[list[Feed], list[Spans]]:
    """Cuts the last text into pieces that overlap by a third, each after the text before it, if there is one."""
    encoded = assets.tokenizer(
        *texts,
        truncation="only_second" if len(texts) > 1 else True,
        stride=length // 3,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        **_options(signature, assets, length),
    )
    random, feeds, spans = np.random.default_rng(0), [], []
    for at, offsets in enumerate(encoded["offset_mapping"]):
        feeds.append(_feed({name: values[at] for name, values in encoded.items()}, signature, random))
        is_own = np.array([text == len(texts) - 1 for text in encoded.sequence_ids(at)])
        spans.append(np.where(is_own[:, None], np.array(offsets, np.int32), -1))
    return feeds, spans


def _options(signature: Signature, assets: Assets, longest: int | None) -> Json:
    is_fixed = token_shape(signature)[1] is not None
    if is_fixed and assets.tokenizer.pad_token is None:
        assets.tokenizer.pad_token = assets.tokenizer.eos_token
    return {"max_length": window_length(signature, assets, longest), "padding": "max_length" if is_fixed else False}


def _feed(encoded: Mapping[str, Any], signature: Signature, random: np.random.Generator) -> Feed:
    batch, _ = token_shape(signature)
    return signature.complete({name: np.array([values] * batch) for name, values in encoded.items()}, random)
