"""Runs an encoder and its decoders through ONNX Runtime as one model. One call writes a whole answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .. import models
from ..messages import Model, Placement
from ..models.generation import decoding_in
from ..models.onnx_graph import Interface, Tensor
from ..predicting.decoding import Token, generate, optimum_name
from . import greedy, onnx_runtime
from .onnx_cache import step_through
from .onnx_runtime import OnnxSession
from .session import Feed

NAME, PACKAGE, IMPORTS = onnx_runtime.NAME, onnx_runtime.PACKAGE, onnx_runtime.IMPORTS


def interface(model: Model) -> Interface:
    """It takes one input at a time."""
    encoder = onnx_runtime.interface(models.describe(models.encoder_and_decoders(model["olive"])[0]))
    named = _naming(model)
    inputs = [replace(item, name=named(item.name), shape=(1, *item.shape[1:])) for item in encoder.inputs]
    return Interface(inputs, [Tensor(greedy.SEQUENCES, "int64", (1, "length"))])


def _naming(model: Model) -> Callable[[str], str]:
    return optimum_name if models.is_from_model_builder(model["olive"]) else str


def load(model: Model, on: Placement, pinned: bool) -> EncoderDecoderSession:
    return EncoderDecoderSession(model, on, pinned)


class EncoderDecoderSession:
    def __init__(self, model: Model, on: Placement, pinned: bool) -> None:
        parts = map(models.describe, models.encoder_and_decoders(model["olive"]))
        self._encoder, *self._decoders = (OnnxSession(part, on, pinned, named=_naming(model)) for part in parts)
        self.threads = self._encoder.threads

    def bind(self, feed: Feed) -> Callable[[], Any]:
        tokens = self.bind_generation(feed)
        return lambda: list(tokens())

    def bind_generation(self, feed: Feed) -> Callable[[], Iterator[Token]]:
        encode, how = self._encoder.bind(feed), decoding_in(feed)
        mask = {"encoder_attention_mask": feed["attention_mask"]} if "attention_mask" in feed else {}

        def tokens() -> Iterator[Token]:
            # An encoder that shortens its input gives a mask of its own.
            encoded = mask | self._encoder.outputs(result := encode()) | {"encoder_hidden_states": result[0]}
            yield from generate(step_through(self._decoders[0], self._decoders[-1], encoded, how.longest), how)

        return tokens

    def outputs(self, result: Any) -> Feed:
        return greedy.as_outputs(result)
