"""Starts `olive-press serve`, and calls it. Arguments: the program, and the cases."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import onnxruntime
import tritonclient.http as triton
from tritonclient.utils import np_to_triton_dtype

PROGRAM, *CASES = sys.argv[1:]
RANDOM = np.random.default_rng(0)


def press(*arguments):
    return json.loads(subprocess.run([PROGRAM, *arguments, "--json"], stdout=subprocess.PIPE).stdout)


def until(condition):
    end = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


class Server:
    def __init__(self, process):
        self.process, self.about = process, json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
        self.port = int(self.about["address"].rpartition(":")[2])

    def ask(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port)
        text = body if isinstance(body, bytes | None) else json.dumps(body)
        connection.request(
            "GET" if body is None else "POST", path, text, {k.replace("_", "-"): v for k, v in headers.items()}
        )
        response = connection.getresponse()
        return response.status, response.read().decode()

    def metric(self, name):
        lines = [it for it in self.ask("/metrics")[1].splitlines() if it.startswith(f"olive_press_{name}{{")]
        return sum(float(it.split()[-1]) for it in lines)

    def worker(self):
        """The server's child stands guard over it."""

        def children(process):
            return [
                int(it) for file in Path(f"/proc/{process}/task").glob("*/children") for it in file.read_text().split()
            ]

        return children(children(self.process.pid)[0])[0]

    @contextmanager
    def holding(self, count):
        """Its worker stands still until so many requests wait."""
        os.kill(worker := self.worker(), signal.SIGSTOP)
        with ThreadPoolExecutor(count) as callers:
            try:
                yield callers
                until(lambda: self.metric("queue_length") == count)
            finally:
                os.kill(worker, signal.SIGCONT)


@contextmanager
def serving(job, *flags, **variables):
    command = [PROGRAM, "serve", job, "--port", "0", "--name", "m", "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
        assert process.wait() == 0


def tokens(session, length, rows=1):
    ids = RANDOM.integers(5, 80, (rows, length))
    known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return {it.name: known[it.name] for it in session.get_inputs()}


def with_triton(server, feed, is_binary=True, **more):
    inputs = [triton.InferInput(name, it.shape, np_to_triton_dtype(it.dtype)) for name, it in feed.items()]
    for own in inputs:
        own.set_data_from_numpy(feed[own.name()], is_binary)
    outputs = None if is_binary else [triton.InferRequestedOutput("logits", binary_data=False)]
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}", network_timeout=240) as client:
        try:
            return client.infer("m", inputs, outputs=outputs, **more).as_numpy("logits")
        except triton.InferenceServerException as refusal:
            return refusal.status(), refusal.message()


def all_at_once(server, job):
    """Of different lengths, in JSON and in binary, and one of them bad. Returns the mean batch size."""
    session = onnxruntime.InferenceSession(press("show", job)["output"])
    feeds = [tokens(session, int(RANDOM.integers(2, 60)), 1 + at % 2) for at in range(40)]
    feeds[25]["input_ids"][0, 1] = 10_000
    with server.holding(len(feeds)) as callers:
        answers = [callers.submit(with_triton, server, feed, at % 3 > 0) for at, feed in enumerate(feeds)]
    status, message = answers.pop(25).result()
    assert status == "400"
    assert "`input_ids`" in message
    del feeds[25]
    for feed, answer in zip(feeds, answers, strict=True):
        np.testing.assert_allclose(answer.result(), session.run(None, feed)[0], atol=2e-5)
    assert with_triton(server, feeds[0], request_compression_algorithm="gzip", model_version="1").ndim == 3
    return server.metric("batch_size_sum") / server.metric("batch_size_count")


