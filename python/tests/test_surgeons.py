import runpy
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import described, linear
from olive.passes.onnx.graph_surgeries import Surgeon
from onnxruntime.quantization import quantize_dynamic
from press_launcher.search.survey import census

FOLDER = Path(__file__).parents[1] / "surgeons"
# Loading a surgeon adds it to Olive's list, which other tests read.
with patch.dict(Surgeon.registry):
    KeepFirstToken = runpy.run_path(str(FOLDER / "first_token.py"))["KeepFirstToken"]
    SmoothQuant = runpy.run_path(str(FOLDER / "smooth_quant.py"))["SmoothQuant"]
    PaddingMask = runpy.run_path(str(FOLDER / "padding_mask.py"))["PaddingMask"]
X = np.random.default_rng(0).standard_normal((2, 5, 16), np.float32)


def encoder(index=0, axis=1, norm_axis=-1, outputs="float[b, 16] y"):
    """Tokens are mixed, and each then passes through a layer by itself."""
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17]>
    g (float[b, 5, 16] x) => ({outputs}) {{
        turned = Transpose<perm = [0, 2, 1]>(x)
        scores = MatMul(x, turned)
        chances = Softmax(scores)
        mixed = MatMul(chances, x)
        hidden = MatMul(mixed, w)
        active = Tanh(hidden)
        joined = Add(x, active)
        placed = Add(joined, places)
        last = LayerNormalization<axis = {norm_axis}>(placed, scale)
        first = Constant<value = int64 {{{index}}}>()
        y = Gather<axis = {axis}>(last, first)
    }}""")
    shapes = {"w": (16, 16), "places": (5, 16), "scale": (5, 16)[norm_axis:]}
    for name, shape in shapes.items():
        values = np.random.default_rng(1).standard_normal(shape, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model


def run(model, x=X):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})


def sliced(model):
    return [node.input[0] for node in model.graph.node if node.op_type == "Slice"]


def test_only_the_first_token_is_computed_after_the_last_attention(tmp_path):
    rewritten = KeepFirstToken()(encoder())
    onnx.checker.check_model(rewritten, full_check=True)
    assert sliced(rewritten) == ["chances", "x", "places"]
    np.testing.assert_allclose(run(rewritten), run(encoder()), atol=1e-5)
    onnx.save(encoder(), tmp_path / "model.onnx")
    assert census({"model": described(tmp_path / "model.onnx")}, None)["reads_first_token"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"index": 2}, []),
        ({"index": -1}, []),
        ({"axis": 2, "outputs": "float[b, 5] y"}, []),
        ({"norm_axis": -2}, []),
        ({"outputs": "float[b, 16] y, float[b, 5, 16] last"}, []),
        ({"outputs": "float[b, 16] y, float[b, 5, 16] active"}, ["x", "active", "places"]),
    ],
)
def test_what_else_is_read_is_computed_whole(changes, expected):
    rewritten = KeepFirstToken()(encoder(**changes))
    assert sliced(rewritten) == expected
    for own, original in zip(run(rewritten), run(encoder(**changes)), strict=True):
        np.testing.assert_allclose(own, original, atol=1e-5)


@pytest.mark.parametrize("outlier", [1, 200])
def test_smoothing_changes_no_output_and_lets_dynamic_int8_lose_less(tmp_path, outlier):
    random = np.random.default_rng(0)
    rows, weights = random.standard_normal((16, 32), np.float32), random.standard_normal((32, 8))
    rows[:, 3], weights[3] = rows[:, 3] * outlier, weights[3] / outlier
    for number, row in enumerate(rows):
        (tmp_path / "0").mkdir(exist_ok=True)
        row.tofile(tmp_path / f"0/{number}.bin")
    data = {"input_names": ["x"], "input_dirs": ["0"], "input_shapes": [[1, 32]], "input_types": ["float32"]}
    file = linear(tmp_path / "model.onnx", weights)["path"]
    original, smoothed = onnx.load(file), SmoothQuant(data | {"data_dir": tmp_path})(onnx.load(file))
    assert (smoothed == original) == (outlier == 1)
    assert smoothed.graph.output == original.graph.output
    np.testing.assert_array_equal(run(smoothed, rows), run(original, rows))

    def error(model):
        quantize_dynamic(model, tmp_path / "int8.onnx", per_channel=True, reduce_range=True)
        return np.std(run(onnx.load(tmp_path / "int8.onnx"), rows)[0] - rows @ weights)

    assert outlier == 1 or error(smoothed) < error(original) / 5


@pytest.mark.parametrize(("window", "is_rewritten"), [(10_000, True), (100, False)])
def test_a_bias_becomes_a_mask_only_if_it_hides_padding_and_nothing_else(window, is_rewritten):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
    g (float[b, n, 16] x, int64[b, n] attention_mask) => (float[b, n, 16] y)
    <int64[2] axes = {{1, 2}}, int64 window = {{{window}}}, float zero = {{0}}, float hidden = {{-1e30}}> {{
        length = Shape<start = 1>(attention_mask)
        square = Concat<axis = 0>(length, length)
        keys = Unsqueeze(attention_mask, axes)
        pairs = Expand(keys, square)
        near = Trilu<upper = 0>(pairs, window)
        is_seen = Cast<to = 9>(near)
        bias = Where(is_seen, zero, hidden)
        w = Concat<axis = 1>(q, q, q)
        y = com.microsoft.Attention<num_heads = 2, qkv_hidden_sizes = [16, 16, 16]>(x, w, offsets, "", "", bias)
    }}""")
    for name, shape in {"q": (16, 16), "offsets": (48,)}.items():
        values = np.random.default_rng(1).standard_normal(shape, np.float32) / 4
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    feed = {"x": X, "attention_mask": np.array([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])}
    before = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    rewritten = PaddingMask()(model)
    assert ([node.op_type for node in rewritten.graph.node] == ["Cast", "Attention"]) == is_rewritten
    assert ([it.name for it in rewritten.graph.node[-1].attribute] == ["num_heads"]) == is_rewritten
    after = onnxruntime.InferenceSession(rewritten.SerializeToString()).run(None, feed)
    np.testing.assert_allclose(after, before, atol=1e-5)
