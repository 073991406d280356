"""The inputs that every model in a measurement can take, and values for those that no data supplies."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.session import Feed
from ..failure import PressError
from ..models.onnx_graph import Dimension, Interface, Tensor

SEQUENCE_LENGTH = 32
IMAGE_SIDE = 224
SOUND_SAMPLES = 16_000

CACHE = re.compile(r"past|cache")
# Inputs that follow from the tokens, and so may be made up beside real data.
DERIVED = re.compile(r"mask|token_type|segment|position|past|cache")
TEXT_ONLY = [Tensor(name, "int64", ("batch", "sequence")) for name in ("input_ids", "attention_mask")]


@dataclass(frozen=True)
class Signature:
    inputs: list[Tensor]
    # Another model's name for one of the inputs.
    aliases: dict[str, str]
    # What every feed has beside the inputs.
    constants: Feed = field(default_factory=dict)

    def find(self, name: str) -> Tensor | None:
        return next((item for item in self.inputs if item.name == name), None)

    def batch_size(self, feed: Feed) -> int:
        """The leading dimension, unless the first input is a bare vector."""
        first = feed[self.inputs[0].name] if self.inputs else np.zeros(())
        return len(first) if first.ndim > 1 else 1

    def complete(self, given: Feed, random: np.random.Generator) -> Feed:
        """A whole feed: the given arrays, and made-up ones of matching shapes for the rest."""
        sizes: dict[str, int] = {}
        for item in self.inputs:
            if item.name in given:
                sizes |= _free_sizes(item, given[item.name])
        tokens = given.get("input_ids")
        length = tokens.shape[-1] if tokens is not None else SEQUENCE_LENGTH
        feed = {
            item.name: given[item.name] if item.name in given else _make_up(item, _shape(item, sizes, length), random)
            for item in self.inputs
        }
        return self.with_the_rest(feed)

    def with_the_rest(self, feed: Feed) -> Feed:
        return feed | {alias: feed[name] for alias, name in self.aliases.items()} | self.constants


def signature_of(interfaces: list[Interface]) -> Signature:
    """Fails where the models cannot be given the same values."""
    lists = [interface.inputs for interface in interfaces]
    if not lists:
        return Signature(TEXT_ONLY, {})
    merged = {item.name: item for item in lists[0]}
    aliases: dict[str, str] = {}
    for other in lists[1:]:
        names = {item.name for item in other}
        unmatched = [name for name in merged if name not in names]
        for item in other:
            name = item.name
            if name not in merged and len(other) == len(lists[0]):
                name = aliases[item.name] = unmatched.pop(0)
            elif name not in merged and not names & set(merged):
                raise _differ(f"one takes {', '.join(merged)} and the other {', '.join(sorted(names))}")
            merged[name] = _narrower(merged[name], item) if name in merged else item
    return Signature(list(merged.values()), aliases)


def _narrower(one: Tensor, other: Tensor) -> Tensor:
    if (np.dtype(one.dtype).kind == "f") != (np.dtype(other.dtype).kind == "f"):
        raise _differ(f"`{one.name}` is {one.dtype} in one and {other.dtype} in the other")
    pairs = list(zip(one.shape, other.shape, strict=False))
    if len(one.shape) != len(other.shape) or any(
        isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs
    ):
        raise _differ(f"`{one.name}` has the shape {list(one.shape)} in one and {list(other.shape)} in the other")
    # Values are made in the wider type, and each session converts them to its own.
    dtype = max(one.dtype, other.dtype, key=lambda name: np.dtype(name).itemsize)
    return Tensor(one.name, dtype, tuple(b if isinstance(b, int) else a for a, b in pairs))


def _differ(how: str) -> PressError:
    return PressError("not-compared", f"They take different inputs: {how}.", "")


def _free_sizes(item: Tensor, array: NDArray[Any]) -> dict[str, int]:
    pairs = list(zip(item.shape, array.shape, strict=False))
    if array.ndim != len(item.shape) or any(isinstance(wanted, int) and wanted != size for wanted, size in pairs):
        raise PressError(
            "data-not-used", f"It gives `{item.name}` the shape {list(array.shape)}, not {list(item.shape)}.", ""
        )
    return {wanted: size for wanted, size in pairs if isinstance(wanted, str) and wanted}


def _shape(item: Tensor, sizes: dict[str, int], length: int) -> list[int]:
    def size(at: int, dimension: Dimension) -> int:
        if isinstance(dimension, int):
            return dimension
        name = dimension.lower()
        if dimension in sizes:
            return sizes[dimension]
        if at == 0:
            return 1
        if CACHE.search(item.name):
            return 0
        if "channel" in name or (len(item.shape) == 4 and at == 1):
            return 3
        if item.name == "input_values":
            return SOUND_SAMPLES
        return IMAGE_SIDE if len(item.shape) == 4 else length

    return [size(at, dimension) for at, dimension in enumerate(item.shape)]


def _make_up(item: Tensor, shape: list[int], random: np.random.Generator) -> NDArray[Any]:
    name, kind = item.name.lower(), np.dtype(item.dtype).kind
    if kind not in "fiub":
        message = f"No values can be made up for the input `{item.name}`, which takes no numbers."
        raise PressError("needs-data", message, "Give it real inputs, as arrays in an .npz file (--data).")
    values: Any
    if "mask" in name:
        values = np.ones(shape)
    elif "position" in name and shape and kind != "f":
        values = np.broadcast_to(np.arange(shape[-1]), shape)
    elif DERIVED.search(name):
        values = np.zeros(shape)
    elif kind == "f":
        values = random.standard_normal(shape)
    else:
        # Any other integer may index a table of unknown length.
        values = random.integers(0, 256 if item.dtype == "uint8" else 100 if name == "input_ids" else 2, shape)
    return np.asarray(values).astype(item.dtype)
