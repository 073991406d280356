"""Proves that each output exists and loads on the provider that was asked for."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from .. import backends, models
from ..backends.onnx_runtime import LanguageModelSession, OnnxSession
from ..backends.providers import CPU, CUDA_GRAPHS, tuned_options
from ..channel import Channel
from ..failure import PressError, brief
from ..messages import Model, Placement, Verified, Verify
from ..models.content import files_under


def verify(request: Verify, channel: Channel) -> Verified:
    """With no placement the target is absent, so only the files can be checked."""
    with channel.stage("verification", "verify"):
        loaded = [_verify(model, request["on"], channel) for model in request["models"]]
    return {"loaded": all(loaded)}


def _verify(model: Model, on: Placement | None, channel: Channel) -> bool:
    provider = on["target"]["provider"] if on else None
    path = Path(model["path"])
    try:
        if model["format"] == "onnx":
            _require(models.onnx_files(model["olive"]["config"]))
        elif path.is_absolute():
            _require(files_under(path)[:1] or [path])
        if on is None or model["format"] == "other":
            return False
        if isinstance(session := backends.load(model, on), OnnxSession | LanguageModelSession):
            check_placement(session.nodes, on["target"]["provider"], channel)
            tuned = tuned_options(model, on["target"]["provider"])
            if any(tuned.get(key) in ("1", "True") for key in CUDA_GRAPHS):
                message = "The model was tuned with a CUDA graph, and is measured without one."
                channel.note("no-cuda-graph", message, "With a graph and bound buffers, it may be faster than that.")
    except PressError:
        raise
    except Exception as error:
        raise PressError(
            "output-does-not-load",
            f"Olive wrote {path.name}, but it does not load{f' on {provider}' if provider else ''}. {brief(error)}",
            "Remove passes from the end of the recipe to find the one that breaks it.",
        ) from error
    return True


def check_placement(nodes: Counter[str], provider: str, channel: Channel) -> None:
    """A session can name a provider first and still give every node to the CPU."""
    if nodes and not nodes[provider]:
        raise PressError(
            "provider-fell-back",
            f"{provider} took none of the model's {nodes.total()} nodes, so the model would run on {', '.join(nodes)}.",
            "Use passes whose operators this provider has, or change the target.",
        )
    if provider != CPU and nodes[CPU]:
        channel.note(
            "partly-on-cpu", f"{nodes[CPU]} of the model's {nodes.total()} nodes run on the CPU, not on {provider}."
        )


def _require(files: list[Path]) -> None:
    for file in files:
        if not file.is_file():
            raise PressError("no-model", f"Olive reported a model, but {file} does not exist.")
