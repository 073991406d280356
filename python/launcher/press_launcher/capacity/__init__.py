"""Finds how many requests a second a model can take in time. `docs/reference/capacity.md` has the method."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from .. import backends
from ..backends import tensorrt
from ..backends.providers import provider_options, tuned_options
from ..channel import Channel
from ..failure import brief
from ..measuring import input_set
from ..measuring.other_load import OtherLoad
from ..messages import Capacity, FindCapacity, Serving
from ..models.onnx_graph import Interface, read_graph
from .grid import Curve, layouts
from .line import Line
from .load import ALLOWED
from .server import Requests, Server
from .trials import Plan, account, highest_rate

# Where nothing is predicted to hold, as a share of the throughput.
LOW_RATE = 0.1


def find_capacity(request: FindCapacity, channel: Channel) -> Capacity:
    asked, model, on = request["load"], request["model"], request["on"]
    plan = Plan(asked["slo_ms"] / 1000, asked["wait_ms"] / 1000, asked["bursty"], asked["seed"], asked["seconds"])
    declared = backends.of(model).interface(model) if model["format"].startswith("onnx") else None
    requests, others = _requests(request, declared, channel), OtherLoad()
    found: Capacity = {"inputs": request["inputs"], "fixed_batch": requests.fixed, "grid": [], "trials": []}
    tuned = tuned_options(model, on["target"]["provider"])
    found["provider_options"] = provider_options(on["target"], None, tuned)
    found["format"] = model["format"]
    found["has_batch_axis"] = _has_batch_axis(declared) if declared and model["format"] == "onnx" else None
    server = lru_cache(1)(lambda count, threads: Server(model, on, count, threads, requests))

    def attempt(serving: Serving, rate: float) -> bool:
        channel.say(f"{rate:.4g} requests/s, in batches of up to {serving['max_batch']}")

        def served() -> Line:
            line = plan.line(rate, serving["max_batch"], len(found["trials"]))
            server(serving["sessions"], serving["threads"]).serve(line)
            return line

        found["trials"].append(account(tensorrt.free_of_builds(served), rate, serving))
        return bool(found["trials"][-1]["holds"])

    if asked["rate"] and asked["serving"]:
        with channel.stage("measurement", "load", alone=True):
            server(asked["serving"]["sessions"], asked["serving"]["threads"]).time_batches(1, 0.5, 3)
            attempt(asked["serving"], asked["rate"])
        return {**found, "other_load": others.cores()}

    with channel.stage("measurement", "batch sizes", alone=True):
        others, curves = OtherLoad(), []
        for count, threads in layouts(on["threads"], on["target"]["device"] != "cpu", request["fitting"]):
            channel.say(f"{count} × {threads} threads")
            server.cache_clear()
            curves.append(Curve.measure(server(count, threads), threads, plan.objective))
            found["grid"] += curves[-1].points()
    tails = [float(np.quantile(curve.seconds[1], 1 - ALLOWED, method="inverted_cdf")) for curve in curves]
    found["alone_ms"] = min(tails) * 1000
    usable = [curve for curve, tail in zip(curves, tails, strict=True) if tail <= plan.objective]
    batched = [(curve, most) for curve in usable if (most := curve.best_batch())]

    def best_trial(name: str, choices: list[tuple[Curve, int]]) -> int | None:
        if not choices:
            return None
        with channel.stage("measurement", f"load, {name}", alone=True):
            return len(found["trials"]) - 1 if _search(plan, choices, attempt) else None

    found["unbatched"] = best_trial("unbatched", [(curve, 1) for curve in usable])
    found["batched"] = best_trial("batched", batched)
    if (
        found["batched"] is not None
        and model["format"] == "onnx"
        and read_graph(Path(model["path"])).quantises_dynamically
    ):
        message = "The model is quantised dynamically, so in a batch one request changes the answers to the others."
        channel.note("inexact-batches", message, "`serve` runs each alone, unless you allow that (--inexact-batches).")
    return {**found, "other_load": others.cores()}


def _search(plan: Plan, choices: list[tuple[Curve, int]], attempt: Callable[[Serving, float], bool]) -> bool:
    """On the layout that promises most. Whether a rate held, which the last trial then shows."""
    predicted = [(curve.predict(plan, most), curve, most) for curve, most in choices]
    guess, curve, most = max(predicted, key=lambda it: (it[0], -np.mean(it[1].seconds[1])))
    ceiling = curve.ceiling(most)
    return highest_rate(guess or ceiling * LOW_RATE, ceiling, lambda rate: attempt(curve.serving(most), rate)) > 0


def _has_batch_axis(declared: Interface) -> bool:
    """As Triton decides it: every input and output has a first axis, and it is free."""
    return all(it.shape and not isinstance(it.shape[0], int) for it in [*declared.inputs, *declared.outputs])


def _requests(request: FindCapacity, declared: Interface | None, channel: Channel) -> Requests:
    model = request["model"]
    feeds = input_set.load(request["file"])[model["path"]].examples.feeds
    inputs = declared.inputs if declared else []
    fixed = {
        item.shape[0] if len(item.shape) > 1 else 1 for item in inputs if item.shape and isinstance(item.shape[0], int)
    }
    requests = Requests(feeds, None if not fixed else int(fixed.pop()) if len(fixed) == 1 else 1)
    # So that every engine is fastest at a single request, and not at the largest batch that has been tried.
    tensorrt.expect(model, request["on"], lambda: [requests.batch(at, 1) for at in range(len(feeds))])
    if requests.fixed != 1:
        server = Server(model, request["on"], 1, request["on"]["threads"], requests)
        try:
            server.answer(server.sessions[0], 0, 2)
        except Exception as error:
            traceback.print_exception(error)
            channel.note("not-batched", f"The model fails on a batch of two, so requests go alone. {brief(error)}")
            return Requests(feeds, 1)
    return requests
