"""Gets one model's outputs for scoring, by the quickest way that gives those of one call for each input."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..backends.session import Feed
from ..failure import PressError, brief, recognise
from .batching import BatchesDifferError, run_in_batches
from .loaded_models import LoadedModels
from .output_cache import OutputCache, bytes_of

# Of the inputs and outputs that are held at once.
MOST_BYTES = 64 << 20

Given = TypeVar("Given")
Found = TypeVar("Found")


class Inference:
    def __init__(self, models: LoadedModels, at: int, has_baseline: bool, cache: OutputCache) -> None:
        self._models, self._at, self._cache = models, at, cache
        self._examples = models.inputs[at].examples
        self._is_first = not has_baseline or at == 0
        self._may_batch = models.may_batch(at)
        self._largest_bytes = 0
        self._seconds = 0.0
        # How many examples it has answered, and whom to tell as that rises.
        self.done = 0
        self.on_progress: Callable[[], None] = lambda: None

    def run(self, number: int) -> list[Feed]:
        """The outputs of each of the example's calls, which are made now."""
        return self._run(number, list(self._examples.each[number].feeds))

    def outputs(self, numbers: Sequence[int], most_at_once: int) -> Iterator[list[Feed]]:
        """For each of the examples, in their order."""
        while numbers:
            fitting = MOST_BYTES // self._largest_bytes if self._largest_bytes else 1
            count = max(min(fitting, most_at_once), self._models.callers(self._at))
            yield from self._of_all(numbers[:count])
            numbers = numbers[count:]

    def save(self) -> None:
        self._cache.save(self._seconds)

    def _of_all(self, numbers: Sequence[int]) -> list[list[Feed]]:
        feeds = {number: list(self._examples.each[number].feeds) for number in numbers}
        done_after = self.done + len(numbers)
        keys = {number: self._cache.key(own) for number, own in feeds.items()}
        found = {number: calls for number, key in keys.items() if (calls := self._cache.get(key)) is not None}
        if wanted := {number: own for number, own in feeds.items() if number not in found}:
            self._load(next(iter(wanted)))
            began, found = time.monotonic(), found | self._in_batches(wanted)
            rest = [number for number in wanted if number not in found]
            found |= zip(rest, self._each(lambda it: self._run(it, wanted[it]), rest, lambda _: 1), strict=True)
            self._seconds += time.monotonic() - began
            for number in wanted:
                self._cache.add(keys[number], found[number])
        self.done = done_after
        self.on_progress()
        self._largest_bytes = max(self._largest_bytes, 1, *(bytes_of(feeds[it] + found[it]) for it in numbers))
        return [found[number] for number in numbers]

    def _in_batches(self, wanted: dict[int, list[Feed]]) -> dict[int, list[Feed]]:
        single = {number: own[0] for number, own in wanted.items() if len(own) == 1 and self._may_batch}
        try:
            found = run_in_batches(single, lambda feeds: self._each(self._call, feeds, _batch_size))
        except BatchesDifferError:
            self._may_batch, found = False, {}
        return {number: [outputs] for number, outputs in found.items()}

    def _each(
        self, work: Callable[[Given], Found], items: Iterable[Given], size: Callable[[Given], int]
    ) -> list[Found]:
        """`size` gives the number of examples in an item."""
        items, found, callers = list(items), [], self._models.callers(self._at)
        with ThreadPoolExecutor(callers) as pool:
            for item, result in zip(items, map(work, items) if callers == 1 else pool.map(work, items), strict=True):
                found.append(result)
                self.done += size(item)
                self.on_progress()
        return found

    def _call(self, feed: Feed) -> Feed:
        session = self._models.session(self._at)
        return session.outputs(session.bind(feed)())

    def _run(self, number: int, feeds: list[Feed]) -> list[Feed]:
        self._load(number)
        try:
            return [self._call(feed) for feed in feeds]
        except Exception as error:
            raise self._failure(number, error) from error

    def _load(self, number: int) -> None:
        try:
            self._models.session(self._at)
        except Exception as error:
            if self._is_first:
                # That is no fault of the input.
                raise
            raise self._failure(number, error) from error

    def _failure(self, number: int, error: Exception) -> PressError:
        name, origin = self._models.models[self._at]["name"], self._examples.origin
        row = self._examples.numbers[number] if self._examples.numbers else number + 1
        if not self._is_first:
            message = f"{name} fails on input {row}, which its baseline runs. {brief(error)}"
            hint = "Remove passes from the end of its recipe to find the one that breaks it."
            return PressError("output-does-not-run", message, hint)
        # With no model that runs an input, the fault may be the input's.
        if known := recognise(error, name):
            return known
        if origin == "file":
            message = f"{name} fails on input {row} of your data. {brief(error)}"
            return PressError("invalid-data", message, "Give it inputs of the types and shapes that it takes.")
        whose = "the inputs that were made up for it" if origin == "synthesised" else "the recipe's data"
        return PressError("needs-data", f"{name} fails on {whose}. {brief(error)}", "Give it real inputs (--data).")


def _batch_size(feed: Feed) -> int:
    return len(next(iter(feed.values())))
