import ctypes
import importlib.util
from pathlib import Path

import pytest
from press_launcher.environment import windows_libraries
from press_launcher.environment.gpu_libraries import folders
from press_launcher.failure import PressError

LAYOUTS = {
    "linux": [
        "site/nvidia/cu13/lib",
        "site/nvidia/cublas/lib",
        "site/nvidia/cudnn/lib",
        "site/tensorrt_libs",
        "toolkit/lib64",
        "system/usr/local/cuda-13.0/lib64",
        "system/usr/local/cuda-12.8/lib64",
    ],
    "win32": [
        "site/nvidia/cu13/bin/x86_64",
        "site/nvidia/cu13/bin",
        "site/nvidia/cudnn/bin",
        "site/tensorrt_libs",
        "site/torch/lib",
        "toolkit/bin",
        "system/NVIDIA GPU Computing Toolkit/CUDA/v12.8/bin",
        "system/NVIDIA/CUDNN/v9.8/bin/12.8",
    ],
}


@pytest.mark.parametrize("platform", LAYOUTS)
def test_the_environments_libraries_come_before_the_systems(tmp_path, platform):
    for folder in [*LAYOUTS[platform], "site/nvidia/cudnn/include"]:
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    found = folders(platform, tmp_path / "site", tmp_path / "system", {"CUDA_PATH": str(tmp_path / "toolkit")})
    assert [folder.relative_to(tmp_path).as_posix() for folder in found] == LAYOUTS[platform]


def test_only_the_dlls_that_a_file_imports_count():
    program = Path(importlib.util.find_spec("setuptools").origin).with_name("cli-64.exe").read_bytes()
    imported = list(windows_libraries.imported_dlls(program + b"\0cudart64_12.dll\0"))
    assert "KERNEL32.dll" in imported
    assert all(name.endswith(".dll") and "cudart" not in name for name in imported)


@pytest.mark.parametrize("missing", ["msvcp140_1.dll", "vcruntime140_threads.dll"])
def test_a_missing_or_old_cpp_runtime_is_named_with_its_fix(monkeypatch, missing):
    def load(name):
        if name == missing:
            raise FileNotFoundError(name)

    monkeypatch.setattr(ctypes, "CDLL", load)
    with pytest.raises(PressError, match=rf"Visual C\+\+ runtime.*{missing}") as raised:
        windows_libraries.require_cpp_runtime.__wrapped__()
    assert "vc_redist.x64.exe" in raised.value.hint
