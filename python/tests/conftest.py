import io
import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from press_launcher import backends
from press_launcher.channel import Channel
from press_launcher.inputs.signature import signature_of
from press_launcher.measuring import measure, prepare, timing
from press_launcher.serve import NO_TELEMETRY

os.environ.update(NO_TELEMETRY)

ON = {"target": {"provider": "CPUExecutionProvider", "device": "cpu"}, "threads": 1, "through_openvino": False}
ON["spins"] = True


def model(path, inputs, operator="Identity"):
    """Writes a model of one node, and describes it as the runner does."""
    values = [helper.make_tensor_value_info(name, kind, shape) for name, (kind, shape) in inputs.items()]
    node = helper.make_node(operator, [values[0].name] * (2 if operator == "MatMul" else 1), ["y"])
    graph = helper.make_graph([node], "g", values, [helper.make_empty_tensor_value_info("y")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return described(path)


def described(path):
    source = {"type": "ONNXModel", "config": {"model_path": str(path)}}
    return {"name": path.name, "format": "onnx", "path": str(path), "olive": source, "source": source, "folder": "."}


def signature(*models):
    return signature_of([backends.of(one).interface(one) for one in models])


def linear(path, weights, output="y", shape=None):
    """Writes a model that multiplies its input by the weights."""
    weights = np.asarray(weights, np.float32)
    ends = [("x", ["b", len(weights)]), (output, shape or ["b", *weights.shape[1:]])]
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes)] for name, sizes in ends]
    nodes = [helper.make_node("MatMul", ["x", "w"], [output])]
    graph = helper.make_graph(nodes, "g", *ends, [onnx.numpy_helper.from_array(weights, "w")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return described(path)


class Recorder(Channel):
    """The real channel, with a runner that lets every stage start at once."""

    def __init__(self):
        self.written = io.StringIO()
        super().__init__(io.StringIO("{}\n" * 1000), self.written)

    def have_enough(self, latency_ns, calls_per_visit):
        return [False] * len(latency_ns)

    def notes(self):
        return [event["note"]["message"] for event in self.events("note")]

    def events(self, kind):
        return [event for event in map(json.loads, self.written.getvalue().splitlines()) if event["event"] == kind]


@pytest.fixture
def channel():
    return Recorder()


@pytest.fixture
def measured(tmp_path, channel, monkeypatch):
    """Takes a model and its baseline down the whole road. Gives the task, and each one's scores by their keys."""
    monkeypatch.setattr(timing, "MOST_ROUNDS", 12)
    monkeypatch.setattr(timing, "PAUSE_SECONDS", 0)

    def measured(baseline, candidate, task=None, metric=None, how=None, **arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        data = {"name": "data", "kind": "arrays", "rows": [], "file": str(tmp_path / "data.npz")}
        (tmp_path / "data.json").write_text(json.dumps({**data, "label_array": "labels" * ("labels" in arrays)}))
        both = {"baseline": baseline, "candidates": [candidate], "file": tmp_path / "inputs"}
        usual = {"recipe": {}, "batch_size": None, "shapes": {}, "strict": True, "part": None}
        asked = {**both, **usual, "task": task, "data": arrays and tmp_path / "data.json"}
        prepared = prepare.prepare(asked, channel)
        timed = {
            "on": ON,
            "together": True,
            "seconds": 1,
            "digests": tmp_path / "digests",
            "outputs": None,
            "scoring_seconds": None,
            "generates": True,
        }
        timed["metric"] = metric and {"path": "own.py", "source": metric}
        found = measure.measure(both | timed | (how or {}), channel)
        both = found["baseline"], *found["candidates"]
        return prepared["task"], *({score["key"]: score for score in own["scores"]} for own in both)

    return measured


@pytest.fixture
def tiny():
    return Path(__file__).parents[2] / "tests/cases/tiny.onnx"
