"""Loads a model so that it can be called on the same inputs as any other."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from . import pinning
from .channel import Json
from .failure import PressError
from .gpu_libraries import NVIDIA_PROVIDERS
from .providers import nodes_by_provider, open_session

RUNTIMES = {"pytorch": ("olive.model",), "openvino": ("openvino",)}
NUMPY_NAMES = {"float": "float32", "double": "float64"}

Feed = dict[str, NDArray[Any]]


class Session(Protocol):
    threads: int

    def bind(self, feed: Feed) -> Callable[[], Any]:
        """The bare call on these inputs, with every conversion done beforehand so that none is timed."""

    def outputs(self, result: Any) -> Feed:
        """What such a call returned, by name."""


def import_runtime(model: Json) -> None:
    """Import what loading will need, for a caller that must not count it."""
    for module in RUNTIMES.get(model["format"], ()):
        importlib.import_module(module)


def load(model: Json, on: Json) -> Session:
    """`on` holds the target and the number of threads."""
    if model["format"] == "onnx" and not on.get("through_openvino"):
        return OnnxSession(model, on)
    if model["format"] == "pytorch":
        return TorchSession(model, on)
    if model["format"] in ("openvino", "onnx"):
        return OpenVinoSession(model, on)
    raise PressError("not-run-here", f"A model of type {model['olive']['type']} cannot be run here.", "")


class OnnxSession:
    def __init__(self, model: Json, on: Json, profile: Path | None = None) -> None:
        """`profile` is how the name of a profile's file starts."""
        settings = model["olive"]["config"]
        folder = Path(model["path"]).parent
        tuned = (settings.get("inference_settings") or {}).get("session_options") or {}
        self.threads: int = (not on.get("threads_chosen") and tuned.get("intra_op_num_threads")) or on["threads"]
        options = _session_options(tuned, self.threads, on.get("pinned", False))
        if profile:
            options.enable_profiling, options.profile_file_prefix = True, str(profile)
        if settings.get("use_ort_extensions"):
            from onnxruntime_extensions import get_library_path

            options.register_custom_ops_library(get_library_path())
        # The session borrows these arrays, so they must live as long as it does.
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
            for name, array in _arrays(folder, settings.get("external_initializers_file_name")).items()
        }
        if self._weights:
            options.add_external_initializers(list(self._weights), list(self._weights.values()))
        self._constants = _arrays(folder, settings.get("constant_inputs_file_name"))

        self._session = open_session(model["path"], options, on["target"], self.threads)
        self.nodes = nodes_by_provider(self._session)
        self._types = {item.name: item.type.removeprefix("tensor(").rstrip(")") for item in self._session.get_inputs()}
        self._names = [item.name for item in self._session.get_outputs()]

    def bind(self, feed: Feed) -> Callable[[], Any]:
        given = {**feed, **self._constants}
        own = {
            name: np.asarray(given[name], NUMPY_NAMES.get(kind, kind), order="C") for name, kind in self._types.items()
        }
        run, names = self._session.run, self._names
        return lambda: run(names, own)

    def outputs(self, result: Any) -> Feed:
        return {name: value for name, value in zip(self._names, result, strict=True) if isinstance(value, np.ndarray)}

    def end_profile(self) -> Path:
        return Path(self._session.end_profiling())


class TorchSession:
    def __init__(self, model: Json, on: Json) -> None:
        import torch
        from olive.model import ModelConfig

        self.threads: int = on["threads"]
        self._device = "cuda" if on["target"]["provider"] in NVIDIA_PROVIDERS else "cpu"
        torch.set_num_threads(self.threads)
        torch.set_grad_enabled(False)
        self._module = ModelConfig(**model["olive"]).create_model().load_model().eval().to(self._device)
        if self._device == "cpu":
            # Most CPUs emulate half precision, so a baseline left in it would flatter every result.
            self._module.float()
        self._float = next((weight.dtype for weight in self._module.parameters() if weight.is_floating_point()), None)
        try:
            self._parameters = set(inspect.signature(self._module.forward).parameters)
        except ValueError:
            # TorchScript has no Python signature.
            self._parameters = set()

    def bind(self, feed: Feed) -> Callable[[], Any]:
        import torch

        tensors = {name: torch.from_numpy(array.copy()).to(self._device) for name, array in feed.items()}
        tensors = {name: item.to(self._float) if item.is_floating_point() else item for name, item in tensors.items()}
        named = {name: item for name, item in tensors.items() if name in self._parameters}
        in_order = [] if named else list(tensors.values())

        def call() -> Any:
            result = self._module(*in_order, **named)
            if self._device == "cuda":
                torch.cuda.synchronize()
            return result

        return call

    def outputs(self, result: Any) -> Feed:
        import torch

        if not isinstance(result, Mapping):
            result = {
                f"#{at}": item for at, item in enumerate(result if isinstance(result, tuple | list) else [result])
            }
        return {
            name: (item.float() if item.is_floating_point() else item).cpu().numpy()
            for name, item in result.items()
            if isinstance(item, torch.Tensor)
        }


class OpenVinoSession:
    def __init__(self, model: Json, on: Json) -> None:
        import openvino

        self.threads: int = on["threads"]
        is_target = on["target"]["provider"] == "OpenVINOExecutionProvider"
        device = on["target"]["device"].upper() if is_target else "CPU"
        settings = {"INFERENCE_NUM_THREADS": self.threads} if device == "CPU" else {}
        self._model = openvino.Core().compile_model(openvino_file(Path(model["path"])), device, settings)
        self._request = self._model.create_infer_request()

    def bind(self, feed: Feed) -> Callable[[], Any]:
        named = [next((feed[name] for name in port.names if name in feed), None) for port in self._model.inputs]
        given = [array for array in named if array is not None] or list(feed.values())
        return lambda: self._request.infer(given)

    def outputs(self, result: Any) -> Feed:
        return {min(port.names, default=f"#{at}"): array for at, (port, array) in enumerate(result.items())}


def openvino_file(path: Path) -> Path:
    """A folder may hold its tokenizer in the same format."""
    return next(file for file in sorted(path.glob("*.xml")) if "tokenizer" not in file.name) if path.is_dir() else path


def _session_options(tuned: Json, threads: int, is_pinned: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = tuned.get("inter_op_num_threads") or 0
    if tuned.get("execution_mode") == 1:
        options.execution_mode = onnxruntime.ExecutionMode.ORT_PARALLEL
    if (level := tuned.get("graph_optimization_level")) is not None:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(level)
    entries = {**(tuned.get("extra_session_config") or {})}
    if is_pinned and (places := pinning.for_pool(threads, pinning.cores())):
        entries.setdefault("session.intra_op_thread_affinities", places)
    # An idle session that spins would take the cores from the one being timed.
    entries |= {"session.intra_op.allow_spinning": "0", "session.inter_op.allow_spinning": "0"}
    for key, value in entries.items():
        options.add_session_config_entry(key, value)
    return options


def _arrays(folder: Path, name: str | None) -> Feed:
    if not name:
        return {}
    from olive.common.utils import load_weights

    return dict(load_weights(folder / name))
