"""Runs a model beside its baseline and returns the raw samples. The runner does the statistics."""

from __future__ import annotations

import importlib
import os
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from . import quality, sessions
from .channel import Channel, Json
from .failure import PressError, brief
from .input_set import InputSet
from .sessions import Feed, Session
from .timing import time_interleaved

# The user's data is always run whole. Other inputs are cut short for a slow model.
COMPARING_SECONDS = 20
FEWEST_INPUTS = 16
RUNTIMES = {
    "onnx": ("ONNX Runtime", "onnxruntime"),
    "pytorch": ("PyTorch", "torch"),
    "openvino": ("OpenVINO", "openvino"),
}


@dataclass
class Comparison:
    """Per input: each model's top class, and how far the two agree."""

    kind: str | None = None
    agreement: list[float] = field(default_factory=list)
    classes: list[int] = field(default_factory=list)
    baseline_classes: list[int] = field(default_factory=list)


def measure(request: Json, channel: Channel) -> Json:
    # Torch's idle threads would spin while the other model is timed.
    os.environ.update(OMP_WAIT_POLICY="PASSIVE", KMP_BLOCKTIME="0")
    inputs = InputSet.load(Path(request["file"]))
    with channel.stage("measurement", "compare outputs"):
        candidate = sessions.load(request["candidate"], request["on"])
        baseline = _working_baseline(request, inputs.feeds[0], channel)
        task = (request["candidate"]["olive"]["config"].get("model_attributes") or {}).get("hf_task", "")
        comparison = _compare(baseline, candidate, inputs, "classification" in task, channel)
    with channel.stage("measurement", "time", alone=True):
        timings = time_interleaved([candidate, baseline] if baseline else [candidate], inputs.feeds, channel)

    def samples(session: Session, latency: list[int], classes: list[int], agreement: list[float]) -> Json:
        return {"threads": session.threads, "latency_ns": latency, "classes": classes, "agreement": agreement}

    return {
        "runtime": _runtime(request["candidate"]["format"]),
        "count": len(inputs.feeds),
        "agreement_kind": comparison.kind,
        "labels": inputs.labels if inputs.labels and comparison.classes else [],
        "candidate": samples(candidate, timings[0], comparison.classes, comparison.agreement),
        "baseline": samples(baseline, timings[1], comparison.baseline_classes, []) if baseline else None,
    }


def _runtime(model_format: str) -> str:
    name, module = RUNTIMES[model_format]
    return f"{name} {importlib.import_module(module).__version__.split('-')[0]}"


def _working_baseline(request: Json, feed: Feed, channel: Channel) -> Session | None:
    if request["baseline"] is None:
        return None
    try:
        session = sessions.load(request["baseline"], request["on"])
        session.bind(feed)()
    except Exception as error:
        traceback.print_exception(error)
        channel.note("not-compared", f"The baseline does not run, so nothing was compared with it. {brief(error)}")
        return None
    return session


def _run(session: Session, feed: Feed) -> Feed:
    return session.outputs(session.bind(feed)())


def _run_beside_baseline(candidate: Session, feed: Feed, number: int) -> Feed:
    try:
        return _run(candidate, feed)
    except Exception as error:
        raise PressError(
            "output-does-not-run",
            f"The model loads, but fails on input {number + 1}, which its baseline runs. {brief(error)}",
            "Remove passes from the end of the recipe to find the one that breaks it.",
        ) from error


def _compare(
    baseline: Session | None, candidate: Session, inputs: InputSet, classifier: bool, channel: Channel
) -> Comparison:
    result = Comparison()
    scores: str | None = None
    pairs: dict[str, str] = {}
    enough_by = time.monotonic() + COMPARING_SECONDS
    for number, feed in enumerate(inputs.feeds):
        if inputs.origin != "file" and number >= FEWEST_INPUTS and time.monotonic() > enough_by:
            del inputs.feeds[number:]
            break
        channel.progress(number, len(inputs.feeds), f"input {number + 1} of {len(inputs.feeds)}")
        expected = _run(baseline, feed) if baseline else {}
        actual = _run_beside_baseline(candidate, feed, number) if baseline else _run(candidate, feed)
        if number == 0:
            scores = quality.class_scores(actual, classifier)
            pairs = _pairs(expected, actual, channel) if baseline else {}
            scores = _check_labels(scores, actual, inputs, channel)
            result.kind = None if not pairs else "top_class" if scores in pairs else "cosine"
        if scores is not None:
            result.classes.append(int(quality.top_classes(actual[scores])[0]))
        if scores is not None and scores in pairs:
            reference = expected[pairs[scores]].reshape(actual[scores].shape)
            result.baseline_classes.append(int(quality.top_classes(reference)[0]))
            result.agreement.append(quality.same_top_class(reference, actual[scores]))
        elif pairs:
            result.agreement.append(min(quality.similarity(expected[old], actual[new]) for new, old in pairs.items()))
    return result


def _pairs(expected: Feed, actual: Feed, channel: Channel) -> dict[str, str]:
    try:
        return quality.match_outputs(expected, actual)
    except PressError as difference:
        channel.note(difference.code, f"Agreement was not measured. {difference.message}")
        return {}


def _check_labels(scores: str | None, outputs: Feed, inputs: InputSet, channel: Channel) -> str | None:
    """Labels make a classifier of a model whose output has no telling name, if they fit it."""
    if inputs.labels is None:
        return scores
    labelled = scores or (quality.class_scores(outputs, known_classifier=True) if len(outputs) == 1 else None)
    if labelled is None:
        reason = "The model gives no score per class."
    elif max(inputs.labels) >= (classes := outputs[labelled].shape[1]):
        reason = f"The data has the label {max(inputs.labels)}, and the model's classes are 0 to {classes - 1}."
    else:
        return labelled
    channel.note("labels-not-used", f"Accuracy was not measured. {reason}")
    inputs.labels = None
    return scores
