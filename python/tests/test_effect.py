import numpy as np
import onnx
import pytest
from conftest import ON, linear
from onnx import helper, numpy_helper
from press_launcher import backends, models
from press_launcher.building.adapter import Step
from press_launcher.building.effect import note_effects
from press_launcher.failure import explain


@pytest.fixture
def graph(tmp_path):
    def graph(*operators, dtype=np.float32):
        """A chain in which each operator has a matrix of its own."""
        nodes = [
            helper.make_node(it, [f"x{at}", f"w{at}"], [f"x{at + 1}"], f"n{at}") for at, it in enumerate(operators)
        ]
        weights = [numpy_helper.from_array(np.ones((64, 64), dtype), f"w{at}") for at in range(len(nodes))]
        made = helper.make_graph(nodes, "g", [], [helper.make_empty_tensor_value_info(f"x{len(nodes)}")], weights)
        onnx.save(helper.make_model(made), file := tmp_path / f"{len(list(tmp_path.iterdir()))}.onnx")
        return models.describe({"type": "ONNXModel", "config": {"model_path": str(file)}})

    return graph


def step(kind="OnnxDynamicQuantization", **settings):
    return Step("p", "", {}, kind, settings)


@pytest.mark.parametrize(
    ("operator", "taken", "code", "words"),
    [
        ("GRU", step(), "weights-left", "OnnxFloatToFloat16 would halve them"),
        ("Conv", step(op_types_to_quantize=["MatMul"]), "weights-left", "OnnxStaticQuantization suits them better"),
        ("Add", step(op_types_to_quantize=["MatMul"]), "weights-left", "does not take such"),
        ("MatMul", step(nodes_to_exclude=["n0"]), "weights-left", "`nodes_to_exclude` names them"),
        ("Gemm", step("OnnxBlockWiseRtnQuantization"), "weights-in-gemm", "GemmToMatMulAdd"),
    ],
)
def test_weights_that_are_left_are_explained(graph, channel, operator, taken, code, words):
    note_effects([taken], [graph(operator), graph(operator)], channel)
    (note,) = (event["note"] for event in channel.events("note"))
    assert note["code"] == code
    assert f"left all of the weights as they were. {operator} nodes" in note["message"]
    assert words in note["message"] + note["hint"]


def test_nothing_is_said_of_weights_that_a_later_pass_takes_or_that_no_pass_was_to_reduce(graph, channel):
    note_effects([step(), step()], [graph("MatMul"), graph("MatMul"), graph("MatMul", dtype=np.int8)], channel)
    note_effects([step("OnnxPeepholeOptimizer")], [graph("MatMul"), graph("MatMul")], channel)
    assert channel.notes() == []


def test_an_output_that_a_4_bit_pass_has_renamed_is_still_found_and_the_user_is_told(tmp_path, channel):
    renamed = linear(tmp_path / "a.onnx", np.eye(2), "logits_Q4")
    session = backends.load(renamed, ON)
    assert list(session.outputs(session.bind({"x": np.ones((1, 2))})())) == ["logits"]
    assert backends.of(renamed).interface(renamed).outputs[0].name == "logits"
    sizes = [{**renamed, "size_bytes": size} for size in (8, 1)]
    note_effects([step("OnnxBlockWiseRtnQuantization")], sizes, channel)
    assert channel.notes() == ["After the pass `p`, the output `logits` is named `logits_Q4`."]


def test_growth_is_explained(graph, channel):
    tidy = [step("OnnxPeepholeOptimizer")]
    note_effects(tidy, [graph("MatMul", dtype=np.float16), graph("MatMul")], channel)
    note_effects(tidy, [graph("Gather"), graph("Gather", "MatMul")], channel)
    widened, copied = channel.notes()
    assert "MatMul nodes are now float32" in widened
    assert "MatMul nodes have more of them" in copied


def test_an_unknown_failure_shows_its_deepest_cause_and_not_olives_wrapper():
    wrapper = type("OlivePassError", (Exception,), {})("quantize_dynamic failed.")
    wrapper.__cause__ = KeyError("scale")
    assert explain(wrapper, "The pass `p`").message == "The pass `p` failed with KeyError: 'scale'"
