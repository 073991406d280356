"""Loads a model to serve, and answers the requests that are passed on to it, several at a time."""

from __future__ import annotations

import base64
import io
import json
import signal
import tempfile
import threading
import traceback
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .. import backends, models
from ..backends.session import Feed
from ..channel import Channel
from ..failure import brief
from ..messages import Answered, AnswerRequests, HttpRequest, LoadServer, Placement, ServedModel, Serving
from ..models.onnx_graph import Interface, Tensor, read_graph
from ..predicting.decoding import Decoding
from ..using.assets import write_assets
from ..using.loaded import LoadedModel
from ..using.predictor import predictor_for
from ..using.trying import as_json, reason_of
from . import open_inference
from .batcher import Batcher
from .joining import Joining, joining_for
from .sessions import Sessions, Waiting

MOST_PREDICTING = 64
# For the request that follows in this process.
_loaded: list[Worker] = []


def load_server(request: LoadServer, channel: Channel) -> ServedModel:
    _loaded[:] = [Worker(request, channel)]
    return _loaded[0].described


def answer_requests(request: AnswerRequests, channel: Channel) -> None:
    # A service manager signals every process at once, and what has been accepted must still be answered.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while (asked := channel.receive()) is not None:
        _loaded[0].take(asked)


class TooLargeError(ValueError):
    """Of a body, once it is unpacked."""


