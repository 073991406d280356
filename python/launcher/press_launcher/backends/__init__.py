"""The runtimes that run models, one file each. A backend knows no task."""

from __future__ import annotations

from ..failure import PressError
from ..messages import Model, Placement
from . import onnx_encoder_decoder, onnx_runtime, openvino, pytorch
from .session import Backend, Session

BY_FORMAT: dict[str, Backend] = {
    "onnx": onnx_runtime,
    "onnx_encoder_decoder": onnx_encoder_decoder,
    "openvino": openvino,
    "pytorch": pytorch,
}


def of(model: Model) -> Backend:
    if model["format"] not in BY_FORMAT:
        raise PressError("not-run-here", f"A model of type {model['olive']['type']} cannot be run here.", "")
    return BY_FORMAT[model["format"]]


def load(model: Model, on: Placement, pinned: bool = False) -> Session:
    backend: Backend = openvino if model["format"] == "onnx" and on["through_openvino"] else of(model)
    return backend.load(model, on, pinned)
