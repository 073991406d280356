"""Turns rows of text into token feeds, and their labels into the model's class numbers."""

from __future__ import annotations

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..channel import Channel, Json
from ..failure import PressError
from ..input_set import InputSet
from ..sessions import Feed
from .signature import Signature

# Tokenizers that state no limit report an enormous one.
LONGEST_TEXT_TOKENS = 512
WHOLE_NUMBER = re.compile(r"\+?(\d+)(?:[.,]0*)?")


class Vocabulary:
    """The tokenizer and class names that belong to the recipe's model."""

    def __init__(self, recipe: Json, candidate: Json) -> None:
        model = recipe["input_model"]
        self._settings: Json = {**model, **(model.get("config") or {})}
        self._attributes: Json = candidate["olive"]["config"].get("model_attributes") or {}

    @cached_property
    def _place(self) -> str | None:
        name = self._settings.get("model_path")
        if isinstance(name, str):
            if self._settings["type"].lower() == "hfmodel":
                return name
            folder = Path(name) if Path(name).is_dir() else Path(name).absolute().parent
            # Hub repositories keep their ONNX files in a folder below the tokenizer.
            for place in (folder, folder.parent) if folder.name == "onnx" else (folder,):
                if (place / "tokenizer_config.json").exists() or (place / "tokenizer.json").exists():
                    return str(place)
        return self._attributes.get("_name_or_path") or None

    @cached_property
    def tokenizer(self) -> Any:
        if self._place is None:
            raise PressError(
                "data-not-used", "The model has no tokenizer.", "Put its tokenizer files beside the model file."
            )
        from transformers import AutoTokenizer

        loading = self._settings.get("load_kwargs") or {}
        return AutoTokenizer.from_pretrained(
            self._place, revision=loading.get("revision"), trust_remote_code=loading.get("trust_remote_code") is True
        )

    @cached_property
    def classes(self) -> dict[int, str]:
        names = self._attributes.get("id2label")
        if not names and self._place and (file := Path(self._place, "config.json")).exists():
            names = json.loads(file.read_text(encoding="utf-8")).get("id2label")
        return {int(number): str(name) for number, name in (names or {}).items()}


def from_rows(data: Json, signature: Signature, vocabulary: Vocabulary, channel: Channel) -> InputSet:
    rows = data["rows"]
    feeds = tokenise([row["texts"] for row in rows], signature, vocabulary)
    labels = None
    if rows[0]["label"] is not None:
        try:
            labels = class_numbers(rows, vocabulary.classes)
        except PressError as unknown:
            channel.note(unknown.code, f"Accuracy was not measured. {unknown.message}", unknown.hint)
    return InputSet("file", data["name"], feeds, signature.batch_size(feeds[0]), labels)


def tokenise(rows: list[list[str]], signature: Signature, vocabulary: Vocabulary) -> list[Feed]:
    """One feed a row, unpadded unless the model's shape is fixed. A fixed batch repeats the row."""
    tokens = signature.find("input_ids")
    if tokens is None or len(tokens.shape) != 2:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError("data-not-used", f"It is text, and the model takes no tokens: its inputs are {names}.", "")
    batch, length = tokens.shape
    tokenizer = vocabulary.tokenizer
    fixed = isinstance(length, int)
    if fixed and tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    random = np.random.default_rng(0)
    feeds = []
    for texts in rows:
        encoded = tokenizer(
            *texts,
            truncation=True,
            max_length=length if fixed else min(tokenizer.model_max_length, LONGEST_TEXT_TOKENS),
            padding="max_length" if fixed else False,
        )
        given = {
            name: np.array([values] * (batch if isinstance(batch, int) else 1)) for name, values in encoded.items()
        }
        feeds.append(signature.complete(given, random))
    return feeds


def class_numbers(rows: list[Json], classes: dict[int, str]) -> list[int]:
    """A label is one of the model's class names, in any case, or else a class number."""
    by_name = {name.casefold(): number for number, name in classes.items()}
    numbers = []
    for row in rows:
        label = row["label"].casefold()
        if label in by_name:
            numbers.append(by_name[label])
        elif (whole := WHOLE_NUMBER.fullmatch(label)) and (not classes or int(whole[1]) in classes):
            numbers.append(int(whole[1]))
        else:
            known = ", ".join(f"{number} ({name})" for number, name in list(classes.items())[:12])
            raise PressError(
                "unknown-label",
                f"The label “{row['label']}” on line {row['line']} is none of the model's classes.",
                f"Use these numbers or names: {known}." if known else "Use class numbers, counted from 0.",
            )
    return numbers
