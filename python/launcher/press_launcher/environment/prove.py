"""A provider works only if a session on it runs a convolution, with no help from the CPU, and gets it right."""

from __future__ import annotations

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from ..backends.providers import CPU, open_session
from ..channel import Channel
from ..failure import PressError, brief
from ..messages import CompareWithCpu, Prove, Target
from . import gpu_libraries

SIDE = 8
REPAIR = "Repair the environment (olive-press env repair, or the Machine screen)."
DRIVER_LIBRARIES = ("libcuda.so", "nvcuda")
SIGNS = {
    "CUDA failure 35": "The NVIDIA driver is older than this CUDA. Upgrade the driver.",
    "CUDA failure 100": "CUDA sees no GPU. Check CUDA_VISIBLE_DEVICES and the driver.",
    "NoKernelImageForDevice": "This build of ONNX Runtime has no kernels for this GPU.",
    "no kernel image": "This build of ONNX Runtime has no kernels for this GPU.",
}


def prove(request: Prove, channel: Channel) -> None:
    target = request["target"]
    with channel.stage("probe", "prove provider", target["provider"]):
        _require_libraries(target["provider"])
        try:
            _convolve(target)
        except Exception as error:
            hint = next((hint for sign, hint in SIGNS.items() if sign in str(error)), REPAIR)
            raise PressError("provider-broken", f"{target['provider']} does not work. {brief(error)}", hint) from error
        if request["torch_cuda"]:
            _require_torch_cuda()


def compare_with_cpu(request: CompareWithCpu, _channel: Channel) -> float:
    """The largest difference in an output, as a share of the largest output."""
    cpu: Target = {"provider": CPU, "device": "cpu"}
    original = open_session(request["original"], onnxruntime.SessionOptions(), cpu)
    result = open_session(request["result"], onnxruntime.SessionOptions(), request["target"])
    random = np.random.default_rng(0)
    feed = {item.name: random.standard_normal(item.shape, np.float32) for item in original.get_inputs()}
    (expected,), (actual,) = original.run(None, feed), result.run(None, feed)
    if actual.shape != expected.shape or not np.isfinite(actual).all():
        raise PressError(
            "provider-broken", "Its answers have another shape than the CPU's, or are not numbers.", REPAIR
        )
    return float(np.abs(actual - expected).max() / np.abs(expected).max())


def _require_libraries(provider: str) -> None:
    if not (lacking := gpu_libraries.missing(provider)):
        return
    if any(name.startswith(DRIVER_LIBRARIES) for name in lacking):
        hint = "It comes with the NVIDIA driver: install that again."
    else:
        hint = (
            f"{REPAIR} With your own interpreter, install onnxruntime-gpu[cuda,cudnn], and TensorRT 10 if you use it."
        )
    raise PressError("library-missing", f"{provider} cannot load {', '.join(lacking)}.", hint)


def _convolve(target: Target) -> None:
    image = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, SIDE, SIDE])
    sums = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 1, SIDE - 1, SIDE - 1])
    window = numpy_helper.from_array(np.ones((1, 1, 2, 2), np.float32), "w")
    graph = helper.make_graph([helper.make_node("Conv", ["x", "w"], ["y"])], "proof", [image], [sums], [window])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    x = np.arange(SIDE * SIDE, dtype=np.float32).reshape(1, 1, SIDE, SIDE)
    # Opened twice: with the CPU forbidden, a provider that failed to load gives no hint of that.
    open_session(model.SerializeToString(), onnxruntime.SessionOptions(), target)
    options = onnxruntime.SessionOptions()
    if target["provider"] != CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    (actual,) = open_session(model.SerializeToString(), options, target).run(None, {"x": x})
    expected = x[..., :-1, :-1] + x[..., 1:, :-1] + x[..., :-1, 1:] + x[..., 1:, 1:]
    if not np.allclose(actual, expected, rtol=0.02):
        raise PressError("provider-broken", "It ran a convolution and got the wrong result.")


def _require_torch_cuda() -> None:
    import torch

    try:
        torch.ones(2, device="cuda").sum().item()
    except Exception as error:
        message = f"A pass needs torch on the GPU, and torch {torch.__version__} cannot use it. {brief(error)}"
        raise PressError("provider-broken", message, REPAIR) from error
