"""Prepared inputs, as they pass from the process that makes them to those that measure."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from pathlib import Path

from .channel import Json
from .sessions import Feed


@dataclass
class InputSet:
    # "file", "recipe" or "synthesised"
    origin: str
    name: str
    feeds: list[Feed]
    batch_size: int
    labels: list[int] | None = None

    def describe(self) -> Json:
        return {
            "origin": self.origin,
            "name": self.name,
            "count": len(self.feeds),
            "batch_size": self.batch_size,
        }

    def save(self, file: Path) -> None:
        file.write_bytes(pickle.dumps(self))

    @staticmethod
    def load(file: Path) -> InputSet:
        """Only ever reads what `save` wrote in the same job's private folder."""
        inputs: InputSet = pickle.loads(file.read_bytes())
        return inputs
