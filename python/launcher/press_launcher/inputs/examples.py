"""Data, encoded for one model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..backends.session import Feed
from ..messages import InputsOrigin

# Of the examples that stay in files, so many are held in memory for a timing.
MOST_HELD = 24


@dataclass(frozen=True, eq=False)
class FromFile(Sequence[Feed]):
    """The feeds of a picture or a clip, which are made whenever they are needed."""

    file: str
    digest: bytes
    load: Callable[[str], list[Feed]]

    def __len__(self) -> int:
        return len(_loaded(self))

    def __getitem__(self, at: Any) -> Any:
        return _loaded(self)[at]


@lru_cache(maxsize=MOST_HELD)
def _loaded(feeds: FromFile) -> list[Feed]:
    """The models of a measurement take a few examples one after the other."""
    return feeds.load(feeds.file)


@dataclass
class Example:
    """What one prediction is made from."""

    # One for each call of the model. A long text takes several, and so does a query with its passages.
    feeds: Sequence[Feed]
    # What its task needs in order to decode the outputs, such as where each word lies.
    context: Any = None
    # It belongs to every part of the data, as the passages do among which each query searches.
    is_shared: bool = False

    def content(self) -> list[bytes]:
        """What tells it from another."""
        if isinstance(self.feeds, FromFile):
            return [self.feeds.digest]
        return [array.tobytes() for feed in self.feeds for array in feed.values()]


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
    # How the data was cut, where that bears on the scores.
    method: str = ""
    # For a round of a search, where each takes long.
    most_in_a_part: int | None = None
    # They hold every input that the model tells apart, so no more could show more.
    is_exhaustive: bool = False

    @property
    def feeds(self) -> list[Feed]:
        """Of examples that stay in files, those of an even sample."""
        return self.sample(MOST_HELD if isinstance(self.each[0].feeds, FromFile) else len(self.each))

    def sample(self, most: int) -> list[Feed]:
        count = min(most, len(self.each))
        return [feed for at in range(count) for feed in self.each[at * len(self.each) // count].feeds]


def one_call_each(feeds: Iterable[Feed]) -> list[Example]:
    return [Example([feed]) for feed in feeds]