def in_batches():
    with serving("1", "--slo-ms", "60000") as server:
        client = triton.InferenceServerClient(f"127.0.0.1:{server.port}")
        assert [client.is_server_live(), client.is_server_ready(), client.is_model_ready("m")] == [True] * 3
        assert not client.is_model_ready("other")
        assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
        assert client.get_model_metadata("m")["inputs"][0] == {
            "name": "input_ids",
            "datatype": "INT64",
            "shape": [-1, -1],
        }
        assert all_at_once(server, "1") > 1.5
        answer = press("try", "1", "bibo du ke")[0]["result"]
        for body, kind in [({"input": "bibo du ke"}, "application/json"), (b"bibo du ke", "text/plain")]:
            status, text = server.ask("/predict", body, Content_Type=kind)
            assert (status, json.loads(text)) == (200, answer)
        assert server.ask("/predict", {"input": 3}, Content_Type="application/json")[0] == 400
        assert "entities" in json.loads(subprocess.check_output(f"{server.about['curl']} -s --noproxy '*'", shell=True))


def quantised_dynamically():
    with serving("2", "--slo-ms", "60000") as server:
        assert server.about["notes"][0]["code"] == "not-batched"
        assert all_at_once(server, "2") == 1


def tiny_request():
    given = onnxruntime.InferenceSession("tiny.onnx").get_inputs()[0]
    return {
        "inputs": [
            {"name": given.name, "datatype": "FP32", "shape": [1, given.shape[1]], "data": [0.5] * given.shape[1]}
        ]
    }


def limits_and_faults():
    good, infer = tiny_request(), "/v2/models/m/infer"
    with serving("1", "--max-queue", "4", "--max-body", "100kB") as server:
        own = good["inputs"][0]
        for change in (
            {"datatype": "INT64"},
            {"shape": [1, 3]},
            {"data": [1]},
            {"data": ["a"] * len(own["data"])},
            {"shape": None},
        ):
            status, text = server.ask(infer, {"inputs": [own | change]})
            assert (status, f"`{own['name']}`" in text) == (400, True), text
        assert [server.ask(infer, it)[0] for it in ({"inputs": []}, b"{", b"[" * 50_000, good)] == [400, 400, 400, 200]
        assert server.ask(infer, bytes(20_000_000))[0] == 413
        assert server.ask(infer, gzip.compress(bytes(20_000_000)), Content_Encoding="gzip")[0] == 413
        assert [server.ask(infer, good, **it)[0] for it in ({"Origin": "http://a.example"}, {"Host": "a.example"})] == [
            403,
            403,
        ]
        assert server.ask("/predict", {"input": "tiny.onnx"}, Content_Type="application/json")[0] == 400
        assert press("serve", "1", "--port", str(server.port))["error"]["code"] == "port-in-use"

        with server.holding(4) as callers:
            held = [callers.submit(server.ask, infer, good) for _ in range(4)]
            until(lambda: server.metric("queue_length") == 4)
            assert server.ask(infer, good)[0] == 503
            notes = press("compare", "1", "--measure", "--time", "1s")["notes"]
            assert "server answered requests" in notes[0]["message"]
        assert [it.result()[0] for it in held] == [200] * 4

        os.kill(server.worker(), signal.SIGKILL)
        until(lambda: server.metric("worker_restarts_total") == 1)
        assert server.ask(infer, good)[0] == 200

        with ThreadPoolExecutor(4) as callers:
            os.kill(worker := server.worker(), signal.SIGSTOP)
            held = [callers.submit(server.ask, infer, good) for _ in range(4)]
            until(lambda: server.metric("queue_length") == 4)
            server.process.terminate()
            until(lambda: is_closed(server))
            for sent in (signal.SIGTERM, signal.SIGCONT):
                os.kill(worker, sent)
        assert [it.result()[0] for it in held] == [200] * 4
        server.process.wait()


def is_closed(server):
    try:
        server.ask("/v2/health/live")
    except ConnectionError:
        return True
    return False


def on_any_address():
    assert press("serve", "1", "--host", "0.0.0.0")["error"]["code"] == "needs-token"
    with serving("1", OLIVE_PRESS_SERVE_TOKEN="only-for-us") as server:
        assert "only-for-us" not in json.dumps(server.about)
        given = [{}, {"Authorization": "Bearer only-for-me"}, {"Authorization": "Bearer only-for-us", "Host": "box"}]
        assert [server.ask("/v2/models/m/infer", tiny_request(), **it)[0] for it in given] == [401, 401, 200]


for case in CASES:
    globals()[case]()
