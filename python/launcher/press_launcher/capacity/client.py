"""Finds the highest rate that a real endpoint holds, as its clients see it."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np

from ..backends.session import Feed
from ..channel import Channel
from ..failure import PressError
from ..measuring import input_set
from ..messages import Capacity, DriveEndpoint
from ..models.onnx_graph import Tensor
from ..serving.open_inference import datatype
from .line import Line, Sent
from .load import ALLOWED
from .trials import Plan, account, highest_rate

CONNECTIONS, BUSY_CONNECTIONS = 64, 16
MOST_BODIES = 1024
WARM_UP_SECONDS, ALONE_SECONDS, FEWEST_ALONE = 2.0, 1.0, 5
# Of the throughput. The first rate that is tried.
LIKELY_SHARE = 0.6


class Endpoint:
    def __init__(self, request: DriveEndpoint, feeds: list[Feed], inputs: list[Tensor]) -> None:
        self._path = f"/v2/models/{request['name']}/infer"
        # Shuffled, as the requests in process are.
        order = np.random.default_rng(0).permutation(len(feeds))[:MOST_BODIES]
        self._bodies = [_body(feeds[at], inputs) for at in order]
        self._connections = [HTTPConnection("127.0.0.1", request["port"]) for _ in range(CONNECTIONS)]

    def ask(self, connection: HTTPConnection, number: int) -> tuple[float, float, int] | None:
        """The seconds in the server's queue and in the model, and the batch size. Nothing, if the queue was full."""
        body, length = self._bodies[number % len(self._bodies)]
        connection.request("POST", self._path, body, {"Inference-Header-Content-Length": str(length)})
        response = connection.getresponse()
        answer = response.read()
        if response.status == 503:
            return None
        if response.status != 200:
            raise PressError("endpoint-failed", f"The endpoint answered {response.status}: {answer[:300]!r}")
        queue, inference = (float(it.partition("=")[2]) / 1000 for it in response.headers["Server-Timing"].split(","))
        return queue, inference, int(response.headers["Batch-Size"])

    def on_connections(self, count: int, work: Callable[[HTTPConnection], None]) -> None:
        with ThreadPoolExecutor(count) as threads:
            list(threads.map(work, self._connections[:count]))

    def keep_busy(self, count: int, seconds: float) -> list[float]:
        """Each of so many connections asks again as soon as it has its answer. Returns the latencies."""
        numbers, end, latencies = itertools.count(), time.perf_counter() + seconds, list[float]()

        def work(connection: HTTPConnection) -> None:
            while (began := time.perf_counter()) < end or len(latencies) < FEWEST_ALONE:
                self.ask(connection, next(numbers))
                latencies.append(time.perf_counter() - began)

        self.on_connections(count, work)
        return latencies

    def drive(self, line: Line) -> list[int]:
        """Sends each request at its moment. Returns the size of the batch that each was in."""
        numbers, sizes, began = itertools.count(), list[int](), time.perf_counter() + 0.1

        def work(connection: HTTPConnection) -> None:
            while line.misses <= line.give_up_after and (number := next(numbers)) < len(line.arrivals):
                time.sleep(max(began + line.arrivals[number] - time.perf_counter(), 0))
                sent, answer = time.perf_counter() - began, self.ask(connection, number)
                # A refusal is a miss, however soon it comes.
                finished = time.perf_counter() - began + (0 if answer else line.batcher.objective)
                queue, inference, size = answer or (0, 0, 1)
                line.finish(Sent(range(number, number + 1), sent + queue, inference, finished))
                sizes.append(size)

        self.on_connections(CONNECTIONS, work)
        line.sent.sort(key=lambda it: it.requests.start)
        return sizes


def drive_endpoint(request: DriveEndpoint, channel: Channel) -> Capacity:
    asked, model, serving = request["load"], request["model"], request["serving"]
    plan = Plan(asked["slo_ms"] / 1000, 0, asked["bursty"], asked["seed"], asked["seconds"])
    feeds = input_set.load(request["file"])[model["path"]].examples.feeds
    kinds = {datatype(kind): np.dtype(kind).name for kind in np.typecodes["AllInteger"] + "efd?O"}
    endpoint = Endpoint(request, feeds, [Tensor(it["name"], kinds[it["datatype"]], ()) for it in request["takes"]])
    found: Capacity = {"inputs": request["inputs"], "format": model["format"], "grid": [], "trials": []}

    def attempt(rate: float) -> bool:
        channel.say(f"{rate:.4g} requests/s over HTTP")
        sizes = endpoint.drive(line := plan.line(rate, 1, len(found["trials"])))
        # A batch of n was counted n times.
        batches = {"mean_batch": len(sizes) / sum(1 / size for size in sizes), "largest_batch": max(sizes)}
        found["trials"].append(account(line, rate, serving) | batches)  # type: ignore[arg-type]
        return found["trials"][-1]["holds"]

    with channel.stage("measurement", "load over HTTP", alone=True):
        began = time.perf_counter()
        ceiling = len(endpoint.keep_busy(BUSY_CONNECTIONS, WARM_UP_SECONDS)) / (time.perf_counter() - began)
        if asked["rate"]:
            attempt(asked["rate"])
        else:
            alone = float(np.quantile(endpoint.keep_busy(1, ALONE_SECONDS), 1 - ALLOWED, method="inverted_cdf"))
            has_held = alone <= plan.objective and highest_rate(ceiling * LIKELY_SHARE, ceiling * 1.1, attempt) > 0
            best = len(found["trials"]) - 1 if has_held else None
            found["batched"], found["unbatched"] = (best, None) if serving["max_batch"] > 1 else (None, best)
            found["alone_ms"] = alone * 1000
    return found


def _body(feed: Feed, inputs: list[Tensor]) -> tuple[bytes, int]:
    """With binary tensors, as tritonclient sends them, and the length of the JSON before those."""
    listed, binary = [], []
    for item in inputs:
        array = np.asarray(feed[item.name], item.dtype)
        is_text = item.dtype == "object"
        own = {"data": array.ravel().tolist()} if is_text else {"parameters": {"binary_data_size": array.nbytes}}
        listed.append({"name": item.name, "datatype": datatype(item.dtype), "shape": array.shape, **own})
        binary += [] if is_text else [array.tobytes()]
    head = json.dumps({"inputs": listed, "parameters": {"binary_data_output": True}}).encode()
    return b"".join([head, *binary]), len(head)
