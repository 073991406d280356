"""Runs models beside their baseline and returns the raw samples. The runner does the statistics."""

from __future__ import annotations

import importlib
import os
import traceback
from dataclasses import asdict
from pathlib import Path

from . import input_set, models, pinning, timing
from .channel import Channel, Json
from .comparing import Comparing
from .content import Digests, digest_of
from .failure import brief
from .inputs.assets import Assets
from .other_load import OtherLoad
from .providers import CPU
from .roster import Roster

RUNTIMES = {
    "onnx": ("ONNX Runtime", "onnxruntime"),
    "pytorch": ("PyTorch", "torch"),
    "openvino": ("OpenVINO", "openvino"),
}


def measure(request: Json, channel: Channel) -> Json:
    # Torch's idle threads would spin while another model is timed.
    os.environ.update(OMP_WAIT_POLICY="PASSIVE", KMP_BLOCKTIME="0")
    candidates, on = request["candidates"], request["on"]
    # Other runtimes' threads would inherit the caller's one core.
    is_plain = all(model["format"] == "onnx" for model in [*candidates, request["baseline"] or candidates[0]])
    on["pinned"] = (
        is_plain and on["target"]["provider"] == CPU and bool(pinning.for_pool(on["threads"], pinning.cores()))
    )
    with channel.stage("measurement", "compare outputs"):
        roster = _roster(request, channel)
        has_baseline = len(roster) > len(candidates)
        classifies = "classification" in Assets(candidates[0]).task
        comparing = Comparing(roster, has_baseline, classifies, channel, request.get("remembered"))
        comparing.run()
        digests = [_digest(model, Digests(Path(request["digests"]))) for model in roster.models]
    with channel.stage("measurement", "time", alone=True), pinning.caller(on["pinned"]):
        others = OtherLoad()
        timer = timing.time_interleaved if roster.together else timing.time_in_visits
        timings = timer(roster, request["seconds"], channel)
        other_load = others.cores()

    subjects = [
        {"digest": digest, "samples": {"threads": roster.threads[at], "latency_ns": latency, **asdict(scores)}}
        for at, (digest, latency, scores) in enumerate(zip(digests, timings, comparing.scores, strict=True))
    ]
    return {
        "runtime": _runtime(candidates[0]["format"]),
        "count": comparing.count,
        "agreement_kind": comparing.kind,
        "labels": comparing.labels or [],
        "other_load": other_load,
        "blocks": None if roster.together else timing.VISITS // 2,
        "baseline": subjects[0] if has_baseline else None,
        "candidates": subjects[-len(candidates) :],
    }


def _roster(request: Json, channel: Channel) -> Roster:
    """With the baseline first, if it runs."""
    inputs, baseline = input_set.load(request["file"]), request["baseline"]
    if baseline is not None:
        roster = Roster([baseline, *request["candidates"]], inputs, request["on"], request["together"])
        try:
            roster.session(0).bind(roster.inputs[0].feeds[0])()
        except Exception as error:
            traceback.print_exception(error)
            channel.note("not-compared", f"The baseline does not run, so nothing was compared with it. {brief(error)}")
        else:
            return roster
    return Roster(request["candidates"], inputs, request["on"], request["together"])


def _digest(model: Json, digests: Digests) -> str | None:
    """The same for the same model, wherever it lies."""
    try:
        files = sorted(digests.of_file(file) for file in models.weight_files(model["olive"]))
    except OSError:
        return None
    return digest_of([files, model["olive"]["config"].get("inference_settings")])[:16] if files else None


def _runtime(model_format: str) -> str:
    name, module = RUNTIMES[model_format]
    return f"{name} {importlib.import_module(module).__version__.split('-')[0]}"
