"""What the backends share whose models write a text."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..models.generation import DECODING, decoding_in
from ..predicting.decoding import Decoding, Token
from .session import Feed

SEQUENCES = "sequences"
# For timing a language model: the tokens that it is given, and those that it must write.
PROMPT_TOKENS, NEW_TOKENS = 32, 48


def continuation_of(feed: Feed) -> Decoding:
    """The feed's own settings, or else those of a timing."""
    if DECODING in feed:
        return decoding_in(feed)
    prompt = feed["input_ids"][0, :PROMPT_TOKENS].tolist()
    return Decoding(prompt, len(prompt) + NEW_TOKENS)


def as_outputs(tokens: Iterable[Token]) -> Feed:
    """The scores show a model that gives NaN, from which a token would be chosen all the same."""
    found = np.array(list(tokens), np.float64).reshape(1, -1, 2)
    return {SEQUENCES: found[..., 0].astype(np.int64), "scores": found[..., 1].astype(np.float32)}
