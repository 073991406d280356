"""Finds the CUDA, cuDNN and TensorRT folders, puts them on the path, and names a library that is missing."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from .windows_libraries import imported_dlls

CUDA, TENSORRT = "CUDAExecutionProvider", "TensorrtExecutionProvider"
NVIDIA_PROVIDERS = (CUDA, TENSORRT, "NvTensorRTRTXExecutionProvider")
# Set once the libraries are on the path, so that the restart happens once.
APPLIED = "OLIVE_PRESS_LIBRARIES"

PIP_FOLDERS = {
    "linux": ("nvidia/*/lib", "tensorrt_libs"),
    "win32": ("nvidia/*/bin/x86_64", "nvidia/*/bin", "tensorrt_libs", "torch/lib"),
}
ROOT_VARIABLES = ("CUDA_PATH", "CUDA_HOME", "CUDNN_PATH", "CUDNN_HOME", "TENSORRT_ROOT", "TRT_ROOT")
BELOW_A_ROOT = {"linux": ("lib64", "lib"), "win32": ("bin/x64", "bin", "lib")}
SYSTEM_FOLDERS = {
    "linux": ("usr/local/cuda*/lib64", "opt/cuda/lib64", "usr/local/TensorRT-10*/lib", "opt/TensorRT-10*/lib"),
    "win32": (
        "NVIDIA GPU Computing Toolkit/CUDA/v*/bin/x64",
        "NVIDIA GPU Computing Toolkit/CUDA/v*/bin",
        "NVIDIA/CUDNN/v9*/bin/*",
    ),
}
NVIDIAS_DLLS = ("cu", "nv")
CUDNN = "cudnn64_9.dll" if sys.platform == "win32" else "libcudnn.so.9"


def folders(platform: str, site_packages: Path, system_root: Path, variables: Mapping[str, str]) -> list[Path]:
    """The environment's own libraries come first, since they are the ones that match its ONNX Runtime."""
    found = [folder for pattern in PIP_FOLDERS[platform] for folder in sorted(site_packages.glob(pattern))]
    roots = [Path(variables[name]) for name in ROOT_VARIABLES if variables.get(name)]
    found += [root / below for root in roots for below in BELOW_A_ROOT[platform]]
    found += [folder for pattern in SYSTEM_FOLDERS[platform] for folder in sorted(system_root.glob(pattern))[::-1]]
    return [folder for folder in dict.fromkeys(found) if folder.is_dir()]


def put_on_path() -> None:
    """On Linux this starts the process again, because the loader reads LD_LIBRARY_PATH only once."""
    if os.environ.get("OLIVE_PRESS_PROVIDER") not in NVIDIA_PROVIDERS or APPLIED in os.environ:
        return
    root = Path(os.environ.get("PROGRAMFILES", "C:/Program Files") if sys.platform == "win32" else "/")
    found = [str(folder) for folder in folders(sys.platform, Path(sysconfig.get_path("platlib")), root, os.environ)]
    variable = "PATH" if sys.platform == "win32" else "LD_LIBRARY_PATH"
    os.environ[APPLIED] = "1"
    os.environ[variable] = os.pathsep.join(filter(None, [*found, os.environ.get(variable)]))
    if sys.platform == "win32":
        # Python ignores PATH for its extension modules, and ONNX Runtime ignores these folders for its providers.
        for folder in found:
            os.add_dll_directory(folder)
    else:
        os.execv(sys.executable, sys.orig_argv)


def load_torch_first() -> None:
    """On Windows, torch fails to load once ONNX Runtime has loaded other copies of the same DLLs."""
    if sys.platform == "win32" and APPLIED in os.environ:
        importlib.import_module("torch")


def missing(provider: str) -> list[str]:
    """The libraries that the provider needs and the loader cannot find."""
    package = importlib.util.find_spec("onnxruntime")
    if provider not in (CUDA, TENSORRT) or package is None or package.origin is None:
        return []
    names = ["cuda", "tensorrt"] if provider == TENSORRT else ["cuda"]
    own = Path(package.origin).with_name("capi")
    libraries = [library for name in names for library in own.glob(f"*onnxruntime_providers_{name}.*")]
    if sys.platform == "win32":
        imported = {name for library in libraries for name in imported_dlls(library.read_bytes())}
        lacking = {name for name in imported if name.startswith(NVIDIAS_DLLS) and not _loads(name)}
    else:
        listings = [subprocess.run(["ldd", it], capture_output=True, text=True, check=False).stdout for it in libraries]
        lacking = {name for listing in listings for name in re.findall(r"(\S+) => not found", listing)}
    # ONNX Runtime may open cuDNN only when an operator needs it.
    return sorted(lacking | ({CUDNN} if libraries and not _loads(CUDNN) else set()))


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name, winmode=0)
    except OSError:
        return False
    return True
