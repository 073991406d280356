"""Turns exceptions into a code, a message and a hint."""

from __future__ import annotations

import errno
import importlib
import os
import re
import traceback
from collections.abc import Iterator
from typing import Any

from .messages import Problem
from .process.resident import readable, resident_and_peak

MESSAGE_LIMIT = 600
READ_THE_LOG = "The job's log has the full traceback."

HUB_REFUSALS = {"GatedRepoError", "RepositoryNotFoundError", "RevisionNotFoundError", "LocalTokenNotFoundError"}
NETWORK_FAULTS = {"ConnectError", "ConnectTimeout", "ProxyError", "OfflineModeIsEnabled", "LocalEntryNotFoundError"}
# Native code reports these as text, in exceptions of any type.
GPU_MEMORY_SIGNS = re.compile(
    r"CUDA out of memory|CUDA failure 2:|cudaErrorMemoryAllocation|CU(BLAS|DNN)_STATUS_ALLOC_FAILED"
)
# ONNX Runtime's arena says this for any device, and hides the device's own error.
ARENA_IS_FULL = "Failed to allocate memory for requested buffer"
GPU_PROVIDERS = ("CUDA", "Tensorrt", "NvTensorRT", "Dml", "MIGraphX", "ROCM", "WebGpu")
MEMORY_SIGNS = re.compile(r"bad.alloc|Failed to allocate memory|can(no|')t allocate memory|not enough memory", re.I)
NOT_FINITE = re.compile(r"scale issue|is not finite")
DISK_SIGNS = re.compile(
    r"No space left on device|Disk quota exceeded|not enough space on the disk|Not enough disk space"
)


class PressError(Exception):
    """A failure that is already in the user's words."""

    def __init__(self, code: str, message: str, hint: str = READ_THE_LOG) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def as_json(self) -> Problem:
        return {"code": self.code, "message": self.message, "hint": self.hint}


def brief(error: BaseException) -> str:
    """The exception on one bounded line."""
    if isinstance(error, PressError):
        return error.message
    text = " ".join(str(error).split())
    if len(text) > MESSAGE_LIMIT:
        text = text[:MESSAGE_LIMIT] + "…"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def out_of_memory(subject: str, peak_bytes: int) -> PressError:
    return PressError(
        "out-of-memory",
        f"{subject} ran out of memory. Its peak was {readable(peak_bytes)}.",
        "Close other programs, or use fewer calibration samples or a smaller model.",
    )


def explain(error: BaseException, subject: str = "Olive", code: str = "olive-failed") -> PressError:
    """Name the root cause where it is a known one, else the deepest exception and what raised it."""
    if isinstance(error, PressError):
        return error
    *_, deepest = _causes(error)
    # Olive's own wrapper says only that a pass has failed.
    outer = "" if error is deepest or type(error).__name__ == "OlivePassError" else f" That led to {brief(error)}"
    return recognise(error, subject) or PressError(code, f"{subject} failed with {brief(deepest)}{outer}")


def recognise(error: BaseException, subject: str) -> PressError | None:
    known = (_recognise(cause, subject) or _of_quantisation(cause, subject) for cause in _causes(error))
    return next(filter(None, known), None)


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__


