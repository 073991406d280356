"""Where a model spends its time, by operator type and provider, from ONNX Runtime's own profile."""

from __future__ import annotations

import json
import tempfile
from collections import defaultdict
from pathlib import Path

from ..backends.onnx_runtime import OnnxSession
from ..channel import Channel, Json
from ..messages import OperatorTime, Profile
from . import input_set

WARM_UP_CALLS = 3
CALLS = 20


def profile(request: Profile, channel: Channel) -> list[list[OperatorTime]]:
    """For each model. One in another format has no operators."""
    inputs = input_set.load(request["file"])
    found: list[list[OperatorTime]] = []
    with channel.stage("measurement", "profile", alone=True), tempfile.TemporaryDirectory() as folder:
        for done, model in enumerate(request["models"]):
            channel.progress(done, len(request["models"]), model["name"])
            if model["format"] != "onnx":
                found.append([])
                continue
            session = OnnxSession(model, request["on"], profile=Path(folder, "profile"))
            feeds = inputs[model["path"]].timed
            for number in range(WARM_UP_CALLS + CALLS):
                session.bind(feeds[number * len(feeds) // (WARM_UP_CALLS + CALLS)])()
            found.append(by_operator(json.loads(session.end_profile().read_text(encoding="utf-8", errors="replace"))))
            del session
    return found


def by_operator(events: list[Json]) -> list[OperatorTime]:
    calls = sorted(event["ts"] for event in events if event["name"] == "model_run")[WARM_UP_CALLS:]
    nodes: dict[tuple[str, str], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for event in events:
        if event["cat"] == "Node" and event["name"].endswith("_kernel_time") and event["ts"] >= calls[0]:
            facts = event["args"]
            nodes[facts["op_name"], facts["provider"]][event["name"].removesuffix("_kernel_time")] += event["dur"]
    return [
        {
            "operator": operator,
            "provider": provider,
            "nodes": list(own),
            "call_ns": sum(own.values()) * 1000 // len(calls),
        }
        for (operator, provider), own in nodes.items()
    ]