class Worker:
    def __init__(self, request: LoadServer, channel: Channel) -> None:
        self._request, self._channel, of, settings = request, channel, request["of"], request["settings"]
        own = self._first = LoadedModel(of["model"], self._placement(settings["batched"]))
        predictor = self._predictor = predictor_for(of, own, [], channel)
        samples = [own.complete(it.feeds[0]) for it in predictor.examples]
        joining = self._joining(samples) if settings["batched"]["max_batch"] > 1 else None
        serving: Serving = settings["batched"] if joining else {**settings["alone"], "max_batch": 1}
        if serving["threads"] != settings["batched"]["threads"]:
            own = self._first = self._load(serving)
        sessions = [own, *(self._load(serving) for _ in range(serving["sessions"] - 1))]
        for model in sessions:
            model.load(writes := predictor.plan.takes("write"))
            if not writes:
                model.call(samples[0])
        batcher = Batcher(settings["slo_ms"] / 1000, serving["max_batch"], settings["wait_ms"] / 1000 * bool(joining))
        self._sessions = Sessions(sessions, batcher, joining)

        declared = backends.of(of["model"]).interface(of["model"])
        is_declared = declared and all(it.shape for it in declared.outputs)
        outputs = declared.outputs if declared and is_declared else _outputs_of(own.call(samples[0]))
        self._interface = Interface(predictor.model.signature.inputs, outputs)
        write_assets(predictor.model, predictor.has_tokenizer, folder := Path(tempfile.mkdtemp()))
        self._answer_to = predictor.on(self, folder)
        self._predicting, self._calls = ThreadPoolExecutor(MOST_PREDICTING), threading.local()
        # A tokenizer of Transformers must not be used by two threads at once.
        self._in_predictor = threading.Lock()
        self.described: ServedModel = {
            "platform": "openvino"
            if of["model"]["format"] == "openvino"
            else "onnxruntime_onnx"
            if declared
            else "pytorch",
            "inputs": list(map(open_inference.described, self._interface.inputs)),
            "outputs": list(map(open_inference.described, outputs)),
            "serving": serving,
            "intake": predictor.intake(),
        }

    def _placement(self, serving: Serving) -> Placement:
        return {**self._request["of"]["on"], "threads": serving["threads"], "threads_chosen": True}

    def _load(self, serving: Serving) -> LoadedModel:
        model = LoadedModel(self._request["of"]["model"], self._placement(serving))
        model.signature = self._predictor.model.signature
        return model

    def _joining(self, samples: list[Feed]) -> Joining | None:
        """Nothing, if each request must be run alone."""
        if self._predictor.plan.takes("write"):
            return None
        graphs, signature = models.graphs_of(self._request["of"]["model"]["olive"]), self._predictor.model.signature
        samples = [{it.name: feed[it.name] for it in signature.inputs} for feed in samples]
        inexact = joining_for(self._first.call, samples, is_exact=False)
        if not inexact or not self._request["settings"]["is_exact"]:
            return inexact
        is_dynamic = any(read_graph(file).quantises_dynamically for file in graphs)
        if not (exact := None if is_dynamic else joining_for(self._first.call, samples, is_exact=True)):
            message = "In a batch, one request would change the answers to the others, so each is run alone."
            self._channel.note("not-batched", message, "You can allow batches all the same (--inexact-batches).")
        return exact

    def take(self, request: HttpRequest) -> None:
        try:
            body = self._unpacked(request)
            if request["route"] == "predict":
                self._predicting.submit(self._predict, request["id"], body, request["is_json"])
                return
            asked = open_inference.read_request(body, request["header_length"], self._interface)
        except Exception as fault:
            self._refuse(request["id"], 413 if isinstance(fault, TooLargeError) else 400, reason_of(fault))
            return
        feed = self._first.signature.with_the_rest(asked.feed)
        self._sessions.put(Waiting(feed, lambda done: self._respond(request["id"], asked, done)))

    def _unpacked(self, request: HttpRequest) -> bytes:
        body, most = base64.b64decode(request["body"]), self._request["most_body_bytes"]
        try:
            body = (
                zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(body, most + 1) if request["is_compressed"] else body
            )
        except zlib.error:
            raise ValueError("The body is compressed in neither gzip nor deflate.") from None
        if len(body) > most:
            raise TooLargeError(f"Unpacked, the body is larger than {most} bytes, the limit.")
        return body

    def _respond(self, number: int, asked: open_inference.Inference, done: Waiting) -> None:
        try:
            if isinstance(done.result, Exception):
                self._refuse(number, 400, f"The model failed on {_in_words(asked.feed)}. {brief(done.result)}")
            else:
                self._send(
                    number, 200, *open_inference.write_response(self._request["name"], asked, done.result), [done]
                )
        except Exception as error:
            traceback.print_exception(error)
            self._refuse(number, 500, brief(error))

    def _predict(self, number: int, body: bytes, is_json: bool) -> None:
        self._calls.done = []
        try:
            given = self._input(body, is_json)
            with self._in_predictor:
                answer = self._answer_to(given)
            self._send(number, 200, json.dumps(as_json(answer)).encode(), None, self._calls.done)
        except Exception as error:
            self._refuse(number, 400, f"The model cannot take this `input`. {reason_of(error)}")

    def _input(self, body: bytes, is_json: bool) -> Any:
        """A text in a request never names a file of this machine."""
        kind = self._predictor.model.input_kind
        if not is_json:
            return body.decode() if kind == "text" else io.BytesIO(body)
        request = json.loads(body)
        if kind in ("picture", "clip"):
            raise ValueError(f"Send the {kind} itself as the body.")
        if not isinstance(request, dict) or "input" not in request:
            raise ValueError('The body must be {"input": …}.')
        if kind == "arrays" and not isinstance(request["input"], list | dict):
            raise ValueError("It must be a list, or an object with a list for each of the model's inputs.")
        return request["input"]

    def run(self, feed: Feed) -> Any:
        """With `write`, the model as the predictor calls it: through the queue."""
        whole = self._first.complete(feed)
        return self._through_the_queue(
            {it.name: whole[it.name] for it in self._interface.inputs} | self._first.signature.constants, None
        )

    def write(self, feed: Feed, how: Decoding) -> Any:
        return self._through_the_queue(feed, how)

    def _through_the_queue(self, feed: Feed, how: Decoding | None) -> Any:
        is_done = threading.Event()
        self._sessions.put(request := Waiting(feed, lambda _: is_done.set(), how))
        self._in_predictor.release()
        is_done.wait()
        self._in_predictor.acquire()
        self._calls.done.append(request)
        if isinstance(request.result, Exception):
            raise request.result
        return request.result

    def _refuse(self, number: int, status: int, message: str) -> None:
        self._send(number, status, json.dumps({"error": message}).encode(), None, [])

    def _send(self, number: int, status: int, body: bytes, header_length: int | None, calls: list[Waiting]) -> None:
        answered: Answered = {
            "id": number,
            "status": status,
            "body": base64.b64encode(body).decode(),
            "header_length": header_length,
            "queue_seconds": sum(it.queue_seconds for it in calls),
            "inference_seconds": sum(it.inference_seconds for it in calls),
            "batch_size": max((it.batch_size for it in calls), default=0),
        }
        self._channel.send({"event": "answered", "answered": answered})


def _outputs_of(sample: Feed) -> list[Tensor]:
    return [
        Tensor(name, "object" if it.dtype.kind == "U" else it.dtype.name, ("",) * it.ndim)
        for name, it in sample.items()
    ]


def _in_words(feed: Feed) -> str:
    """An index that is out of range is the usual cause."""
    ranges = {
        name: f" with values from {it.min()} to {it.max()}"
        for name, it in feed.items()
        if it.dtype.kind in "iu" and it.size
    }
    return " and ".join(f"the input `{name}` {list(it.shape)}{ranges.get(name, '')}" for name, it in feed.items())
