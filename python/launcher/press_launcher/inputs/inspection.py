"""Refuses a picture or a clip that is unreadable or past its limit, before a job has done any work."""

from __future__ import annotations

import json
from pathlib import Path

from ..channel import Channel
from ..failure import PressError
from ..messages import InspectData
from .clips import clip_seconds
from .files import inspected
from .images import picture_size


def inspect_data(request: InspectData, channel: Channel) -> None:
    data = json.loads(Path(request["data"]).read_text(encoding="utf-8"))
    noun, inspect = ("clip", clip_seconds) if data["kind"] == "clips" else ("picture", picture_size)
    with channel.stage("inputs", "check data"):
        try:
            for _ in inspected(data, noun, inspect, channel):
                pass
        except PressError as error:
            raise PressError("invalid-data", f"Your data does not fit. {error.message}", error.hint) from None
