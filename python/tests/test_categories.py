import numpy as np
import onnx
import pytest
from conftest import described, signature
from onnx import TensorProto, helper
from press_launcher.inputs.categories import covers_every_input
from press_launcher.inputs.examples import Examples, one_call_each


@pytest.mark.parametrize(
    ("colours", "other_reader", "expected"),
    [
        (["red", "blue", "red"], None, True),
        (["red", "red"], None, False),
        (["red", "mauve"], None, False),
        (["red", "blue"], "StringNormalizer", False),
    ],
)
def test_only_rows_with_every_category_are_exhaustive(tmp_path, colours, other_reader, expected):
    nodes = [helper.make_node("OneHotEncoder", ["x"], ["y"], domain="ai.onnx.ml", cats_strings=["red", "blue"])]
    nodes += [helper.make_node(other_reader, ["x"], ["z"])] if other_reader else []
    ends = [helper.make_tensor_value_info("x", TensorProto.STRING, [1])], [helper.make_empty_tensor_value_info("y")]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", *ends)), tmp_path / "model.onnx")
    model = described(tmp_path / "model.onnx")
    examples = Examples("file", "", one_call_each({"x": np.array([colour])} for colour in colours))
    assert covers_every_input(examples, signature(model), model) is expected
