"""Prepared inputs, as they pass from the process that makes them to those that measure."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from pathlib import Path

from .sessions import Feed


@dataclass
class InputSet:
    # "file", "recipe" or "synthesised"
    origin: str
    name: str
    # What quality is measured on.
    feeds: list[Feed]
    labels: list[int] | None = None
    # What speed is measured on, where the user has chosen another batch size or shape.
    reshaped: list[Feed] = field(default_factory=list)
    # The feeds are tokens for a model that predicts the next one.
    for_language: bool = False

    @property
    def timed(self) -> list[Feed]:
        return self.reshaped or self.feeds


def save(sets: dict[str, InputSet], file: Path) -> None:
    """By the path of the model that takes them. Models with one tokenizer share one set."""
    file.write_bytes(pickle.dumps(sets))


def load(file: str | Path) -> dict[str, InputSet]:
    """Only ever reads what `save` wrote in the same job's private folder."""
    sets: dict[str, InputSet] = pickle.loads(Path(file).read_bytes())
    return sets
