"""Writes network.onnx: two dense layers with seeded random weights. Run it with the CPU environment's Python."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FEATURES, HIDDEN, CLASSES, BATCH = 256, 768, 8, 32


def main() -> None:
    random = np.random.default_rng(0)
    weights = [
        numpy_helper.from_array((random.standard_normal(shape) / np.sqrt(shape[0])).astype(np.float32), name)
        for name, shape in [("hidden_weights", (FEATURES, HIDDEN)), ("class_weights", (HIDDEN, CLASSES))]
    ]
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["features", "hidden_weights"], ["hidden"], "hidden_layer"),
            helper.make_node("Relu", ["hidden"], ["active"], "activation"),
            helper.make_node("MatMul", ["active", "class_weights"], ["logits"], "class_layer"),
        ],
        "tiny network",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [BATCH, FEATURES])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [BATCH, CLASSES])],
        weights,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, Path(__file__).with_name("network.onnx"))


if __name__ == "__main__":
    main()
