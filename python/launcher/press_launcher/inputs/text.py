"""Turns rows of text into token feeds."""

from __future__ import annotations

import numpy as np

from ..backends.session import Feed
from ..failure import PressError
from ..models.assets import Assets
from .signature import Signature

# Tokenizers that state no limit report an enormous one.
LONGEST_TEXT_TOKENS = 512


def token_shape(signature: Signature) -> tuple[int, int | None]:
    """The batch size, and the length if it is fixed."""
    tokens = signature.find("input_ids")
    if tokens is None or len(tokens.shape) != 2:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError("data-not-used", f"It is text, and the model takes no tokens: its inputs are {names}.", "")
    batch, length = tokens.shape
    return batch if isinstance(batch, int) else 1, length if isinstance(length, int) else None


def tokenise(rows: list[list[str]], signature: Signature, assets: Assets) -> list[Feed]:
    """One feed a row, unpadded unless the model's shape is fixed. A fixed batch repeats the row."""
    batch, length = token_shape(signature)
    tokenizer = assets.tokenizer
    if length and tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    random = np.random.default_rng(0)
    feeds = []
    for texts in rows:
        encoded = tokenizer(
            *texts,
            truncation=True,
            max_length=length or min(tokenizer.model_max_length, LONGEST_TEXT_TOKENS),
            padding="max_length" if length else False,
        )
        feeds.append(signature.complete({name: np.array([values] * batch) for name, values in encoded.items()}, random))
    return feeds
