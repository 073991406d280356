"""A model in its backend, as a predictor calls it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from .. import backends
from ..backends.greedy import SEQUENCES
from ..backends.session import Feed, Generates, Session
from ..inputs.signature import Signature
from ..messages import Model, Placement
from ..models.generation import as_input
from ..predicting.decoding import Decoding, Write, cached_step, generate
from ..predicting.runtimes import genai_model

Result = TypeVar("Result")


class LoadedModel:
    """It is loaded when it is first called."""

    signature: Signature

    def __init__(self, model: Model, on: Placement) -> None:
        self.model, self._on = model, on
        # Of all its calls so far.
        self.seconds = 0.0

    @cached_property
    def session(self) -> Session:
        return backends.load(self.model, self._on)

    @property
    def is_for_genai(self) -> bool:
        return Path(self.model["path"]).with_name("genai_config.json").exists()

    def load(self, to_write: bool) -> None:
        _ = self._genai if to_write and self.is_for_genai else self.session

    def complete(self, feed: Feed, how: Decoding | None = None) -> Feed:
        signature = replace(self.signature, constants=as_input(how)) if how else self.signature
        return signature.complete(feed, np.random.default_rng(0))

    def call(self, feed: Feed) -> Feed:
        """For a feed that is complete."""
        return self.session.outputs(self._timed(self.session.bind(feed)))

    def run(self, feed: Feed) -> Feed:
        return self.call(self.complete(feed))

    def write(self, feed: Feed, how: Decoding) -> list[int]:
        if feed:
            return list(self.call(self.complete(feed, how))[SEQUENCES][0].tolist())
        if self.is_for_genai:
            return self._timed(lambda: self._genai({}, how))
        if isinstance(self.session, Generates):
            tokens = self.session.bind_generation(as_input(how))
            return self._timed(lambda: [token for token, _ in tokens()])
        return [token for token, _ in generate(cached_step(self.run, None, {}), how)]

    @cached_property
    def _genai(self) -> Write:
        return genai_model(Path(self.model["path"]).parent, self._on["threads"])

    def _timed(self, work: Callable[[], Result]) -> Result:
        began = time.perf_counter()
        result = work()
        self.seconds += time.perf_counter() - began
        return result
