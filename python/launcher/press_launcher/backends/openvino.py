"""Runs OpenVINO's own format, and ONNX files, through OpenVINO's runtime."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..messages import Model, Placement
from ..models.onnx_graph import Interface, Tensor
from .session import Feed

NAME, PACKAGE, IMPORTS = "OpenVINO", "openvino", ["openvino"]


def interface(model: Model) -> Interface:
    import openvino

    def tensor(at: int, port: Any) -> Tensor:
        sizes = port.partial_shape if port.partial_shape.rank.is_static else ()
        return Tensor(
            min(port.names, default=f"#{at}"),
            np.dtype(port.element_type.to_dtype()).name,
            tuple(size.get_length() if size.is_static else "" for size in sizes),
        )

    read = openvino.Core().read_model(xml_file(Path(model["path"])))
    return Interface(*([tensor(at, port) for at, port in enumerate(ports)] for ports in (read.inputs, read.outputs)))


def load(model: Model, on: Placement, pinned: bool) -> OpenVinoSession:
    return OpenVinoSession(model, on)


class OpenVinoSession:
    def __init__(self, model: Model, on: Placement) -> None:
        import openvino

        self.threads: int = on["threads"]
        is_target = on["target"]["provider"] == "OpenVINOExecutionProvider"
        device = on["target"]["device"].upper() if is_target else "CPU"
        settings = {"INFERENCE_NUM_THREADS": self.threads} if device == "CPU" else {}
        self._model = openvino.Core().compile_model(xml_file(Path(model["path"])), device, settings)
        # It chooses bfloat16 or float16 by itself where the hardware has them.
        self.precision: str = self._model.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self._request = self._model.create_infer_request()

    def bind(self, feed: Feed) -> Callable[[], Any]:
        named = [next((feed[name] for name in port.names if name in feed), None) for port in self._model.inputs]
        given = [array for array in named if array is not None] or list(feed.values())
        return lambda: self._request.infer(given)

    def outputs(self, result: Any) -> Feed:
        return {min(port.names, default=f"#{at}"): array for at, (port, array) in enumerate(result.items())}


def xml_file(path: Path) -> Path:
    """A folder may hold its tokenizer in the same format."""
    return next(file for file in sorted(path.glob("*.xml")) if "tokenizer" not in file.name) if path.is_dir() else path
