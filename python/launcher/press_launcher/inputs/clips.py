"""Turns sound files into feeds, through the model's own feature extractor."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError, brief, library
from ..models.assets import Assets
from ..predicting.clips import LONGEST_MINUTES, features_of, read_pieces
from .examples import Examples
from .files import from_files
from .signature import Signature

# No model takes it. It tells how much sound a call stands for.
AUDIO_SECONDS = "audio_seconds"


def from_clips(data: Json, signature: Signature, assets: Assets, channel: Channel) -> Examples:
    return from_files(data, "clip", clip_seconds, partial(_feeds, assets.feature_extractor, signature), channel)


def clip_seconds(file: str) -> float:
    soundfile = library("soundfile", "soundfile")
    try:
        seconds = float(soundfile.info(file).duration)
    except Exception as error:
        raise _unreadable(file, brief(error)) from None
    if seconds > LONGEST_MINUTES * 60:
        message = f"{file} lasts {seconds / 60:.0f} minutes, and the limit for a clip is {LONGEST_MINUTES}."
        raise PressError("data-not-used", message, "Cut it into clips, each with its transcript.")
    if not seconds:
        raise _unreadable(file, "It holds no sound.")
    return seconds


def _feeds(extractor: Any, signature: Signature, file: str) -> list[Feed]:
    library("soxr", "soxr")
    try:
        pieces = read_pieces(file, extractor)
    except Exception as error:
        raise _unreadable(file, brief(error)) from None
    feeds, rate = [], extractor.sampling_rate
    for piece in pieces:
        features = features_of(piece, extractor)
        given = {item.name: np.asarray(features[item.name]) for item in signature.inputs if item.name in features}
        if not given.keys() - {"attention_mask"}:
            names = ", ".join(item.name for item in signature.inputs)
            raise PressError(
                "data-not-used", f"The data is audio, and the model does not take audio: its inputs are {names}.", ""
            )
        feeds.append(signature.complete(given, np.random.default_rng(0)) | {AUDIO_SECONDS: np.array(len(piece) / rate)})
    return feeds


def _unreadable(file: str, reason: str) -> PressError:
    return PressError("data-not-used", f"{file} is not a readable clip. {reason}", "Remove it.")
