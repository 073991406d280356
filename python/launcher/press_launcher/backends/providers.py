"""Opens ONNX Runtime sessions that run on the provider asked for, or not at all."""

from __future__ import annotations

import importlib
import sys
from collections import Counter
from itertools import zip_longest
from typing import Any

import onnxruntime

from ..channel import Json
from ..environment.gpu_libraries import CUDA, TENSORRT
from ..failure import PressError
from ..messages import Model, Target

CPU, OPENVINO = "CPUExecutionProvider", "OpenVINOExecutionProvider"
# These leave to CUDA what they cannot take, which is still the GPU.
BACKED_BY = {TENSORRT: [CUDA]}
CUDA_GRAPHS = ("enable_cuda_graph", "trt_cuda_graph_enable")
LEFT_OUT = (*CUDA_GRAPHS, "device_id")


def open_session(
    model: str | bytes, options: Any, target: Target, threads: int | None = None, wanted: Json | None = None
) -> Any:
    """`wanted` are the provider's options."""
    onnxruntime.disable_telemetry_events()
    provider = target["provider"]
    settings = provider_options(target, threads, wanted or {})
    # On Windows the provider needs that package's DLLs. On Linux it has its own, which clash with the package's.
    if provider == OPENVINO and sys.platform == "win32":
        importlib.import_module("openvino")
    if provider == "DmlExecutionProvider":
        options.enable_mem_pattern = False
    if provider != CPU:
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")

    if provider == "QNNExecutionProvider" and provider not in onnxruntime.get_available_providers():
        _add_qnn_plugin(options)
        session = onnxruntime.InferenceSession(model, options)
    elif provider not in onnxruntime.get_available_providers():
        raise PressError("provider-fell-back", f"This build of ONNX Runtime has no {provider}.", "")
    else:
        providers = [(provider, settings), *BACKED_BY.get(provider, [])]
        session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=0)
    session.disable_fallback()
    if (actual := session.get_providers()[0]) != provider:
        raise PressError(
            "provider-fell-back",
            f"ONNX Runtime was asked for {provider} and fell back to {actual}.",
            "`olive-press doctor` tests the provider, and the job's log has ONNX Runtime's own words.",
        )
    return session


def provider_options(target: Target, threads: int | None, wanted: Json) -> dict[str, str]:
    # A CUDA graph replays fixed buffers, which these calls do not have, and the job's GPU is always the first.
    settings = {key: value for key, value in wanted.items() if key not in LEFT_OUT}
    if target["provider"] == OPENVINO:
        settings |= {"device_type": target["device"].upper()} | ({"num_of_threads": str(threads)} if threads else {})
    return settings


def tuned_options(model: Model, provider: str) -> dict[str, str]:
    """Olive lists the providers, each with its options or with those in a list of their own."""
    tuned = model["olive"]["config"].get("inference_settings") or {}
    named, apart = (tuned.get(key) or [] for key in ("execution_provider", "provider_options"))
    for one, options in zip_longest([named] if isinstance(named, str) else named, apart):
        name, own = one if isinstance(one, list | tuple) else (one, options)
        if name == provider:
            return {key: str(value) for key, value in (own or {}).items()}
    return {}


def nodes_by_provider(session: Any) -> Counter[str]:
    """Empty where ONNX Runtime is too old to tell."""
    counts: Counter[str] = Counter()
    if session.get_providers()[0] != CPU and hasattr(session, "get_provider_graph_assignment_info"):
        for part in session.get_provider_graph_assignment_info():
            counts[part.ep_name] += len(part.get_nodes())
    return counts


def _add_qnn_plugin(options: Any) -> None:
    name = "QNNExecutionProvider"
    if not any(device.ep_name == name for device in onnxruntime.get_ep_devices()):
        plugin = importlib.import_module("onnxruntime_qnn")
        onnxruntime.register_execution_provider_library(name, plugin.get_library_path())
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == name]
    options.add_provider_for_devices(devices, {"backend_type": "htp"})
