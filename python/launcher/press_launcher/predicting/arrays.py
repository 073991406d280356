"""Takes arrays as they are, and gives them as they are."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from .calling import Answer, Array, Feed


def encode_arrays(given: Any, shapes: dict[str, list[int | None]]) -> list[Feed]:
    """From an .npy or .npz file, or from JSON: a list, or an object with a list for each input."""
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        given = json.loads(given)
    loaded: Any = given if isinstance(given, list | dict) else np.load(given, allow_pickle=False)
    arrays = dict(loaded) if hasattr(loaded, "keys") else {"": loaded}
    if len(shapes) == 1 and len(others := arrays.keys() - {"labels", "label", "targets", "target", "y"}) == 1:
        arrays |= dict.fromkeys(shapes, arrays[others.pop()])
    if lacking := sorted(shapes.keys() - arrays.keys()):
        raise ValueError(f"There is no array for the model's input `{lacking[0]}`.")
    samples = [samples_of(name, np.asarray(arrays[name]), shape) for name, shape in shapes.items()]
    return [dict(zip(shapes, own, strict=True)) for own in zip(*samples, strict=True)]


def samples_of(name: str, array: Array, shape: list[int | None]) -> list[Array]:
    """The first axis counts the samples, and each gets a call of its own. A fixed batch repeats its sample."""
    samples = [array]
    if array.ndim == len(shape) + 1:
        samples = list(array)
    elif shape and (len(shape) > 1 or not shape[0]):
        samples = [np.stack([row] * (shape[0] or 1)) for row in (array if array.ndim == len(shape) else [array])]
    sizes = samples[0].shape if samples else (0,)
    if len(sizes) != len(shape) or any(own not in (None, size) for own, size in zip(shape, sizes, strict=True)):
        raise ValueError(f"`{name}` has the shape {list(array.shape)}, and the model takes {shape}.")
    return samples


def all_outputs(outputs: Feed) -> Answer:
    return {"outputs": {name: np.asarray(array).tolist() for name, array in outputs.items()}}


def numbers(outputs: Feed, output: str, count: int) -> Answer:
    return {"values": outputs[output].ravel()[:count].tolist()}
