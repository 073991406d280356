"""Reads the labels of a data file, and turns them into a model's class numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..channel import Json
from ..failure import PressError

WHOLE_NUMBER = re.compile(r"\+?(\d+)(?:[.,]0*)?")
WORDNET_ID = re.compile(r"n\d{8}")


@dataclass(frozen=True)
class Label:
    # For several numbers, the place of the largest.
    text: str
    # 0 for the name of a folder.
    line: int
    # How many numbers an array holds for the row.
    width: int = 1

    def __str__(self) -> str:
        return f"The label “{self.text}” {f'on line {self.line}' if self.line else 'of a folder'}"


def labels_in(data: Json) -> list[Label] | None:
    if not data.get("label_array"):
        return [Label(row["label"], row["line"]) for row in data["rows"] if row["label"] is not None] or None
    with np.load(data["file"], allow_pickle=False) as arrays:
        rows = (array := arrays[data["label_array"]]).reshape(len(array), -1)
    values = rows[:, 0] if rows.shape[1] == 1 else rows.argmax(axis=1)
    texts = values.astype(int if values.dtype == bool else values.dtype).astype(str)
    return [Label(str(text), line, rows.shape[1]) for line, text in enumerate(texts, 1)]


def class_numbers(rows: list[Label], classes: dict[int, str]) -> list[int]:
    """A label is one of the model's class names or their synonyms, in any case, or else a class number."""
    by_name = _numbers_by_name(classes)
    given = sorted({row.text for row in rows})
    # ImageNet numbers its classes in the order of these ids, which only a full set can show.
    if len(given) == len(classes) and all(WORDNET_ID.fullmatch(label) for label in given):
        by_name = {label: {number} for number, label in enumerate(given)}
    numbers: list[int] = []
    for row in rows:
        label = _plain(row.text)
        if len(named := by_name.get(label, set())) == 1:
            numbers += named
        elif named:
            message = f"{row} names the classes {', '.join(map(str, sorted(named)))}."
            raise PressError("unknown-label", message, "Use the number of the one that you mean.")
        elif (whole := WHOLE_NUMBER.fullmatch(label)) and (not classes or int(whole[1]) in classes):
            numbers.append(int(whole[1]))
        else:
            known = ", ".join(f"{number} ({name})" for number, name in list(classes.items())[:12])
            raise PressError(
                "unknown-label",
                f"{row} is none of the model's classes.",
                f"Use these numbers or names: {known}." if known else "Use class numbers, counted from 0.",
            )
    return numbers


def _numbers_by_name(classes: dict[int, str]) -> dict[str, set[int]]:
    whole: dict[str, set[int]] = {}
    synonyms: dict[str, set[int]] = {}
    for number, name in classes.items():
        whole.setdefault(_plain(name), set()).add(number)
        for synonym in name.split(","):
            synonyms.setdefault(_plain(synonym), set()).add(number)
    return synonyms | whole


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
