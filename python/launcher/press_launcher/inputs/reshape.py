"""Makes feeds of a chosen batch size and shape for timing, by stacking, cutting and padding real ones."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.session import Feed
from ..failure import PressError
from ..models.onnx_graph import Tensor
from .signature import CACHE, Signature

MOST_FEEDS = 200
ENOUGH_BYTES = 64 << 20
LARGEST_FEED_BYTES = 2 << 30


def reshape(
    feeds: list[Feed], signature: Signature, batch_size: int | None, shapes: dict[str, list[int]]
) -> list[Feed]:
    """`shapes` gives whole inputs, or single free dimensions, by name."""
    sizes = _chosen_sizes(feeds, signature, batch_size, shapes)
    count = batch_size or next((own[0] for own in sizes.values() if 0 in own), 1)
    made: list[Feed] = []
    while len(made) < min(MOST_FEEDS, max(len(feeds) // count, 1)):
        rows = [feeds[(len(made) * count + at) % len(feeds)] for at in range(min(count, len(feeds)))]
        feed = {item.name: stacked([row[item.name] for row in rows], sizes[item.name]) for item in signature.inputs}
        made.append(signature.with_the_rest(feed))
        if len(made) * sum(array.nbytes for array in feed.values()) > ENOUGH_BYTES:
            break
    return made


def _chosen_sizes(
    feeds: list[Feed], signature: Signature, batch_size: int | None, shapes: dict[str, list[int]]
) -> dict[str, dict[int, int]]:
    """For each input, the size of each axis that has been decided."""
    chosen: list[tuple[Tensor, int, int]] = []
    if batch_size is not None:
        batched = [item for item in signature.inputs if len(item.shape) > 1 or _is_free(item, 0)]
        chosen += [(item, 0, batch_size) for item in batched or signature.inputs if item.shape]
    for name, shape in shapes.items():
        item = signature.find(signature.aliases.get(name, name))
        axes = [(it, axis) for it in signature.inputs for axis, size in enumerate(it.shape) if size == name]
        if item and len(shape) == len(item.shape):
            chosen += [(item, axis, size) for axis, size in enumerate(shape)]
        elif axes and len(shape) == 1:
            chosen += [(it, axis, shape[0]) for it, axis in axes]
        else:
            known = "; ".join(f"{it.name} {list(it.shape)}" for it in signature.inputs)
            raise _refusal(f"`{name}` with {len(shape)} sizes fits no input or dimension. The inputs are: {known}.")

    sizes: dict[str, dict[int, int]] = {item.name: {} for item in signature.inputs}
    for item, axis, size in chosen:
        if not _is_free(item, axis) and item.shape[axis] != size:
            raise _refusal(
                f"A model's input `{item.name}` has the fixed shape {list(item.shape)}, so it cannot take {size}."
            )
        if sizes[item.name].setdefault(axis, size) != size:
            raise _refusal(f"`{item.name}` was given both {sizes[item.name][axis]} and {size} for one dimension.")
    # A mask follows its tokens, even where the model gives its dimension another name.
    for item, axis, size in chosen:
        for other in signature.inputs:
            alike = all(feed[other.name].shape == feed[item.name].shape for feed in feeds)
            for at, dimension in enumerate(other.shape):
                follows = dimension == item.shape[axis] != "" or (
                    at == axis and (alike or (at == 0 and CACHE.search(other.name)))
                )
                if _is_free(other, at) and follows:
                    sizes[other.name].setdefault(at, size)
    return sizes


def _is_free(item: Tensor, axis: int) -> bool:
    return axis < len(item.shape) and isinstance(item.shape[axis], str)


def stacked(arrays: list[NDArray[Any]], sizes: dict[int, int]) -> NDArray[Any]:
    """Along their first axis, cut or padded with zeros to the sizes given, and else to the largest."""
    shape = [sizes.get(axis, max(own)) for axis, own in enumerate(zip(*(it.shape for it in arrays), strict=True))]
    if not shape:
        return arrays[0]
    if np.prod(shape, dtype=float) * arrays[0].itemsize > LARGEST_FEED_BYTES:
        raise _refusal(f"An input of the shape {shape} would take more than 2 GB.")
    rows = [row for array in arrays for row in array]
    whole = np.zeros(shape, arrays[0].dtype)
    for at in range(shape[0] if rows else 0):
        row = rows[at % len(rows)]
        part = tuple(slice(min(pair)) for pair in zip(row.shape, shape[1:], strict=True))
        whole[at, ...][part] = row[part]
    return whole


def _refusal(message: str) -> PressError:
    return PressError("invalid-shape", message, "Choose another batch size or shape.")
