"""Writes small models on which quantisation goes wrong, each in a folder with a recipe.

A number in a comment is that of the report in microsoft/onnxruntime that a model is made after.
"""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

RANDOM = np.random.default_rng(0)
DYNAMIC = {"type": "OnnxDynamicQuantization"}
STATIC = {"type": "OnnxStaticQuantization", "data_config": "calibration"}


def weight(name, *shape, dtype=np.float32):
    return numpy_helper.from_array((RANDOM.standard_normal(shape) / 8).astype(dtype), name)


def numbers(name, values):
    return numpy_helper.from_array(np.array(values, np.int64), name)


def port(name, shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def case(name, nodes, weights, change, given=None, output=None, opsets=(("", 17),), samples=(), shape=None):
    """`samples` are the shapes of what it calibrates on, and `shape` is what the recipe says of them."""
    folder = Path(name)
    folder.mkdir()
    graph = helper.make_graph(nodes, name, [given or port("x", [1, 64])], [output or port("y", None)], weights)
    imports = [helper.make_opsetid(*it) for it in opsets]
    onnx.save(helper.make_model(graph, opset_imports=imports, ir_version=8), folder / "model.onnx")
    recipe = {"input_model": {"type": "ONNXModel", "model_path": "model.onnx"}, "passes": {"change": change}}
    for number, own in enumerate(samples):
        (folder / "samples/x").mkdir(parents=True, exist_ok=True)
        RANDOM.standard_normal(own).astype(np.float32).tofile(folder / f"samples/x/{number}.bin")
    if samples:
        source = {"data_dir": "samples", "input_names": ["x"], "input_shapes": [shape or samples[0]]}
        recipe["data_configs"] = [{"name": "calibration", "type": "RawDataContainer", "load_dataset_config": source}]
    (folder / "recipe.json").write_text(json.dumps(recipe))


PRODUCT = [node("MatMul", ["x", "w"], ["y"], name="product")]
UNPREPARED = {**DYNAMIC, "quant_preprocess": False}
PICTURE = port("x", [1, 16, 8, 8])

# 18671: the weights of a scripted LSTM are put together by other nodes.
case(
    "scripted-lstm",
    [node("Unsqueeze", [f"{it}0", "first"], [it]) for it in "wr"]
    + [node("LSTM", ["x", "w", "r"], ["y"], hidden_size=32)],
    [weight("w0", 128, 64), weight("r0", 128, 32), numbers("first", [0])],
    UNPREPARED,
    port("x", [4, 1, 64]),
)
# 13358: a mixed-precision model casts its weights.
case(
    "cast-weights",
    [node("Cast", [f"{it}16"], [it], to=TensorProto.FLOAT) for it in "wb"] + [node("Conv", ["x", "w", "b"], ["y"])],
    [weight("w16", 32, 16, 3, 3, dtype=np.float16), weight("b16", 32, dtype=np.float16)],
    UNPREPARED,
    PICTURE,
)
# 24459: the nodes that are named are not those of the graph.
case("renamed-nodes", PRODUCT, [weight("w", 64, 64)], {**DYNAMIC, "nodes_to_quantize": ["/encoder/MatMul"]})
# 21440: an operator's name is misspelt.
case("misspelt-operator", PRODUCT, [weight("w", 64, 64)], {**DYNAMIC, "op_types_to_quantize": ["Matmul"]})
case("calibration-shape", PRODUCT, [weight("w", 64, 64)], STATIC, samples=[[1, 32]] * 2)
case(
    "old-opset",
    [node("Conv", ["x", "w"], ["y"])],
    [weight("w", 32, 16, 3, 3)],
    {**STATIC, "per_channel": True},
    PICTURE,
    opsets=[("", 11)],
    samples=[[1, 16, 8, 8]] * 2,
)
# 9796: no quantiser takes a GRU.
case(
    "gru",
    [node("GRU", ["x", "w", "r"], ["y"], hidden_size=32)],
    [weight("w", 1, 96, 64), weight("r", 1, 96, 32)],
    DYNAMIC,
    port("x", [4, 1, 64]),
)
case(
    "gemm-4-bits",
    [node("Gemm", ["x", "w"], ["y"], transB=1)],
    [weight("w", 128, 64)],
    {"type": "OnnxBlockWiseRtnQuantization"},
)
case(
    "doubles",
    PRODUCT,
    [weight("w", 64, 64, dtype=np.float64)],
    DYNAMIC,
    port("x", [1, 64], TensorProto.DOUBLE),
    port("y", None, TensorProto.DOUBLE),
)
case("future-opset", PRODUCT, [weight("w", 64, 64)], DYNAMIC, opsets=[("", 99)])
case(
    "even-lengths",
    [node("Reshape", ["x", "shape"], ["r"]), node("MatMul", ["r", "w"], ["y"])],
    [numbers("shape", [-1, 48]), weight("w", 48, 64)],
    DYNAMIC,
    port("x", [1, "samples"]),
)
# 25489: weights with three axes are quantised per channel.
case(
    "stacked-weights",
    PRODUCT,
    [weight("w", 4, 64, 64)],
    {**DYNAMIC, "per_channel": True},
    port("x", [4, 1, 64]),
)
# 19409: an optimised transformer has operators whose types ONNX cannot infer.
case(
    "fused-operators",
    [
        node("BiasGelu", ["x", "b"], ["g"], domain="com.microsoft"),
        node("MatMul", ["g", "w"], ["p"]),
        node("Relu", ["p"], ["y"]),
    ],
    [weight("b", 64), weight("w", 64, 64)],
    UNPREPARED,
    opsets=[("", 17), ("com.microsoft", 1)],
)
# 8988: a network that upsamples.
case("upsampling", [node("ConvTranspose", ["x", "w"], ["y"])], [weight("w", 16, 32, 3, 3)], DYNAMIC, PICTURE)
# 13044: no operator is left to calibrate.
case(
    "nothing-to-calibrate",
    PRODUCT,
    [weight("w", 64, 64)],
    {**STATIC, "calibrate_method": "Entropy", "op_types_to_quantize": ["Conv"]},
    samples=[[1, 64]] * 2,
)
# 23749: activations that are not finite.
case(
    "not-finite",
    [node("Log", ["x"], ["l"]), node("MatMul", ["l", "w"], ["y"])],
    [weight("w", 64, 64)],
    STATIC,
    samples=[[1, 64]] * 2,
)
case(
    "infinite-histogram",
    [node("Div", ["x", "z"], ["l"]), node("MatMul", ["l", "w"], ["y"])],
    [weight("w", 64, 64), numpy_helper.from_array(np.arange(64, dtype=np.float32), "z")],
    {**STATIC, "calibrate_method": "Percentile"},
    samples=[[1, 64]] * 2,
)
# The input itself fails on these samples, and on those that are made up.
case(
    "uneven-samples",
    [node("Reshape", ["x", "shape"], ["r"]), node("MatMul", ["r", "w"], ["y"])],
    [numbers("shape", [-1, 48]), weight("w", 48, 64)],
    STATIC,
    port("x", [1, "samples"]),
    samples=[[1, 50]] * 2,
)
np.savez("uneven-samples/data.npz", x=np.ones((4, 50), np.float32))
