"""Turns pictures into pixels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .calling import Feed

MOST_MEGAPIXELS = 80


def open_picture(file: Any) -> Any:
    from PIL import Image, ImageOps

    with Image.open(file) as stored:
        if stored.width * stored.height > MOST_MEGAPIXELS * 1e6:
            raise ValueError(f"The limit for a picture is {MOST_MEGAPIXELS} million pixels.")
        # Cameras store a picture on its side, with a note that says so.
        picture = ImageOps.exif_transpose(stored)
    # Pillow would clip 16 bits to 8, not scale them.
    return Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)) if picture.mode.startswith("I") else picture


def resized(picture: Any, size: Any, resample: int) -> Any:
    """To a width and a height, or else to a length for its shorter side."""
    shortest = min(picture.size)
    return picture.resize([side * size // shortest for side in picture.size] if np.isscalar(size) else size, resample)


def cropped(picture: Any, size: Sequence[int], rounds: bool = False) -> Any:
    margins = (picture.width - size[0]) / 2, (picture.height - size[1]) / 2
    left, top = (round(margin) if rounds else int(margin // 1) for margin in margins)
    return picture.crop((left, top, left + size[0], top + size[1]))


def encode_picture(
    given: Any,
    name: str,
    steps: Sequence[Callable[[Any], Any]],
    divisor: float = 1,
    mean: Sequence[float] = (0,),
    std: Sequence[float] = (1,),
    mode: str = "RGB",
    channels_last: bool = False,
) -> Feed:
    picture = open_picture(given).convert(mode)
    for step in steps:
        picture = step(picture)
    values = np.asarray(picture, np.float32).reshape(picture.height, picture.width, -1) / divisor
    values = (values - np.array(mean, np.float32)) / np.array(std, np.float32)
    return {name: (values if channels_last else values.transpose(2, 0, 1))[None]}
