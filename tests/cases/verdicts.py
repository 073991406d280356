"""Writes two small models, each with a recipe and data, into the current folder."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)
FEATURES = 64


def write(name, nodes, weights, output, change, **data):
    (folder := Path(name)).mkdir()
    nodes = [helper.make_node(kind, inputs, [result], result, **more) for kind, inputs, result, more in nodes]
    ends = [
        [helper.make_tensor_value_info(end, TensorProto.FLOAT, shape)]
        for end, shape in (("x", ["b", FEATURES]), output)
    ]
    arrays = [numpy_helper.from_array(value.astype(np.float32), key) for key, value in weights.items()]
    graph = helper.make_graph(nodes, name, *ends, arrays)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "model.onnx"
    )
    np.savez(folder / "data.npz", **data)
    np.savez(folder / "few.npz", **{key: value[:12] for key, value in data.items()})
    recipe = {"input_model": {"type": "ONNXModel", "model_path": "model.onnx"}, "passes": {"change": change}}
    if "data_config" in change:
        (folder / "samples/x").mkdir(parents=True)
        for number, row in enumerate(data["x"][:32]):
            row.tofile(folder / f"samples/x/{number}.raw")
        loading = {"data_dir": "samples", "input_names": ["x"], "input_shapes": [[1, FEATURES]], "input_dirs": ["x"]}
        recipe["data_configs"] = [{"name": "calibration", "type": "RawDataContainer", "load_dataset_config": loading}]
    (folder / "recipe.json").write_text(json.dumps(recipe))


rows = RANDOM.standard_normal((300, FEATURES)).astype(np.float32)
first = RANDOM.standard_normal((FEATURES, 512)) / 8
body = [("MatMul", ["x", "first"], "hidden", {}), ("Tanh", ["hidden"], "active", {})]

# One scale for the whole output leaves no step between 0 and 1 for the scores.
write(
    "detector",
    [
        *body,
        ("MatMul", ["active", "for_places"], "moves", {}),
        ("Add", ["moves", "anchors"], "places", {}),
        ("MatMul", ["active", "for_scores"], "logits", {}),
        ("Sigmoid", ["logits"], "scores", {}),
        ("Concat", ["places", "scores"], "boxes", {"axis": 1}),
    ],
    {
        "first": first,
        "for_places": RANDOM.standard_normal((512, 4)) * 5,
        "anchors": np.array([300, 400, 500, 600]),
        "for_scores": RANDOM.standard_normal((512, 6)) / 15,
    },
    ("boxes", ["b", 10]),
    {"type": "OnnxStaticQuantization", "data_config": "calibration", "activation_type": "uint8", "reduce_range": True},
    x=rows,
)

last = RANDOM.standard_normal((512, 1)) / 15
write(
    "sound",
    [*body, ("MatMul", ["active", "last"], "price", {})],
    {"first": first, "last": last},
    ("price", ["b", 1]),
    {"type": "OnnxDynamicQuantization", "per_channel": True, "reduce_range": True},
    x=rows,
    labels=(np.tanh(rows @ first) @ last)[:, 0] + RANDOM.standard_normal(300) / 3,
)
