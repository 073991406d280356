"""The models of one measurement: all in memory, or one at a time where they do not fit together."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterable

from .. import backends
from ..backends import tensorrt
from ..backends.session import Generates, Session
from ..messages import ModelToMeasure, Placement
from .input_set import InputSet


class LoadedModels:
    def __init__(
        self, models: list[ModelToMeasure], inputs: dict[str, InputSet], on: Placement, together: bool, pinned: bool
    ) -> None:
        self.models = models
        self.inputs = [inputs[model["path"]] for model in models]
        self.together = together
        self.threads: dict[int, int] = {}
        # Those that have been loaded, and can generate.
        self.generating: set[int] = set()
        self.load_seconds: dict[int, float] = {}
        self.is_on_cpu: bool = on["target"]["device"] == "cpu"
        self._on, self._pinned = on, pinned
        self._loaded: dict[int, Session] = {}

    def __len__(self) -> int:
        return len(self.models)

    def session(self, at: int) -> Session:
        """The caller must not keep it, or the next one would be loaded beside it."""
        if at not in self._loaded:
            if not self.together:
                self._loaded.clear()
                gc.collect()
            tensorrt.expect(self.models[at], self._on, self.inputs[at].all_feeds)
            began = time.monotonic()
            self._loaded[at] = backends.load(self.models[at], self._on, self._pinned)
            self.load_seconds[at] = time.monotonic() - began
            self.threads[at] = self._loaded[at].threads
            self.generating |= {at} if isinstance(self._loaded[at], Generates) else set()
        return self._loaded[at]

    def load_again(self, order: Iterable[int]) -> None:
        self._loaded.clear()
        gc.collect()
        for at in order:
            self.session(at)
