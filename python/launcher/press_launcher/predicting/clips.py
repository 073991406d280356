"""Turns sound into features."""

from __future__ import annotations

from typing import Any

import numpy as np

from .calling import Array, Feed

LONGEST_MINUTES = 10
# Whisper hears no more at once, and the memory of any other model grows with the square of the length.
PIECE_SECONDS = 30
# The first convolution of a speech model needs more than a few samples.
SHORTEST_SECONDS = 0.1


def read_pieces(file: Any, extractor: Any) -> list[Array]:
    """In one channel, at the extractor's rate. A long clip is cut into equal pieces."""
    import soundfile
    import soxr

    try:
        with soundfile.SoundFile(file) as clip:
            if not 0 < clip.frames <= LONGEST_MINUTES * 60 * clip.samplerate:
                raise ValueError(f"A clip must hold sound, of up to {LONGEST_MINUTES} minutes.")
            sound, own_rate = clip.read(dtype="float32", always_2d=True).mean(axis=1), clip.samplerate
    except soundfile.SoundFileError as error:
        raise ValueError(str(error)) from None
    rate = extractor.sampling_rate
    sound = sound if own_rate == rate else soxr.resample(sound, own_rate, rate)
    longest = (getattr(extractor, "chunk_length", None) or PIECE_SECONDS) * rate
    return np.array_split(sound, -(-len(sound) // longest) or 1)


def features_of(piece: Array, extractor: Any) -> Feed:
    rate = extractor.sampling_rate
    padded = np.pad(piece, (0, max(int(SHORTEST_SECONDS * rate) - len(piece), 0)))
    return dict(extractor(padded, sampling_rate=rate, return_tensors="np"))


def encode_clip(given: Any, extractor: Any) -> list[Feed]:
    return [features_of(piece, extractor) for piece in read_pieces(given, extractor)]
