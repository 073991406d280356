"""Unpacks a lock's wheels for one system. Prints the imports that nothing meets, and the GPUs that have kernels.

Usage: real_wheels.py LOCK linux|win32 FOLDER
"""

import json
import mmap
import re
import struct
import subprocess
import sys
from collections import Counter
from fnmatch import fnmatch
from importlib.metadata import distributions
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
sys.path.insert(0, str(REPOSITORY / "python/launcher"))
from press_launcher.environment.gpu_libraries import folders  # noqa: E402
from press_launcher.environment.windows_libraries import CPP_RUNTIME  # noqa: E402

PLATFORMS = {"linux": "x86_64-manylinux_2_28", "win32": "x86_64-pc-windows-msvc"}
DRIVER = ["libcuda.so.1", "libnvidia-ml.so.1", "nvcuda.dll", "nvml.dll"]
# What manylinux lets a wheel take from any Linux.
LINUX = "ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1 libgcc_s.so.1"
LINUX += " libstdc++.so.6 libz.so.1 libresolv.so.2 libmvec.so.1 libatomic.so.1"
WINDOWS = "kernel32 ntdll advapi32 user32 gdi32 shell32 shlwapi ole32 oleaut32 ws2_32 wsock32 bcrypt bcryptprimitives"
WINDOWS += (
    " crypt32 ncrypt secur32 dbghelp imagehlp psapi pdh powrprof iphlpapi userenv version setupapi cfgmgr32 rpcrt4"
)
WINDOWS += " winhttp wininet msvcrt dxgi d3d12 dxcore combase netapi32 winmm wintrust webservices api-ms-win-* ext-ms-*"
WINDOWS += " windowscodecs"
OF_PYTHON = ["python3.dll", "python311.dll", "vcruntime140.dll", "vcruntime140_1.dll"]
SYSTEM = {"linux": LINUX.split(), "win32": [f"{name}.dll" for name in WINDOWS.split()] + OF_PYTHON}
# Whose kernels a job may run. Windows gets its CUDA torch from PyTorch's own index.
KERNELS = ["*onnxruntime_providers_cuda.*", "*onnxruntime-genai-cuda.*", "libtorch_cuda.so"]
FATBIN, PTX, FOR_ONE_GPU = struct.pack("<IHH", 0xBA55ED50, 1, 16), 1, 0x100000


def imports_of(library):
    headers = subprocess.run(["objdump", "--private-headers", library], capture_output=True, check=False).stdout
    return {name.decode().lower() for name in re.findall(rb"(?m)^\s+(?:NEEDED|DLL Name:)\s+(\S+)", headers)}


def unmet(site, platform):
    added = {file.name.lower() for folder in folders(platform, site, site, {}) for file in folder.iterdir()}
    always = [*DRIVER, *SYSTEM[platform], *CPP_RUNTIME]
    read = 0
    for wheel in distributions(path=[str(site)]):
        libraries = [site / file for file in wheel.files if re.search(r"\.(dll|pyd|so(\.\d+)*)$", file.name)]
        own = {library.name.lower() for library in libraries}
        for library in libraries:
            names = imports_of(library)
            read += len(names)
            lacking = {name for name in names - own - added if not any(fnmatch(name, it) for it in always)}
            yield from (f"{wheel.name.lower()} {library.name} {name}" for name in sorted(lacking))
    assert read > 100, "objdump read nothing"


def usual_kernels(library):
    """The code in its usual fat binary, apart from those with special kernels for one GPU."""
    kinds = Counter()
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        at = 0
        while (at := image.find(FATBIN, at)) >= 0:
            end, at, held = at + 16 + struct.unpack_from("<Q", image, at + 8)[0], at + 16, set()
            while at < end <= len(image):
                kind, header, size, capability, flags = struct.unpack_from("<H2xIQ12xI8xQ", image, at)
                held.add((capability, kind == PTX, bool(flags & FOR_ONE_GPU)))
                at += max(header + size, 1)
            kinds[frozenset(held)] += len(held) > 1
    usual = sorted(kinds.most_common(1)[0][0])
    return [{"capability": divmod(it[0], 10), "is_ptx": it[1], "is_for_one_gpu": it[2]} for it in usual]


def main(lock, platform, site):
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--require-hashes", "--python", sys.executable]
    install += ["--python-version", "3.11", "--python-platform", PLATFORMS[platform], "--target", site]
    subprocess.run([*install, "--requirement", REPOSITORY / f"python/locks/{lock}.txt"], check=True)
    with_kernels = [file for pattern in KERNELS for file in site.rglob(pattern)] if "cuda" in lock else []
    kernels = {library.name: usual_kernels(library) for library in with_kernels}
    json.dump({"unmet": list(unmet(site, platform)), "kernels": kernels}, sys.stdout)


main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
