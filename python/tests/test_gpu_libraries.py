import pytest
from press_launcher.environment.gpu_libraries import DLL_NAME, folders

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


def test_a_providers_dlls_are_read_from_its_library():
    library = b"\0KERNEL32.dll\0cublasLt64_13.dll\0cudnn64_9.dll\0nvinfer_10.dll\0"
    assert DLL_NAME.findall(library) == [b"cublasLt64_13.dll", b"cudnn64_9.dll", b"nvinfer_10.dll"]
