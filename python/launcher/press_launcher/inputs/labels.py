"""Reads the labels of a data file, and turns them into a model's class numbers."""

from __future__ import annotations

import importlib.util
import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..channel import Json
from ..failure import PressError

WHOLE_NUMBER = re.compile(r"\+?(\d+)(?:[.,]0*)?")
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
# A comma in such a number may part the thousands or the decimals.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
SEPARATORS = re.compile(r"[,;|]")
YES_OR_NO = {"-1": 0, "-1.0": 0, "false": 0, "true": 1, "no": 0, "yes": 1, "negative": 0, "positive": 1}
# A wider label is a picture or the like.
MOST_CLASSES = 30_000
IMAGENET_CLASSES = 1000
WORDNET_ID = re.compile(r"n\d{8}")


@dataclass(frozen=True)
class Label:
    # For several numbers, the place of the largest.
    text: str
    # 0 for the name of a folder.
    line: int
    # What an array holds for the row.
    array: NDArray[Any] | None = field(default=None, compare=False)

    @property
    def width(self) -> int:
        return 1 if self.array is None else self.array.size

    def __str__(self) -> str:
        return f"The label “{self.text}” {f'on line {self.line}' if self.line else 'of a folder'}"


def labels_in(data: Json) -> list[Label]:
    if not data.get("label_array"):
        return [Label(row["label"], row["line"]) for row in data["rows"] if row["label"] is not None]
    with np.load(data["file"], allow_pickle=False) as arrays:
        rows = (array := arrays[data["label_array"]]).reshape(len(array), -1)
    values = rows[:, 0] if rows.shape[1] == 1 else rows.argmax(axis=1)
    texts = values.astype(int if values.dtype == bool else values.dtype).astype(str)
    return [Label(str(text), at + 1, np.asarray(array[at])) for at, text in enumerate(texts)]


def kind_of(labels: list[Label]) -> Literal["none", "binary", "classes", "numbers", "several", "shares", "vectors"]:
    """What the labels could be, by their values alone. Whole numbers count as classes, and so do one-hot rows."""
    if not labels:
        return "none"
    if labels[0].width == 1:
        texts = {label.text.strip() for label in labels}
        if all(yes_or_no(text) is not None for text in texts) and len(set(map(yes_or_no, texts))) == len(texts):
            return "binary"
        are_whole = all(WHOLE_NUMBER.fullmatch(text) for text in texts)
        return "numbers" if not are_whole and all(map(NUMBER.fullmatch, texts)) else "classes"
    if labels[0].width > MOST_CLASSES:
        return "vectors"
    rows = vectors(labels)
    is_whole = bool(np.allclose(rows.sum(1), 1, atol=1e-3) and rows.min() >= 0)
    if np.isin(rows, (0, 1)).all():
        return "classes" if is_whole else "several"
    return "shares" if is_whole else "vectors"


def vectors(labels: list[Label]) -> NDArray[np.float64]:
    return np.array([label.array for label in labels], np.float64).reshape(len(labels), -1)


def plain_numbers(labels: list[Label]) -> list[float]:
    has_decimal_comma = any("," in it.text and not AMBIGUOUS.fullmatch(it.text) for it in labels)
    has_decimal_comma &= not any("." in it.text for it in labels)
    return [_number(label, has_decimal_comma) for label in labels]


def _number(label: Label, has_decimal_comma: bool) -> float:
    text = label.text.replace("\N{MINUS SIGN}", "-")
    try:
        number = float(text.replace(",", ".") if has_decimal_comma else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise PressError("unknown-label", f"{label} is not a plain number.", "Write it as in 1234.5.")
    return number


def yes_or_no(text: str) -> int | None:
    whole = WHOLE_NUMBER.fullmatch(text.strip())
    return int(whole[1]) if whole and int(whole[1]) < 2 else YES_OR_NO.get(_plain(text))


def several_classes(label: Label, classes: dict[int, str]) -> list[int]:
    """From a row of 0 and 1, or from a list of names or numbers as in `toxic, insult` or `[0, 3]`."""
    if label.array is not None and label.width > 1:
        return [int(number) for number in np.flatnonzero(label.array)]
    parts = [part for part in (it.strip(" \"'") for it in SEPARATORS.split(label.text.strip("[] "))) if part]
    if len(parts) == len(classes) > 2 and all(yes_or_no(part) is not None for part in parts):
        return [number for number, part in enumerate(parts) if yes_or_no(part)]
    return class_numbers([Label(part, label.line) for part in parts], classes)


def class_numbers(rows: list[Label], classes: dict[int, str]) -> list[int]:
    """A label is one of the model's class names or their synonyms, in any case, or else a class number."""
    by_name = _numbers_by_name(classes)
    given = sorted({row.text for row in rows})
    if all(WORDNET_ID.fullmatch(label) and label not in by_name for label in given):
        by_name = {label: {number} for number, label in enumerate(_wordnet_ids(given, len(classes)))}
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


def _wordnet_ids(given: list[str], classes: int) -> list[str]:
    """ImageNet numbers its classes in the order of their ids. Of a part of them, only timm's list tells the places."""
    if len(given) == classes:
        return given
    if classes != IMAGENET_CLASSES or not importlib.util.find_spec("timm"):
        return []
    from timm.data import ImageNetInfo

    return list(ImageNetInfo().label_names())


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
