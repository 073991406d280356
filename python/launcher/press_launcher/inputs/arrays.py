"""Takes inputs from the arrays of a NumPy file."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..channel import Channel, Json
from ..failure import PressError
from ..models.onnx_graph import Tensor
from .examples import Examples, one_call_each
from .signature import DERIVED, Signature


def from_arrays(data: Json, signature: Signature, channel: Channel) -> Examples:
    """The first axis of each array counts the samples."""
    loaded = np.load(data["file"], allow_pickle=False)
    arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    labels = arrays.pop(data["label_array"], None)
    arrays = {signature.aliases.get(name, name): array for name, array in arrays.items()}
    needed = [item for item in signature.inputs if item.name in arrays or not DERIVED.search(item.name)]
    if len(needed) == len(arrays) == 1:
        arrays = {needed[0].name: next(iter(arrays.values()))}
    if lacking := [item.name for item in needed if item.name not in arrays]:
        message = f"It has no array for the model's input `{lacking[0]}`: its arrays are {', '.join(arrays)}."
        raise PressError("data-not-used", message, "Name each array after an input.")

    if labels is None and (unused := sorted(arrays.keys() - {item.name for item in signature.inputs})):
        message = f"The array `{unused[0]}` is not an input of the model, and was not used."
        channel.note("labels-not-used", message, "If it holds the labels, name it (--label-column).")
    samples = {item.name: _samples(item, arrays[item.name]) for item in needed}
    counts = {name: len(own) for name, own in samples.items()} | ({} if labels is None else {"labels": len(labels)})
    if len(set(counts.values())) != 1 or 0 in counts.values():
        listed = ", ".join(f"{count} in `{name}`" for name, count in counts.items())
        raise PressError("data-not-used", f"Its arrays must hold the same number of samples, and have {listed}.", "")
    random = np.random.default_rng(0)
    feeds = [
        signature.complete(dict(zip(samples, own, strict=True)), random) for own in zip(*samples.values(), strict=True)
    ]
    return Examples("file", data["name"], one_call_each(feeds))


def _samples(item: Tensor, array: NDArray[Any]) -> list[NDArray[Any]]:
    if array.dtype.kind == "f" and np.dtype(item.dtype).kind != "f" and np.any(array != np.round(array)):
        raise PressError("data-not-used", f"It gives fractions to `{item.name}`, which takes {item.dtype}.", "")
    if array.ndim == len(item.shape) + 1:
        return [np.asarray(sample) for sample in array]
    if array.ndim != len(item.shape) or array.ndim == 0:
        message = f"It gives `{item.name}` the shape {list(array.shape)}, and the model takes {list(item.shape)}."
        raise PressError("data-not-used", message, "")
    # A fixed batch repeats the sample.
    return [np.stack([sample] * (item.shape[0] if isinstance(item.shape[0], int) else 1)) for sample in array]
