"""Proves that a new environment can import Olive, and reports what it holds."""

from __future__ import annotations

import importlib
import importlib.metadata
import platform

from .channel import Channel, Json


def probe(_request: Json, _channel: Channel) -> Json:
    for module in ("olive", "onnxruntime"):
        importlib.import_module(module)
    packages = {
        package.name.lower().replace("_", "-"): package.version for package in importlib.metadata.distributions()
    }
    return {"python": platform.python_version(), "packages": dict(sorted(packages.items()))}
