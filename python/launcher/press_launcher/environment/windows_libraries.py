"""What a Windows library needs in order to load. It uses no package, since the interpreter may be the user's own."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator
from functools import cache

from ..failure import PressError

# ONNX Runtime imports the first two, and torch the others, which an old runtime lacks. No wheel brings them.
CPP_RUNTIME = ("msvcp140.dll", "msvcp140_1.dll", "msvcp140_atomic_wait.dll", "vcruntime140_threads.dll")
REDISTRIBUTABLE = "https://aka.ms/vc14/vc_redist.x64.exe"


@cache
def require_cpp_runtime() -> None:
    for name in CPP_RUNTIME:
        try:
            ctypes.CDLL(name)
        except OSError:
            message = f"Olive needs Microsoft's Visual C++ runtime, and Windows cannot load its {name}."
            hint = f"Install the latest Visual C++ Redistributable ({REDISTRIBUTABLE}), then retry."
            raise PressError("cpp-runtime-missing", message, hint) from None


def imported_dlls(image: bytes) -> Iterator[str]:
    """From the import table of a 64-bit PE file. Other names in it may be alternatives, or never be loaded."""
    (header,) = struct.unpack_from("<I", image, 0x3C)
    count, optional_size = struct.unpack_from("<H12xH", image, header + 6)
    sections = [struct.unpack_from("<12xI4xI", image, header + 24 + optional_size + 40 * at) for at in range(count)]

    def place(address: int) -> int:
        start, offset = max(section for section in sections if section[0] <= address)
        return int(offset + address - start)

    entry = place(struct.unpack_from("<I", image, header + 144)[0])
    while name := struct.unpack_from("<I", image, entry + 12)[0]:
        yield image[place(name) : image.index(0, place(name))].decode()
        entry += 20
