"""Turns a folder of pictures into feeds, as the model's own preprocessor_config.json says."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..channel import Channel, Json
from ..failure import PressError, brief
from ..models.assets import Assets
from ..models.onnx_graph import Tensor
from .examples import Examples, one_call_each
from .signature import Signature

# They are all held in memory.
MOST_IMAGES = 2000
BILINEAR = 2
IMAGENET: Json = {
    "size": 224,
    "crop_pct": 0.875,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}


def from_images(data: Json, signature: Signature, assets: Assets, channel: Channel) -> Examples:
    item = next((item for item in signature.inputs if len(item.shape) == 4), None)
    if item is None:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError("data-not-used", f"It is pictures, and the model takes none: its inputs are {names}.", "")
    if (settings := assets.image_settings) is None:
        message = "The model has no preprocessor_config.json, so its pictures were prepared as for ImageNet."
        channel.note("usual-preprocessing", message, "For any other preparation, give it an .npz file.")

    rows = data["rows"]
    chosen = np.unique(np.linspace(0, len(rows) - 1, min(len(rows), MOST_IMAGES)).round().astype(int))
    if len(chosen) < len(rows):
        channel.note("data-sampled", f"{len(chosen):,} of the {len(rows):,} pictures were used, evenly spread.")
    random, feeds = np.random.default_rng(0), []
    for done, at in enumerate(chosen):
        channel.progress(done, len(chosen), f"picture {done + 1} of {len(chosen)}")
        feeds.append(signature.complete({item.name: pixels(rows[at]["file"], item, settings or IMAGENET)}, random))
    return Examples("file", data["name"], one_call_each(feeds), chosen.tolist())


def pixels(file: str, item: Tensor, settings: Json) -> NDArray[Any]:
    """Transformers' own processors need torchvision, which would double the environment for two resizes."""
    channels_last = item.shape[3] in (1, 3) and item.shape[1] not in (1, 3)
    batch, channels, height, width = (item.shape[axis] for axis in ((0, 3, 1, 2) if channels_last else range(4)))
    fixed = (width, height) if isinstance(width, int) and isinstance(height, int) else None
    picture = _fitted(_opened(file).convert("L" if channels == 1 else "RGB"), settings, fixed)
    values = np.asarray(picture, np.float32).reshape(picture.height, picture.width, -1)
    if np.dtype(item.dtype).kind == "f":
        values = values * (settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1)
        if settings.get("do_normalize", True):
            mean, spread = (np.ravel(settings.get(key, 0.5))[: values.shape[2]] for key in ("image_mean", "image_std"))
            values = (values - mean) / spread
    sample = values if channels_last else values.transpose(2, 0, 1)
    return np.stack([sample] * (batch if isinstance(batch, int) else 1)).astype(item.dtype)


def _opened(file: str) -> Any:
    from PIL import Image, ImageOps

    try:
        with Image.open(file) as stored:
            # Cameras store a picture on its side, with a note that says so.
            picture = ImageOps.exif_transpose(stored)
    except Exception as error:
        raise PressError("data-not-used", f"{file} is not a readable picture. {brief(error)}", "Remove it.") from None
    # Pillow would clip 16 bits to 8, not scale them.
    return Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8)) if picture.mode.startswith("I") else picture


def _fitted(picture: Any, settings: Json, fixed: tuple[int, int] | None) -> Any:
    method = settings.get("resample", BILINEAR)
    size = settings.get("size", IMAGENET["size"])
    crop = _sides(settings["crop_size"]) if settings.get("do_center_crop") and "crop_size" in settings else None
    edge = size.get("shortest_edge") if isinstance(size, dict) else size if crop or "crop_pct" in settings else None
    if edge and "crop_pct" in settings:
        # ConvNeXt's rule, which ResNet shares: small sizes are cropped, and large ones warped.
        crop, edge = (edge, edge), int(edge / settings["crop_pct"]) if edge < 384 else None
    if edge:
        shortest = min(picture.size)
        picture = picture.resize([int(side * edge / shortest) for side in picture.size], method)
    else:
        picture = picture.resize(_sides(size), method)
    if crop:
        left, top = (picture.width - crop[0]) // 2, (picture.height - crop[1]) // 2
        picture = picture.crop((left, top, left + crop[0], top + crop[1]))
    return picture.resize(fixed, method) if fixed and fixed != picture.size else picture


def _sides(size: Any) -> tuple[int, int]:
    if not isinstance(size, dict):
        return size, size
    return size.get("width") or size["shortest_edge"], size.get("height") or size["shortest_edge"]
