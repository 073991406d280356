"""The models of one measurement: all in memory, or one at a time where they do not fit together."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterable

from .. import backends
from ..backends import tensorrt
from ..backends.providers import CPU
from ..backends.session import Generates, Session
from ..environment.gpu_libraries import CUDA
from ..messages import ModelToMeasure, Placement
from .input_set import InputSet

# Each holds the activations of a call.
MOST_CALLERS = 4
# Under these, loading a model a second time takes longer than several callers save.
FEWEST_INPUTS, LEAST_BYTES = 32, 5 << 20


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
        self._callers: dict[int, int] = {}
        self._loaded: dict[int, Session] = {}

    def __len__(self) -> int:
        return len(self.models)

    def session(self, at: int) -> Session:
        """The caller must not keep it, or the next one would be loaded beside it."""
        if at not in self._loaded:
            if not self.together:
                self._loaded.clear()
                gc.collect()
            on, callers = self._on.copy(), self.callers(at)
            if callers > 1:
                on["threads"], on["threads_chosen"] = on["threads"] - callers + 1, True
            tensorrt.expect(self.models[at], on, self.inputs[at].all_feeds)
            began = time.monotonic()
            self._loaded[at] = backends.load(self.models[at], on, self._pinned and callers == 1)
            self.load_seconds[at] = time.monotonic() - began
            self.threads[at] = self._loaded[at].threads
            self.generating |= {at} if isinstance(self._loaded[at], Generates) else set()
        return self._loaded[at]

    def load_again(self, order: Iterable[int]) -> None:
        self._loaded.clear()
        gc.collect()
        for at in order:
            self.session(at)

    @property
    def spins(self) -> bool:
        return self._on["spins"]

    def stop_spinning(self) -> None:
        self._on = {**self._on, "spins": False}
        self._loaded.clear()

    def callers(self, at: int) -> int:
        """How many threads may call it at once."""
        return self._callers.get(at, 1)

    def may_batch(self, at: int) -> bool:
        """Other providers compile the model for each new shape."""
        return self.models[at]["format"] == "onnx" and self._on["target"]["provider"] in (CPU, CUDA)

    def share_cores_among_callers(self) -> None:
        """For scoring. Calls side by side keep the cores busier than the threads of one small call do."""
        for at, (model, inputs) in enumerate(zip(self.models, self.inputs, strict=True)):
            # A language model's calls are large, and so are its outputs.
            is_many = len(inputs.examples.each) >= FEWEST_INPUTS and not inputs.examples.most_in_a_part
            is_plain = model["format"].startswith("onnx") and self._on["target"]["provider"] == CPU
            if self.together and is_many and is_plain and (model.get("size_bytes") or 0) >= LEAST_BYTES:
                self._callers[at] = min(self._on["threads"], MOST_CALLERS)

    def restore_one_caller(self) -> None:
        self._loaded = {at: session for at, session in self._loaded.items() if self.callers(at) == 1}
        self._callers.clear()
