"""Runs models beside their baseline and returns the raw samples. The runner does the statistics."""

from __future__ import annotations

import importlib
import os
import traceback
from pathlib import Path

from .. import backends
from ..backends import pinning, tensorrt
from ..backends.openvino import OpenVinoSession
from ..backends.providers import CPU
from ..channel import Channel
from ..failure import PressError, brief
from ..messages import Measure, Measured, Model, ModelToMeasure, Sampled
from ..models import weight_files
from ..models.content import Digests, digest_of
from . import generating, input_set, scoring, timing
from .loaded_models import LoadedModels
from .other_load import OtherLoad


def measure(request: Measure, channel: Channel) -> Measured:
    # Torch's idle threads would spin while another model is timed.
    os.environ.update(OMP_WAIT_POLICY="PASSIVE", KMP_BLOCKTIME="0")
    candidates, on = request["candidates"], request["on"]
    # Other runtimes' threads would inherit the caller's one core.
    is_plain = all(model["format"].startswith("onnx") for model in [*candidates, request["baseline"] or candidates[0]])
    pinned = is_plain and on["target"]["provider"] == CPU and bool(pinning.for_pool(on["threads"], pinning.cores()))
    with channel.stage("measurement", "compare outputs"):
        models = _load(request, pinned, channel)
        has_baseline = len(models) > len(candidates)
        _note_precision(models, channel)
        digests = [_unchanged_digest(model, Digests(Path(request["digests"]))) for model in models.models]
        scorers, count = scoring.score(models, has_baseline, request, channel)
    with channel.stage("measurement", "time", alone=True), pinning.caller(pinned):
        others = OtherLoad()
        timer = timing.time_interleaved if models.together else timing.time_in_visits
        timings = timer(models, request["seconds"], channel)
        generations = generating.time_tokens(models, channel) if request["generates"] else [[]] * len(models)
        other_load = others.cores()

    sampled: list[Sampled] = [
        {
            "digest": digests[at],
            "threads": models.threads[at],
            "latency_ns": timings[at],
            "audio_seconds": timing.audio_seconds(models, at, len(timings[at])),
            "engine_build_seconds": tensorrt.build_seconds(models.models[at], on),
            "generations": generations[at],
            "classes": scorers[at].classes,
            "scores": scorers[at].scores,
        }
        for at in range(len(models))
    ]
    backend = backends.of(candidates[0])
    has_classes = all(scorer.classes and scorer.uses_labels for scorer in scorers)
    return {
        "runtime": f"{backend.NAME} {importlib.import_module(backend.PACKAGE).__version__.split('-')[0]}",
        "count": count,
        "labels": (has_classes and models.inputs[0].examples.labels) or [],
        "other_load": other_load,
        "blocks": None if models.together else timing.VISITS // 2,
        "baseline": sampled[0] if has_baseline else None,
        "candidates": sampled[-len(candidates) :],
    }


def _load(request: Measure, pinned: bool, channel: Channel) -> LoadedModels:
    """With the baseline first, if it runs."""
    inputs, baseline = input_set.load(request["file"]), request["baseline"]
    if baseline is not None:
        models = LoadedModels([baseline, *request["candidates"]], inputs, request["on"], request["together"], pinned)
        try:
            session = models.session(0)
            # An ONNX original declares its inputs, so where it fails on them, the scoring says that they do not fit.
            if not baseline["format"].startswith("onnx"):
                session.bind(models.inputs[0].examples.each[0].feeds[0])()
        except Exception as error:
            traceback.print_exception(error)
            channel.note("not-compared", f"The baseline does not run, so nothing was compared with it. {brief(error)}")
        else:
            return models
    return LoadedModels(request["candidates"], inputs, request["on"], request["together"], pinned)


def _note_precision(models: LoadedModels, channel: Channel) -> None:
    if any(it["format"] == "openvino" for it in models.models):
        first = models.session(0)
        if isinstance(first, OpenVinoSession) and first.precision != "f32":
            message = f"On this hardware OpenVINO computes float32 as {first.precision}, in the baseline too."
            channel.note("reduced-precision", message, "That is its default, and so what a deployment here would do.")


def _unchanged_digest(model: ModelToMeasure, digests: Digests) -> str | None:
    digest = _digest(model, digests)
    if model.get("digest") not in (None, digest):
        message = f"{model['name']} has changed since it was last measured: {model['path']} holds another model."
        raise PressError("baseline-changed", message, "Rerun the job, or choose another baseline (--baseline).")
    return digest


def _digest(model: Model, digests: Digests) -> str | None:
    """The same for the same model, wherever it lies."""
    try:
        files = sorted(digests.of_file(file) for file in weight_files(model["olive"]))
    except OSError:
        return None
    return digest_of([files, model["olive"]["config"].get("inference_settings")])[:16] if files else None
