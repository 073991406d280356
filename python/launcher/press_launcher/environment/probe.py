"""Reports what an environment holds, and proves that a new one can import Olive."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import platform
import re

from ..channel import Channel
from ..messages import Probe, Probed


def probe(request: Probe, _channel: Channel) -> Probed:
    for module in ("olive", "olive.workflows", "onnxruntime") if request["import"] else ():
        importlib.import_module(module)
    found = [package for package in importlib.metadata.distributions() if package.name]
    packages = {re.sub(r"[-_.]+", "-", package.name.lower()): package.version for package in found}
    origins = [json.loads(package.read_text("direct_url.json") or "{}") for package in found]
    return {
        "python": platform.python_version(),
        "packages": dict(sorted(packages.items())),
        "editable": any(origin.get("dir_info", {}).get("editable") for origin in origins),
    }
