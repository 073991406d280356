"""Plans how `predict.py` turns an input into the arrays that a model was measured on."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..channel import Json
from ..messages import InputKind
from ..models.assets import Assets
from ..predicting.arrays import encode_arrays
from ..predicting.clips import encode_clip
from ..predicting.plan import Call, File, bound, call
from ..predicting.texts import encode_text, encode_with_transformers, load_pretrained, load_tokenizer
from .images import picture_encoder, picture_input
from .signature import DERIVED, Signature
from .synthetic import has_tokenizer
from .text import token_shape, window_length

SOUND = ("input_features", "input_values")


def input_kind(signature: Signature, assets: Assets, data_kind: str) -> InputKind:
    """That of its data. With none, what its own files know how to prepare."""
    kinds: dict[str, InputKind] = {"arrays": "arrays", "images": "picture", "boxes": "picture", "clips": "clip"}
    if data_kind:
        return kinds.get(data_kind, "text")
    if signature.find("input_ids"):
        return "text" if has_tokenizer(assets) else "arrays"
    has_processor = assets.image_settings is not None
    if has_processor and any(map(signature.find, SOUND)):
        return "clip"
    knows_pictures = has_processor or assets.timm_settings or "stride" in assets.metadata
    return "picture" if knows_pictures and any(len(it.shape) == 4 for it in signature.inputs) else "arrays"


def encoder(kind: InputKind, signature: Signature, assets: Assets, data: Json) -> Call:
    """That of a clip or of arrays gives a list of feeds."""
    match kind:
        case "text":
            return text_encoder(signature, assets)
        case "picture":
            return picture_encoder(picture_input(signature), assets)
        case "clip":
            return bound(encode_clip, extractor=pretrained("AutoFeatureExtractor"))
    own = [it for it in signature.inputs if it.name in supplied(kind, signature, assets, data)]
    shapes = {it.name: [size if isinstance(size, int) else None for size in it.shape] for it in own}
    return bound(encode_arrays, shapes=shapes)


def supplied(kind: InputKind, signature: Signature, assets: Assets, data: Json) -> list[str]:
    """The model's inputs that its encoder gives. The others are made up."""
    match kind:
        case "text":
            return ["input_ids", "attention_mask", *assets.tokenizer.model_input_names]
        case "picture":
            return [picture_input(signature).name]
        case "clip":
            return [*SOUND, *["attention_mask"] * bool(getattr(assets.feature_extractor, "return_attention_mask", 0))]
    # A mask and its like are data too, where the job's file has them.
    has_file = data.get("file") and Path(data["file"]).is_file()
    own = getattr(np.load(data["file"], mmap_mode="r"), "files", []) if has_file else ["attention_mask"]
    return [it.name for it in signature.inputs if not DERIVED.search(it.name) or it.name in own]


def text_encoder(signature: Signature, assets: Assets, longest: int | None = None) -> Call:
    length = window_length(signature, assets, longest)
    if assets.tokenizer.is_fast:
        return bound(encode_text, tokenizer=tokenizer(signature, assets, length))
    padding = "max_length" if token_shape(signature)[1] else False
    return bound(encode_with_transformers, tokenizer=pretrained("AutoTokenizer"), max_length=length, padding=padding)


def tokenizer(signature: Signature, assets: Assets, length: int, **truncation: object) -> Call:
    """Of the library `tokenizers`, which is all that most models need of Transformers."""
    own, padding = assets.tokenizer, None
    left: Json = {"direction": "left"}
    if token_shape(signature)[1]:
        token = own.pad_token or own.eos_token
        padding = {"length": length, "pad_token": token, "pad_id": own.convert_tokens_to_ids(token)}
        padding |= left if own.padding_side == "left" else {}
    truncation = {"max_length": length, **truncation} | (left if own.truncation_side == "left" else {})
    return call(load_tokenizer, file=File("tokenizer.json"), truncation=truncation, padding=padding)


def pretrained(kind: str, **settings: object) -> Call:
    return call(load_pretrained, kind=kind, folder=File(), **settings)
