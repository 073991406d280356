"""Proves that each output exists and loads on the provider that was asked for."""

from __future__ import annotations

from pathlib import Path

from . import models, sessions
from .channel import Channel, Json
from .content import files_under
from .failure import PressError, brief


def verify(request: Json, channel: Channel) -> Json:
    """A null provider means that the target is absent, so only the files can be checked."""
    provider = request["provider"]
    with channel.stage("verification", "verify"):
        loaded = [_verify(model, provider) for model in request["models"]]
    return {"loaded": all(loaded)}


def _verify(model: Json, provider: str | None) -> bool:
    path = Path(model["path"])
    try:
        if model["format"] == "onnx":
            _require(models.onnx_files(model["olive"]["config"]))
        elif path.is_absolute():
            _require(files_under(path)[:1] or [path])
        if provider is None or model["format"] == "other":
            return False
        sessions.load(model, provider)
    except PressError:
        raise
    except Exception as error:
        raise PressError(
            "output-does-not-load",
            f"Olive wrote {path.name}, but it does not load{f' on {provider}' if provider else ''}. {brief(error)}",
            "Remove passes from the end of the recipe to find the one that breaks it.",
        ) from error
    return True


def _require(files: list[Path]) -> None:
    for file in files:
        if not file.is_file():
            raise PressError("no-model", f"Olive reported a model, but {file} does not exist.")