def _recognise(error: BaseException, subject: str) -> PressError | None:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    said = str(error)
    is_on_gpu = os.environ.get("OLIVE_PRESS_PROVIDER", "").startswith(GPU_PROVIDERS)
    if GPU_MEMORY_SIGNS.search(said) or (is_on_gpu and ARENA_IS_FULL in said):
        hint = "Close other programs on the GPU, or use a smaller batch or a GPU with more memory."
        return PressError("out-of-gpu-memory", f"{subject} ran out of GPU memory. {brief(error)}", hint)
    if isinstance(error, MemoryError) or MEMORY_SIGNS.search(said) or getattr(error, "errno", None) == errno.ENOMEM:
        is_calibrating = any(frame.name == "collect_data" for frame in traceback.extract_tb(error.__traceback__))
        return out_of_memory(f"{subject}{', while calibrating,' if is_calibrating else ''}", resident_and_peak()[1])
    if DISK_SIGNS.search(said) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return PressError("disk-full", f"{subject} could not write: the disk is full.", "Free some space, then retry.")
    if isinstance(error, ModuleNotFoundError) and error.name:
        return PressError(
            "missing-package",
            f"{subject} needs the Python package `{error.name.partition('.')[0]}`, which its environment lacks.",
            "Name it in a requirements.txt beside the recipe, or install it if the interpreter is your own.",
        )
    if kinds & HUB_REFUSALS:
        return PressError(
            "hub-refused",
            f"Hugging Face refused the request: {brief(error)}",
            "Check the model's name. If it is private or gated, accept its licence and set HF_TOKEN.",
        )
    if kinds & NETWORK_FAULTS:
        return PressError(
            "no-network",
            f"{subject} needs a download that could not be made: {brief(error)}",
            "Check the model's name, the connection and HTTPS_PROXY, then retry.",
        )
    if "ValidationError" in kinds and hasattr(error, "errors"):
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        return PressError(
            "invalid-recipe", f"{subject} rejected its settings. {faults[:MESSAGE_LIMIT]}", "Correct the recipe."
        )
    return None


def _of_quantisation(error: BaseException, subject: str) -> PressError | None:
    functions = {frame.name for frame in traceback.extract_tb(error.__traceback__)}
    if "collect_data" in functions and "inhomogeneous" in str(error):
        message = (
            f"{subject} calibrates with a histogram, as Percentile and Entropy do, which needs inputs of one length."
        )
        return PressError("calibration-lengths", message, "Pad them, or set calibrate_method to MinMax.")
    if "collect_data" in functions and "run" in functions and "onnxruntime" in type(error).__module__:
        message = f"{subject} could not run the model on its calibration data. {brief(error)}"
        return PressError(
            "calibration-data", message, "Give its data config the names, types and shapes of the model's inputs."
        )
    if "quantize_model" in functions and "to be an initializer" in str(error):
        message = f"{subject} met weights that other nodes compute, and it takes only constants. {brief(error)}"
        return PressError("weights-computed", message, "Fold the constants first, as quant_preprocess does.")
    if "quantize_model" in functions and "DefaultTensorType" in str(error):
        message = (
            f"{subject} cannot tell the type of {_tensor_at_fault(error)}, "
            "which follows an operator that ONNX does not know, such as a fused one."
        )
        return PressError("types-unknown", message, "Set DefaultTensorType to 1, for float32, in its extra_options.")
    if "compute_data" in functions and "has not been collected" in str(error):
        hint = "Check its op_types_to_quantize and nodes_to_quantize against the model's nodes."
        return PressError("nothing-to-calibrate", f"{subject} found no node that it is to quantise.", hint)
    if "quantize_static" in functions and NOT_FINITE.search(str(error)):
        message = f"{subject} met NaN or infinity in {_tensor_at_fault(error)} while calibrating, which no range fits."
        hint = (
            "Check the calibration data. If such values belong there, put the nodes that read them in nodes_to_exclude."
        )
        return PressError("calibration-not-finite", message, hint)
    return None


def _tensor_at_fault(error: BaseException) -> str:
    """The quantiser's messages seldom name it, but the innermost of its loops over tensors does."""
    frames = [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)]
    names = [own[key] for own in frames for key in ("tensor", "tensor_name") if isinstance(own.get(key), str)]
    return f"`{names[-1]}`" if names else "a tensor"


def library(module: str, package: str) -> Any:
    """One that reads data or scores a task. A job's own interpreter may lack it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        hint = f"Add it to the job's environment (--with {package})."
        raise PressError("data-not-used", f"This task takes the package {package}.", hint) from None
