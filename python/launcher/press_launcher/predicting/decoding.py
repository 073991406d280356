"""Greedy decoding, the same for every runtime. The cache has the names that Optimum gives it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .calling import Array, Feed, Run

PAST, PRESENT = "past_key_values.", "present."
# A place in the prompt that the model fills in itself, as Whisper names the language that it hears.
CHOSEN = -1


@dataclass(frozen=True)
class Decoding:
    """Lengths count the prompt, as they do in Transformers."""

    prompt: list[int]
    longest: int
    shortest: int = 0
    choices: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    forced_end: int | None = None
    never: list[int] = field(default_factory=list)
    never_first: list[int] = field(default_factory=list)
    no_repeat_ngram: int = 0
    repetition_penalty: float = 1.0


# From all tokens so far to the scores of the next. It keeps its own cache.
Step = Callable[[list[int]], Array]
# With the score that won.
Token = tuple[int, float]
# From a model's inputs to the tokens that it writes.
Write = Callable[[Feed, Decoding], list[int]]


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
        scores[forbidden(tokens, how)] = -np.inf
        token = int(scores.argmax())
        score = float(scores[token])
        tokens.append(how.forced_end if how.forced_end is not None and len(tokens) == how.longest - 1 else token)
        yield tokens[-1], score
        if tokens[-1] in how.ends:
            return


def forbidden(tokens: list[int], how: Decoding) -> list[int]:
    found = how.never_first * (len(tokens) == len(how.prompt)) + how.ends * (len(tokens) < how.shortest)
    if (before := how.no_repeat_ngram - 1) >= 0:
        last = tokens[len(tokens) - before :]
        found += [tokens[at + before] for at in range(len(tokens) - before) if tokens[at : at + before] == last]
    return found


def cached_step(first: Run, later: Run | None, feed: Feed) -> Step:
    """For one text. `first` takes the prompt, and `later` each token after it. With none, there is no cache."""
    seen = 0

    def run(decoder: Run, tokens: list[int], start: int) -> Array:
        places = np.arange(start, len(tokens))
        feed.update(input_ids=np.array([tokens[start:]]), attention_mask=np.ones((1, len(tokens)), np.int64))
        feed.update(position_ids=places[None], cache_position=places, use_cache_branch=np.array([start > 0]))
        outputs = decoder(feed)
        for name, value in outputs.items():
            # What attends to the encoder is worked out once.
            if name.startswith(PRESENT) and not (start and ".encoder." in name):
                feed[PAST + name.removeprefix(PRESENT)] = value
        return np.asarray(outputs["logits"][0, -1])

    def step(tokens: list[int]) -> Array:
        nonlocal seen
        start, seen = seen, len(tokens)
        if not (start and later):
            return run(first, tokens, 0)
        # An exported decoder with a cache may have no mask for several new tokens.
        return [run(later, tokens[: at + 1], at) for at in range(start, seen)][-1]

    return step


def optimum_name(name: str) -> str:
    """ModelBuilder has names of its own for the input of Whisper's encoder, and for the cache."""
    if not (found := re.fullmatch(r"(past|present)_(key|value)_(self|cross)_(\d+)", name)):
        return "input_features" if name == "audio_features" else name
    when, part, kind, layer = found.groups()
    # Its encoder works out what the decoder attends to.
    start = PRESENT if (when, kind) == ("present", "self") else PAST
    return f"{start}{layer}.{'decoder' if kind == 'self' else 'encoder'}.{part}"


def empty_cache(shapes: Mapping[str, Sequence[Any]]) -> Feed:
    return {
        name: np.zeros([size if isinstance(size, int) else int(at == 0) for at, size in enumerate(shape)], np.float32)
        for name, shape in shapes.items()
        if name.startswith(PAST)
    }
