"""Turns the labels of a data file into a model's class numbers."""

from __future__ import annotations

import re

from ..channel import Channel, Json
from ..failure import PressError

WHOLE_NUMBER = re.compile(r"\+?(\d+)(?:[.,]0*)?")
WORDNET_ID = re.compile(r"n\d{8}")


def labels_of(rows: list[Json], classes: dict[int, str], channel: Channel) -> list[int] | None:
    if rows[0]["label"] is None:
        return None
    try:
        return class_numbers(rows, classes)
    except PressError as unknown:
        channel.note(unknown.code, f"Accuracy was not measured. {unknown.message}", unknown.hint)
        return None


def class_numbers(rows: list[Json], classes: dict[int, str]) -> list[int]:
    """A label is one of the model's class names or their synonyms, in any case, or else a class number."""
    by_name = _numbers_by_name(classes)
    given = sorted({row["label"] for row in rows})
    # ImageNet numbers its classes in the order of these ids, which only a full set can show.
    if len(given) == len(classes) and all(WORDNET_ID.fullmatch(label) for label in given):
        by_name = {label: {number} for number, label in enumerate(given)}
    numbers: list[int] = []
    for row in rows:
        label = _plain(row["label"])
        where = f"on line {row['line']}" if row["line"] else "of a folder"
        if len(named := by_name.get(label, set())) == 1:
            numbers += named
        elif named:
            message = f"The label “{row['label']}” {where} names the classes {', '.join(map(str, sorted(named)))}."
            raise PressError("unknown-label", message, "Use the number of the one that you mean.")
        elif (whole := WHOLE_NUMBER.fullmatch(label)) and (not classes or int(whole[1]) in classes):
            numbers.append(int(whole[1]))
        else:
            known = ", ".join(f"{number} ({name})" for number, name in list(classes.items())[:12])
            raise PressError(
                "unknown-label",
                f"The label “{row['label']}” {where} is none of the model's classes.",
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
