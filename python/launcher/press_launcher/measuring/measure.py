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
from ..backends.session import SPIN_SECONDS
from ..channel import Channel
from ..failure import brief
from ..messages import Measure, Measured, Model, ModelToMeasure, Sampled
from ..models.content import Digests
from . import generating, input_set, scoring, timing
from .loaded_models import LoadedModels
from .other_load import OtherLoad
from .output_cache import cache_of, unchanged_digest


def measure(request: Measure, channel: Channel) -> Measured:
    # Torch's threads, too, must have stopped spinning by the end of a pause.
    os.environ.update(GOMP_SPINCOUNT="50000", KMP_BLOCKTIME=f"{SPIN_SECONDS * 1000:.0f}")
    candidates, on = request["candidates"], request["on"]
    # Other runtimes' threads would inherit the caller's one core.
    is_plain = all(model["format"].startswith("onnx") for model in [*candidates, request["baseline"] or candidates[0]])
    pinned = is_plain and on["target"]["provider"] == CPU and bool(pinning.for_pool(on["threads"], pinning.cores()))
    with channel.stage("measurement", "compare outputs"):
        models = _load(request, pinned, channel)
        has_baseline = len(models) > len(candidates)
        _note_precision(models, channel)
        digests = [unchanged_digest(model, Digests(Path(request["digests"]))) for model in models.models]
        each = zip(models.models, digests, strict=True)
        caches = [cache_of(model, digest, request["outputs"], on, len(models)) for model, digest in each]
        scorers, count = scoring.score(models, caches, has_baseline, request, channel)
        del caches
        models.restore_one_caller()
    with channel.stage("measurement", "time", alone=True), pinning.caller(pinned):
        others = OtherLoad()
        by_generation = request["generates"] and generating.are_language_models(models)
        visits = timing.HURRIED_VISITS if request["scoring_seconds"] else timing.FEWEST_VISITS
        visits = timing.FEW_VISITS if by_generation else visits
        timer = timing.time_together if models.together else timing.time_apart
        timings = timer(models, request["seconds"], channel, visits)
        generations = generating.time_tokens(models, channel) if request["generates"] else [[]] * len(models)
        other_load = others.cores()

    sampled: list[Sampled] = [
        {
            "digest": digests[at],
            "threads": models.threads[at],
            "latency_ns": timings.latency_ns[at],
            "audio_seconds": timing.audio_seconds(models, at, len(timings.latency_ns[at])),
            "engine_build_seconds": tensorrt.build_seconds(models.models[at], on),
            "generations": generations[at],
            "classes": scorers[at].classes,
            "scores": scorers[at].scores,
        }
        for at in range(len(models))
    ]
    has_classes = all(scorer.classes and scorer.uses_labels for scorer in scorers)
    return {
        "runtime": " and ".join(sorted({_runtime(model) for model in candidates})),
        "count": count,
        "labels": ((has_classes and models.inputs[0].examples.labels) or [])[:count],
        "other_load": other_load,
        "blocks": None if models.together else visits // 2,
        "calls_per_visit": timings.calls_per_visit,
        "spins": models.spins,
        "by_generation": by_generation,
        "baseline": sampled[0] if has_baseline else None,
        "candidates": sampled[-len(candidates) :],
    }


def _load(request: Measure, pinned: bool, channel: Channel) -> LoadedModels:
    """With the baseline first, if it runs."""
    inputs, baseline = input_set.load(request["file"]), request["baseline"]

    def for_scoring(chosen: list[ModelToMeasure]) -> LoadedModels:
        models = LoadedModels(chosen, inputs, request["on"], request["together"], pinned)
        models.share_cores_among_callers()
        return models

    if baseline is not None:
        models = for_scoring([baseline, *request["candidates"]])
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
    return for_scoring(request["candidates"])


def _runtime(model: Model) -> str:
    backend = backends.of(model)
    return f"{backend.NAME} {importlib.import_module(backend.PACKAGE).__version__.split('-')[0]}"


def _note_precision(models: LoadedModels, channel: Channel) -> None:
    place = next((at for at, it in enumerate(models.models) if it["format"] == "openvino"), None)
    if place is not None and isinstance(own := models.session(place), OpenVinoSession) and own.precision != "f32":
        too = ", in the baseline too" * isinstance(models.session(0), OpenVinoSession)
        message = f"On this hardware OpenVINO computes float32 as {own.precision}{too}."
        channel.note("reduced-precision", message, "That is its default, and so what a deployment here would do.")
