"""Greedy decoding, the same for every backend."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.generation import CHOSEN, Decoding
from .session import Feed

# From all tokens so far to the scores of the next. It keeps its own cache.
Step = Callable[[list[int]], NDArray[Any]]
# With the score that won.
Token = tuple[int, float]

SEQUENCES = "sequences"
# For timing a language model: the tokens that it is given, and those that it must write.
PROMPT_TOKENS, NEW_TOKENS = 32, 48


def generate(step: Step, how: Decoding) -> Iterator[Token]:
    tokens: list[int] = []
    for token in how.prompt:
        tokens.append(how.choices[int(step(tokens)[how.choices].argmax())] if token == CHOSEN else token)
    never = np.array(how.never, int)
    while len(tokens) < how.longest:
        scores = step(tokens)
        if how.repetition_penalty != 1:
            seen = scores[tokens]
            scores[tokens] = np.where(seen < 0, seen * how.repetition_penalty, seen / how.repetition_penalty)
        scores[never] = -np.inf
        scores[_forbidden(tokens, how)] = -np.inf
        token = int(scores.argmax())
        score = float(scores[token])
        tokens.append(how.forced_end if how.forced_end is not None and len(tokens) == how.longest - 1 else token)
        yield tokens[-1], score
        if tokens[-1] in how.ends:
            return


def _forbidden(tokens: list[int], how: Decoding) -> list[int]:
    found = how.never_first * (len(tokens) == len(how.prompt)) + how.ends * (len(tokens) < how.shortest)
    if (before := how.no_repeat_ngram - 1) >= 0:
        last = tokens[len(tokens) - before :]
        found += [tokens[at + before] for at in range(len(tokens) - before) if tokens[at : at + before] == last]
    return found


def continuation_of(tokens: NDArray[Any]) -> Decoding:
    prompt = tokens[0, :PROMPT_TOKENS].tolist()
    return Decoding(prompt, len(prompt) + NEW_TOKENS)


def as_outputs(tokens: Iterable[Token]) -> Feed:
    """The scores show a model that gives NaN, from which a token would be chosen all the same."""
    found = np.array(list(tokens), np.float64).reshape(1, -1, 2)
    return {SEQUENCES: found[..., 0].astype(np.int64), "scores": found[..., 1].astype(np.float32)}
