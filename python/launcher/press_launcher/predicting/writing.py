"""Has a model write a text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .calling import Answer, Feed, Run
from .decoding import Decoding, Write
from .texts import texts_of


def rewrite(given: Any, write: Write, tokenizer: Any, max_length: int, how: Decoding, prefix: str = "") -> Answer:
    text = prefix + " ".join(texts_of(given)).removeprefix(prefix)
    feed = dict(tokenizer(text, truncation=True, max_length=max_length, return_tensors="np"))
    return {"text": tokenizer.decode(write(feed, how), skip_special_tokens=True)}


def transcribe(given: Any, write: Write, encode: Callable[[Any], list[Feed]], tokenizer: Any, how: Decoding) -> Answer:
    pieces = [tokenizer.decode(write(feed, how), skip_special_tokens=True) for feed in encode(given)]
    return {"text": " ".join(piece.strip() for piece in pieces)}


def transcribe_letters(given: Any, run: Run, encode: Callable[[Any], list[Feed]], tokenizer: Any) -> Answer:
    """The tokenizer needs the blanks, to tell a double letter from a long one."""
    pieces = [tokenizer.decode(run(feed)["logits"][0].argmax(axis=-1).tolist()) for feed in encode(given)]
    return {"text": " ".join(pieces)}


def continue_text(given: Any, write: Write, tokenizer: Any, how: Decoding, new_tokens: int) -> Answer:
    """A model that has a chat template answers the text, and any other goes on with it."""
    text, is_chat = " ".join(texts_of(given)), bool(tokenizer.chat_template)
    if is_chat:
        messages = [{"role": "user", "content": text}]
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    prompt = tokenizer(text, add_special_tokens=not is_chat)["input_ids"]
    if not 0 < len(prompt) < how.longest:
        raise ValueError(f"The prompt has {len(prompt)} tokens, and the model takes from 1 to {how.longest - 1}.")
    tokens = write({}, replace(how, prompt=prompt, longest=min(len(prompt) + new_tokens, how.longest)))
    return {"text": tokenizer.decode(tokens, skip_special_tokens=True)}
