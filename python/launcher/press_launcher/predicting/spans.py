"""Finds entities and answers in a text."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .calling import Answer, Array, Run
from .classes import softmax
from .texts import encode_windows, texts_of

WORD = re.compile(r"\w+|[^\w\s]")
ANSWER_TOKENS = 30


def word_spans(texts: list[str], are_words: bool) -> Array:
    """Where each word starts and ends, once the texts are joined by spaces."""
    if not are_words:
        return np.array([word.span() for word in WORD.finditer(" ".join(texts))], int).reshape(-1, 2)
    sizes = np.array([len(word) for word in texts])
    ends = np.cumsum(sizes + 1) - 1
    return np.stack([ends - sizes, ends], axis=1)


def first_pieces(words: Array, spans: list[Array]) -> tuple[Array, Array]:
    """For each word, the window that has the most text around it, or -1, and the place there of its first token."""
    chosen, places, best = np.full(len(words), -1), np.zeros(len(words), int), np.full(len(words), -1)
    for window, own in enumerate(spans):
        if not len(tokens := np.flatnonzero(own[:, 1] > own[:, 0])):
            continue
        first = np.minimum(np.searchsorted(own[tokens, 1], words[:, 0], side="right"), len(tokens) - 1)
        start, end = own[tokens[first]].T
        # A window may open in the middle of a word.
        is_there = (end > words[:, 0]) & (start < words[:, 1]) & ((start <= words[:, 0]) | (first > 0) | (window == 0))
        room = np.where(is_there, np.minimum(first, len(tokens) - 1 - first), -1)
        is_better = room > best
        chosen[is_better], places[is_better], best[is_better] = window, tokens[first[is_better]], room[is_better]
    return chosen, places


def entities_of(tags: list[str]) -> list[tuple[str, int, int]]:
    """Each one's type, and its first and last word."""
    found: list[tuple[str, int, int]] = []
    for at, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        if tag[0] in "IE" and before[0] in "BI" and tag[2:] == before[2:]:
            found[-1] = (*found[-1][:2], at)
        elif tag != "O":
            found.append((tag[2:], at, at))
    return found


def find_entities(given: Any, run: Run, tokenizer: Any, output: str, tags: dict[int, str]) -> Answer:
    """Takes a text, or a list of its words. A word has the tag of its first token."""
    texts = texts_of(given)
    text, words = " ".join(texts), word_spans(texts, len(texts) > 1)
    windows = encode_windows([text], tokenizer)
    scores = [softmax(run(feed)[output][0]) for feed, _ in windows]
    pieces = zip(*first_pieces(words, [spans for _, spans in windows]), strict=True)
    rows = [scores[window][place] if window >= 0 else None for window, place in pieces]
    own = ["O" if row is None else tags.get(int(row.argmax()), f"I-{row.argmax()}") for row in rows]
    entities = []
    for label, first, last in entities_of(own):
        start, end = int(words[first, 0]), int(words[last, 1])
        score = float(np.mean([row.max() for row in rows[first : last + 1] if row is not None]))
        entities.append({"label": label, "text": text[start:end], "start": start, "end": end, "score": score})
    return {"entities": entities}


def best_span(starts: Array, ends: Array, is_context: Array) -> tuple[float, int, int]:
    """Its score, and its first and last token."""
    starts, ends = np.where(is_context, starts, -np.inf), np.where(is_context, ends, -np.inf)
    following = np.pad(ends, (0, ANSWER_TOKENS - 1), constant_values=-np.inf)
    scores = starts[:, None] + np.lib.stride_tricks.sliding_window_view(following, ANSWER_TOKENS)
    first, more = divmod(int(scores.argmax()), ANSWER_TOKENS)
    return float(scores[first, more]), first, first + more


def find_answer(given: Any, run: Run, tokenizer: Any, outputs: list[str], may_abstain: bool) -> Answer:
    if len(texts := texts_of(given)) != 2:
        raise ValueError('Give a question with its context as one input, in a list: ["Who wrote it?", "Ada wrote it."]')
    question, context = texts
    # A long question would leave its context no room.
    own = encode_windows(["", question], tokenizer)[0][1]
    kept = own[own[:, 0] >= 0][: tokenizer.truncation["max_length"] // 6]
    nothing = {"answer": "", "start": 0, "end": 0, "score": None}
    answer, best, none = nothing, -np.inf, np.inf
    for feed, spans in encode_windows([question[: kept[:, 1].max(initial=0)], context], tokenizer):
        found = run(feed)
        starts, ends = (found[name][0].astype(np.float64) for name in outputs)
        score, first, last = best_span(starts, ends, spans[:, 0] >= 0)
        if score > best:
            best, start, end = score, int(spans[first, 0]), int(spans[last, 1])
            chance = float(softmax(starts)[first] * softmax(ends)[last])
            answer = {"answer": context[start:end].strip(), "start": start, "end": end, "score": chance}
        # A model says that there is no answer by pointing at the first token.
        none = min(none, starts[0] + ends[0])
    return nothing if may_abstain and none > best else answer
