import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from conftest import linear
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic, quantize_static
from press_launcher.failure import PressError
from press_launcher.inputs.examples import Examples, one_call_each
from press_launcher.inputs.parts import part_of, rows_of
from press_launcher.measuring import input_set
from press_launcher.search import damage
from press_launcher.search.survey import write_calibration


@pytest.mark.parametrize("count", [5, 17, 872, 5000])
def test_calibration_selection_and_check_share_no_row(count):
    parts = [rows_of(part, count) for part in ("calibration", "selection", "check")]
    assert all(parts)
    assert sorted(row for part in parts for row in part) == list(range(count))
    assert set(rows_of("screening", count)) <= set(parts[1])


def test_a_part_keeps_each_label_with_its_row_and_too_few_rows_are_refused():
    part = part_of(
        Examples("file", "d", one_call_each({"x": np.array(n)} for n in range(40)), labels=list(range(40))), "check"
    )
    assert [int(feed["x"]) for feed in part.feeds] == part.labels != list(range(22, 40))
    with pytest.raises(PressError, match="at least 5"):
        rows_of("check", 4)


def test_the_damaged_node_is_first_and_those_after_it_are_not_blamed(tmp_path, channel):
    random = np.random.default_rng(0)
    weights = [random.standard_normal((32, 32), np.float32) for _ in range(3)]
    # One huge weight, on an input that is always zero, leaves the others no resolution.
    weights[0][:, 0], weights[1][0, 0] = 0, 1e4
    nodes = [helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"x{at + 1}"], f"layer{at}") for at in range(3)]
    ends = [[helper.make_tensor_value_info(f"x{at}", TensorProto.FLOAT, [1, 32])] for at in (0, 3)]
    tensors = [numpy_helper.from_array(weight, f"w{at}") for at, weight in enumerate(weights)]
    graph = helper.make_graph(nodes, "g", *ends, tensors)
    original, quantised = str(tmp_path / "a.onnx"), str(tmp_path / "b.onnx")
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), original)
    quantize_dynamic(original, quantised, reduce_range=True)
    feeds = [{"x0": random.standard_normal((1, 32))} for _ in range(4)]
    input_set.save(
        {quantised: input_set.InputSet(None, Examples("file", "d", one_call_each(feeds)))}, tmp_path / "inputs"
    )

    models = {"original": {"path": original}, "quantised": {"path": quantised}}
    first, *rest = damage.node_errors({**models, "file": tmp_path / "inputs", "preprocessed": True}, channel)
    assert (first["name"], first["has_weights"], first["error"]) == ("layer1", True, pytest.approx(1, abs=0.05))
    assert len(rest) == 2
    assert all(node["error"] < 0.05 for node in rest)


def test_an_activation_that_the_quantiser_drops_is_not_blamed(tmp_path, channel):
    random = np.random.default_rng(0)
    nodes = [helper.make_node("Conv", ["x", "w"], ["c"], "conv"), helper.make_node("Relu", ["c"], ["r"], "relu")]
    nodes.append(helper.make_node("Conv", ["r", "w"], ["y"], "last"))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 8, 4, 4])] for name in "xy"]
    weights = numpy_helper.from_array(random.standard_normal((8, 8, 1, 1), np.float32), "w")
    original, quantised = str(tmp_path / "a.onnx"), str(tmp_path / "b.onnx")
    graph = helper.make_graph(nodes, "g", *ends, [weights])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), original)
    feeds = [{"x": random.standard_normal((1, 8, 4, 4), np.float32)} for _ in range(4)]
    reader = SimpleNamespace(get_next=iter([*feeds, None]).__next__)
    quantize_static(original, quantised, reader, activation_type=QuantType.QUInt8)
    input_set.save(
        {quantised: input_set.InputSet(None, Examples("file", "d", one_call_each(feeds)))}, tmp_path / "inputs"
    )

    models = {"original": {"path": original}, "quantised": {"path": quantised}}
    found = damage.node_errors({**models, "file": tmp_path / "inputs", "preprocessed": False}, channel)
    assert {node["name"]: node["error"] < 0.05 for node in found} == {"conv": True, "last": True}


def test_the_products_of_a_4_bit_model_are_blamed_and_not_the_nodes_after_them(tmp_path, channel):
    from olive.model import ONNXModelHandler
    from olive.passes.olive_pass import create_pass_from_dict
    from olive.passes.onnx.rtn_quantization import OnnxBlockWiseRtnQuantization

    random = np.random.default_rng(0)
    nodes = [helper.make_node("MatMul", ["x", "w"], ["a"], "first"), helper.make_node("Tanh", ["a"], ["b"], "tanh")]
    nodes.append(helper.make_node("MatMul", ["b", "v"], ["y"], "last"))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 128])] for name in "xy"]
    weights = [numpy_helper.from_array(random.standard_normal((128, 128), np.float32), name) for name in "wv"]
    graph, original = helper.make_graph(nodes, "g", *ends, weights), str(tmp_path / "a.onnx")
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), original)
    four_bits = create_pass_from_dict(OnnxBlockWiseRtnQuantization, {"bits": 4}, disable_search=True)
    quantised = four_bits.run(ONNXModelHandler(original), str(tmp_path / "b")).model_path
    examples = Examples("file", "d", one_call_each([{"x": random.standard_normal((1, 128))}]))
    input_set.save({quantised: input_set.InputSet(None, examples)}, tmp_path / "inputs")

    models = {"original": {"path": original}, "quantised": {"path": quantised}}
    found = damage.node_errors({**models, "file": tmp_path / "inputs", "preprocessed": False}, channel)
    assert {node["name"]: node["has_weights"] for node in found} == {"first": True, "last": True}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_calibration_data_that_a_full_disk_cuts_short_is_a_failure(tmp_path, channel, monkeypatch):
    model = linear(tmp_path / "model.onnx", [[1.0]])
    examples = Examples("file", "d", one_call_each([{"x": np.ones((1, 1), np.float32)}]))
    input_set.save({model["path"]: input_set.InputSet(None, examples)}, tmp_path / "inputs")
    monkeypatch.setattr(Path, "mkdir", lambda it, **_: os.makedirs(it) or (it / "000.bin").symlink_to("/dev/full"))
    with pytest.raises(OSError, match="No space left"):
        write_calibration({"file": tmp_path / "inputs", "model": model, "folder": tmp_path / "data"}, channel)
