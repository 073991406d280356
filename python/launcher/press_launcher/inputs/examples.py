"""Data, encoded for one model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..backends.session import Feed
from ..messages import InputsOrigin


@dataclass
class Example:
    """What one prediction is made from."""

    # One for each call of the model. A long text takes several, and so does a query with its passages.
    feeds: list[Feed]
    # What its task needs in order to decode the outputs, such as where each word lies.
    context: Any = None
    # It belongs to every part of the data, as the passages do among which each query searches.
    is_shared: bool = False


@dataclass
class Examples:
    origin: InputsOrigin
    name: str
    each: list[Example]
    # The row of the data that each was made from, unless they are its rows in order. A shared one has none.
    rows: list[int | None] | None = None
    # One for each example, in the task's own form.
    labels: list[Any] | None = None
    # The same as the file has them, for the user's metric.
    given_labels: list[Any] | None = None
    # The number in the data of each example, counted from 1, where they are only a part of it.
    numbers: list[int] | None = None

    @property
    def feeds(self) -> list[Feed]:
        return [feed for example in self.each for feed in example.feeds]


def one_call_each(feeds: Iterable[Feed]) -> list[Example]:
    return [Example([feed]) for feed in feeds]
