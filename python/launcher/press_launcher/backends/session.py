"""What every backend offers, so that any model can be called on the same inputs as any other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Protocol, runtime_checkable

from ..messages import Model, Placement
from ..models.onnx_graph import Interface
from ..predicting.calling import Feed as Feed

# By default a runtime's idle threads spin for some 50 ms, and would take the cores from the next model. This is long
# enough to span the gaps within a call and between calls.
SPIN_SECONDS = 0.003


class Session(Protocol):
    threads: int

    def bind(self, feed: Feed) -> Callable[[], Any]:
        """The bare call on these inputs, with every conversion done beforehand so that none is timed."""

    def outputs(self, result: Any) -> Feed:
        """What such a call returned, by name."""


@runtime_checkable
class Generates(Protocol):
    """A session that can write a text."""

    def bind_generation(self, feed: Feed) -> Callable[[], Iterator[Any]]:
        """The call gives one token after the other."""


class Backend(Protocol):
    """A module of this package."""

    NAME: str
    # Its version is the one that a measurement reports.
    PACKAGE: str
    # What `load` imports, for a caller that must not count that memory.
    IMPORTS: list[str]

    def interface(self, model: Model) -> Interface | None:
        """Nothing, if the format does not declare it."""

    def load(self, model: Model, on: Placement, pinned: bool) -> Session:
        """`pinned` asks for each thread to have cores of its own."""
