"""Prepared inputs, as they pass from the process that makes them to those that measure."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..backends.session import Feed
from ..inputs.examples import Examples
from ..tasks import Task


@dataclass
class InputSet:
    task: Task
    # What quality is measured on.
    examples: Examples
    # What speed is measured on, where the user has chosen another batch size or shape.
    reshaped: list[Feed] = field(default_factory=list)

    @cached_property
    def timed(self) -> list[Feed]:
        return self.reshaped or self.examples.feeds


def save(sets: dict[str, InputSet], file: Path) -> None:
    """By the path of the model that takes them. Models with one tokenizer share one set."""
    file.write_bytes(pickle.dumps(sets))


def load(file: str | Path) -> dict[str, InputSet]:
    """Only ever reads what `save` wrote in the same job's private folder."""
    sets: dict[str, InputSet] = pickle.loads(Path(file).read_bytes())
    return sets
