"""Turns texts into tokens."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .calling import Array, Feed


def texts_of(given: Any) -> list[str]:
    """One text, or several as a JSON list, such as ["A question?", "Its context."]."""
    if isinstance(given, str) and given.startswith("[") and given[1:].lstrip().startswith('"'):
        with suppress(ValueError):
            given = json.loads(given)
    texts = [given] if isinstance(given, str) else given
    if not (texts and isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        raise ValueError('The input must be a text, or a list of texts, as in ["A question?", "Its context."]')
    return texts


def load_tokenizer(file: Path, truncation: dict[str, Any], padding: dict[str, Any] | None = None) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.enable_truncation(**truncation)
    tokenizer.no_padding()
    if padding:
        tokenizer.enable_padding(**padding)
    return tokenizer


def feed_of(tokens: Any) -> Feed:
    rows = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    return {name: np.array([row], np.int64) for name, row in rows.items()}


def encode_text(given: Any, tokenizer: Any) -> Feed:
    if len(texts := texts_of(given)) > 2:
        raise ValueError("The model takes one text, or a pair.")
    return feed_of(tokenizer.encode(*texts))


def encode_windows(texts: list[str], tokenizer: Any) -> list[tuple[Feed, Array]]:
    """A long last text is cut into windows that overlap. Each comes with where its tokens lie in that text, or -1."""
    first, windows = tokenizer.encode(*texts), []
    for tokens in (first, *first.overflowing):
        is_own = np.array([number == len(texts) - 1 for number in tokens.sequence_ids], bool)
        windows.append((feed_of(tokens), np.where(is_own[:, None], np.reshape(tokens.offsets, (-1, 2)), -1)))
    return windows


def load_pretrained(kind: str, folder: Path, **settings: Any) -> Any:
    """A tokenizer or a processor. These need no PyTorch."""
    import transformers

    return getattr(transformers, kind).from_pretrained(folder, local_files_only=True, **settings)


def encode_with_transformers(given: Any, tokenizer: Any, max_length: int, padding: str | bool = False) -> Feed:
    if len(texts := texts_of(given)) > 2:
        raise ValueError("The model takes one text, or a pair.")
    return dict(tokenizer(*texts, truncation=True, max_length=max_length, padding=padding, return_tensors="np"))
