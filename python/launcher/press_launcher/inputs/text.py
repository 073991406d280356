"""Turns rows of text into token feeds."""

from __future__ import annotations

import numpy as np

from ..channel import Channel, Json
from ..failure import PressError
from ..input_set import InputSet
from ..sessions import Feed
from .assets import Assets
from .labels import labels_of
from .signature import Signature

# Tokenizers that state no limit report an enormous one.
LONGEST_TEXT_TOKENS = 512
WINDOW_TOKENS = 128
MOST_WINDOWS = 256


def from_rows(data: Json, signature: Signature, assets: Assets, channel: Channel) -> InputSet:
    texts = [row["texts"] for row in data["rows"]]
    if assets.predicts_tokens:
        return InputSet("file", data["name"], _windows(texts, signature, assets, channel))
    feeds = tokenise(texts, signature, assets)
    return InputSet("file", data["name"], feeds, labels_of(data["rows"], assets.classes, channel))


def _windows(rows: list[list[str]], signature: Signature, assets: Assets, channel: Channel) -> list[Feed]:
    """The rows as one text, cut into equal pieces, so that each weighs the same in the perplexity."""
    batch, length = _token_shape(signature)
    ids = assets.tokenizer("\n".join(text for texts in rows for text in texts), verbose=False)["input_ids"]
    size = length or min(WINDOW_TOKENS, len(ids), assets.tokenizer.model_max_length)
    if not 2 <= size <= len(ids):
        raise PressError("data-not-used", f"It has {len(ids)} tokens, which is too few for this model.", "")
    starts = range(0, len(ids) - size + 1, size)
    if len(starts) > MOST_WINDOWS:
        channel.note("data-sampled", f"Only the first {MOST_WINDOWS * size:,} of its {len(ids):,} tokens were used.")
    random = np.random.default_rng(0)
    pieces = (np.array([ids[start : start + size]] * batch) for start in starts[:MOST_WINDOWS])
    return [signature.complete({"input_ids": piece}, random) for piece in pieces]


def _token_shape(signature: Signature) -> tuple[int, int | None]:
    """The batch size, and the length if it is fixed."""
    tokens = signature.find("input_ids")
    if tokens is None or len(tokens.shape) != 2:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError("data-not-used", f"It is text, and the model takes no tokens: its inputs are {names}.", "")
    batch, length = tokens.shape
    return batch if isinstance(batch, int) else 1, length if isinstance(length, int) else None


def tokenise(rows: list[list[str]], signature: Signature, assets: Assets) -> list[Feed]:
    """One feed a row, unpadded unless the model's shape is fixed. A fixed batch repeats the row."""
    batch, length = _token_shape(signature)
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
