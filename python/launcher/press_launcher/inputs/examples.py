"""Data, encoded for one model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..backends.session import Feed
from ..messages import InputsOrigin


@dataclass
class Examples:
    origin: InputsOrigin
    name: str
    feeds: list[Feed]
    # The row of the data that each feed was made from, where only some rows were used.
    rows: list[int] | None = None
    # One for each feed, in the task's own form.
    labels: list[Any] | None = None
    # The same as the file has them, for the user's metric.
    given_labels: list[Any] | None = None
    # The number in the data of each feed, counted from 1, where they are only a part of it.
    numbers: list[int] | None = None
