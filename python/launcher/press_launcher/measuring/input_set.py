"""Prepared inputs, as they pass from the process that makes them to those that measure."""

from __future__ import annotations

import math
import pickle
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

from ..backends.session import Feed
from ..inputs.examples import Examples
from ..tasks import Task
from .output_cache import bytes_of

LARGEST_INPUTS = 3
GOLDEN_RATIO = (1 + 5**0.5) / 2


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

    @cached_property
    def timing_order(self) -> list[int]:
        """Each input once. However soon a timing ends, it has had short and long ones in the data's proportions."""
        by_size = sorted(range(total := len(self.timed)), key=lambda at: bytes_of([self.timed[at]]))
        stride = next(it for it in count(round(total / GOLDEN_RATIO)) if math.gcd(it, total) == 1)
        return [by_size[(total // 2 + at * stride) % total] for at in range(total)]

    def all_feeds(self) -> list[Feed]:
        """Those that are timed, and those that are scored as far as they are in memory."""
        return [*self.timed, *(self.examples.feeds if self.reshaped else [])]


def save(sets: dict[str, InputSet], file: Path) -> None:
    """By the path of the model that takes them. Models with one tokenizer share one set."""
    file.write_bytes(pickle.dumps(sets))
    largest = {path: sorted(own.timed, key=lambda it: bytes_of([it]))[-LARGEST_INPUTS:] for path, own in sets.items()}
    file.with_suffix(".largest").write_bytes(pickle.dumps(largest))


def load_largest(file: str, model: str) -> list[Feed]:
    """They are kept apart, since loading a task imports its tokenizer, which takes seconds."""
    largest: list[Feed] = pickle.loads(Path(file).with_suffix(".largest").read_bytes())[model]
    return largest


def load(file: str | Path) -> dict[str, InputSet]:
    """Only ever reads what `save` wrote in the same job's private folder."""
    sets: dict[str, InputSet] = pickle.loads(Path(file).read_bytes())
    return sets
