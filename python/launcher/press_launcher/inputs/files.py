"""Examples that stay in their files until they are needed, so that memory does not grow with their number."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError
from .examples import Example, Examples, FromFile


def from_files(
    data: Json, noun: str, inspect: Callable[[str], Any], load: Callable[[str], list[Feed]], channel: Channel
) -> Examples:
    """`inspect` checks a file quickly, and gives its example's context. `load` is pickled with the examples."""
    each = [
        Example(FromFile(file, hashlib.sha256(Path(file).read_bytes()).digest(), load), context)
        for file, context in inspected(data, noun, inspect, channel)
    ]
    # Data that the model does not take fails now, and not in the measurement.
    load(data["rows"][0]["file"])
    return Examples("file", data["name"], each)


def inspected(data: Json, noun: str, inspect: Callable[[str], Any], channel: Channel) -> Iterator[tuple[str, Any]]:
    count = len(data["rows"])
    for done, file in enumerate(row["file"] for row in data["rows"]):
        channel.progress(done, count, f"{noun} {done + 1} of {count}")
        if not Path(file).is_file():
            raise PressError("data-not-used", f"{file} is no longer there.", "Add the job again.")
        yield file, inspect(file)
