"""Turns a folder of pictures into feeds, as the model's own preprocessor_config.json or timm's config says."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError, brief
from ..models.assets import Assets
from ..models.onnx_graph import Tensor
from ..predicting.pictures import MOST_MEGAPIXELS, cropped, encode_picture, open_picture, resized
from ..predicting.plan import Call, bound, carry_out
from .examples import Example, Examples
from .files import from_files
from .signature import Signature

BILINEAR = 2
IMAGENET: Json = {
    "size": 224,
    "crop_pct": 0.875,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}


@dataclass(frozen=True)
class Layout:
    """How an input holds its pictures."""

    batch: int
    mode: str
    # Width and height, if they are fixed.
    size: tuple[int, int] | None
    channels_last: bool
    dtype: str

    @staticmethod
    def of(item: Tensor) -> Layout:
        channels_last = item.shape[3] in (1, 3) and item.shape[1] not in (1, 3)
        batch, channels, height, width = (item.shape[axis] for axis in ((0, 3, 1, 2) if channels_last else range(4)))
        size = (width, height) if isinstance(width, int) and isinstance(height, int) else None
        return Layout(
            batch if isinstance(batch, int) else 1, "L" if channels == 1 else "RGB", size, channels_last, item.dtype
        )

    def arranged(self, values: NDArray[Any]) -> NDArray[Any]:
        """From height, width and channels. A fixed batch repeats the picture."""
        return np.stack([values if self.channels_last else values.transpose(2, 0, 1)] * self.batch).astype(self.dtype)


def picture_input(signature: Signature) -> Tensor:
    item = next((item for item in signature.inputs if len(item.shape) == 4), None)
    if item is None:
        names = ", ".join(item.name for item in signature.inputs)
        raise PressError(
            "data-not-used", f"The data is pictures, and the model does not take pictures: its inputs are {names}.", ""
        )
    return item


def from_images(data: Json, signature: Signature, assets: Assets, channel: Channel) -> Examples:
    item = picture_input(signature)
    if assets.timm_settings:
        prepare = partial(_as_timm, assets.timm_settings, item)
    else:
        if assets.image_settings is None:
            message = "The model has no preprocessor_config.json, so its pictures were prepared as for ImageNet."
            channel.note("usual-preprocessing", message, "For any other preparation, give it an .npz file.")
        prepare = partial(pixels, item=item, settings=assets.image_settings or IMAGENET)
    examples = from_files(data, "picture", picture_size, partial(_feeds, signature, item.name, prepare), channel)
    return replace(examples, each=[Example(example.feeds) for example in examples.each])


def _feeds(signature: Signature, name: str, prepare: Callable[[str], NDArray[Any]], file: str) -> list[Feed]:
    return [signature.complete({name: prepare(file)}, np.random.default_rng(0))]


def _as_timm(settings: Json, item: Tensor, file: str) -> NDArray[Any]:
    from timm.data import create_transform, resolve_data_config

    layout, own = Layout.of(item), resolve_data_config(pretrained_cfg=settings)
    own["input_size"] = (own["input_size"][0], *layout.size[::-1]) if layout.size else own["input_size"]
    picture = opened(file).convert("L" if own["input_size"][0] == 1 else "RGB")
    return layout.arranged(create_transform(**own)(picture).numpy().transpose(1, 2, 0))


def pixels(file: str, item: Tensor, settings: Json) -> NDArray[Any]:
    """Transformers' own processors need torchvision, which would double the environment for two resizes."""
    encode = carry_out(_encoder(item, settings), Path())
    try:
        values: NDArray[Any] = encode(file)[item.name]
    except Exception as error:
        raise _unreadable(file, error) from None
    return values.repeat(Layout.of(item).batch, axis=0).astype(item.dtype)


def picture_encoder(item: Tensor, assets: Assets) -> Call:
    if not assets.timm_settings:
        return _encoder(item, assets.image_settings or IMAGENET)
    from timm.data import resolve_data_config, str_to_pil_interp

    own, layout = resolve_data_config(pretrained_cfg=assets.timm_settings), Layout.of(item)
    crop = list(layout.size or own["input_size"][:0:-1])
    size = [int(side / own["crop_pct"]) for side in crop]
    is_squashed = own["crop_mode"] == "squash" or size[0] != size[1]
    resize = bound(
        resized, size=size if is_squashed else size[0], resample=int(str_to_pil_interp(own["interpolation"]))
    )
    scaling = {"divisor": 255, "mean": list(own["mean"]), "std": list(own["std"])}
    return _with_layout(item, [resize, bound(cropped, size=crop, rounds=True)], scaling)


def _encoder(item: Tensor, settings: Json) -> Call:
    scaling: Json = {}
    if np.dtype(item.dtype).kind == "f":
        scaling["divisor"] = 1 / settings.get("rescale_factor", 1 / 255) if settings.get("do_rescale", True) else 1
        channels = len(Layout.of(item).mode)
        for key in ("mean", "std") if settings.get("do_normalize", True) else ():
            scaling[key] = np.ravel(settings.get(f"image_{key}", 0.5))[:channels].tolist()
    return _with_layout(item, _steps(settings, Layout.of(item).size), scaling)


def _with_layout(item: Tensor, steps: list[Call], scaling: Json) -> Call:
    own = Layout.of(item)
    return bound(encode_picture, name=item.name, steps=steps, **scaling, mode=own.mode, channels_last=own.channels_last)


def picture_size(file: str) -> tuple[int, int]:
    """Its width and height when it stands upright, from its header alone."""
    from PIL import ExifTags, Image

    try:
        with Image.open(file) as stored:
            # Pillow would decode a PNG to look for a note after its pixels.
            notes = stored.getexif() if stored.format != "PNG" or "exif" in stored.info else {}
            (width, height), is_turned = stored.size, notes.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    except Exception as error:
        raise _unreadable(file, error) from None
    if width * height > MOST_MEGAPIXELS * 1e6:
        message = f"{file} has {width}×{height} pixels, and the limit for a picture is {MOST_MEGAPIXELS} million."
        raise PressError("data-not-used", message, "Scale it down.")
    return (height, width) if is_turned else (width, height)


def _unreadable(file: str, error: Exception) -> PressError:
    return PressError("data-not-used", f"{file} is not a readable picture. {brief(error)}", "Remove it.")


def opened(file: str) -> Any:
    try:
        return open_picture(file)
    except Exception as error:
        raise _unreadable(file, error) from None


def _steps(settings: Json, fixed: tuple[int, int] | None) -> list[Call]:
    method = settings.get("resample", BILINEAR)
    size = settings.get("size", IMAGENET["size"])
    crop = _sides(settings["crop_size"]) if settings.get("do_center_crop") and "crop_size" in settings else None
    edge = size.get("shortest_edge") if isinstance(size, dict) else size if crop or "crop_pct" in settings else None
    if edge and "crop_pct" in settings:
        # ConvNeXt's rule, which ResNet shares: small sizes are cropped, and large ones warped.
        crop, edge = (edge, edge), int(edge / settings["crop_pct"]) if edge < 384 else None
    steps = [bound(resized, size=edge or _sides(size), resample=method), *([bound(cropped, size=crop)] if crop else [])]
    if fixed and fixed != (crop or edge or _sides(size)):
        steps.append(bound(resized, size=fixed, resample=method))
    return steps


def _sides(size: Any) -> tuple[int, int]:
    if not isinstance(size, dict):
        return size, size
    return size.get("width") or size["shortest_edge"], size.get("height") or size["shortest_edge"]
