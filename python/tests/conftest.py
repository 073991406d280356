import io
import json
import os
from pathlib import Path

import onnx
import pytest
from onnx import helper
from press_launcher.channel import Channel
from press_launcher.serve import NO_TELEMETRY

os.environ.update(NO_TELEMETRY)

ON = {"target": {"provider": "CPUExecutionProvider", "device": "cpu"}, "threads": 1}


def model(path, inputs, operator="Identity"):
    """Writes a model of one node, and describes it as the runner does."""
    values = [helper.make_tensor_value_info(name, kind, shape) for name, (kind, shape) in inputs.items()]
    node = helper.make_node(operator, [values[0].name] * (2 if operator == "MatMul" else 1), ["y"])
    graph = helper.make_graph([node], "g", values, [helper.make_empty_tensor_value_info("y")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    source = {"type": "ONNXModel", "config": {"model_path": str(path)}}
    return {"name": path.name, "format": "onnx", "path": str(path), "olive": source, "source": source, "folder": "."}


class Recorder(Channel):
    """The real channel, with a runner that lets every stage start at once."""

    def __init__(self):
        self.written = io.StringIO()
        super().__init__(io.StringIO("{}\n" * 1000), self.written)

    def events(self, kind):
        return [event for event in map(json.loads, self.written.getvalue().splitlines()) if event["event"] == kind]


@pytest.fixture
def channel():
    return Recorder()


@pytest.fixture
def tiny():
    return Path(__file__).parents[2] / "tests/cases/tiny.onnx"
