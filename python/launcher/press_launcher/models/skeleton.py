"""Loads an ONNX model without the bytes of its weights, which take most of a second to parse for each 250 MB."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx

# The numbers of the fields on the way to them: a model's graph, its initializers, and their raw data.
WAY = (7, 5, 9)
# By the wire type of a field. The others are a number and a length, each of any width.
FIXED_BYTES = {1: 8, 5: 4}
NUMBER, LENGTH = 0, 2


def load_skeleton(path: Path) -> Any:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return onnx.ModelProto.FromString(b"".join(_without(data, 0, len(data), WAY)))


def _without(data: mmap.mmap, at: int, end: int, way: tuple[int, ...]) -> Iterator[bytes]:
    while at < end:
        key, body = _number(data, at)
        tag, kind = data[at:body], key & 7
        if kind == NUMBER:
            after = _number(data, body)[1]
        elif kind == LENGTH:
            length, body = _number(data, body)
            after = body + length
        else:
            after = body + FIXED_BYTES.get(kind, end)
        if after > end or key < 8:
            raise ValueError("it is cut short, or is not ONNX")
        if key != way[0] << 3 | LENGTH:
            yield data[at:after]
        elif way[1:]:
            inner = b"".join(_without(data, body, after, way[1:]))
            # Protobuf takes a length in more bytes than it needs.
            yield tag + bytes(len(inner) >> shift & 0x7F | (shift < 28) << 7 for shift in range(0, 35, 7)) + inner
        at = after


def _number(data: mmap.mmap, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for place, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("it is cut short, or is not ONNX")
