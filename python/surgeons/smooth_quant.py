"""A surgeon for Olive's GraphSurgeries pass, which any recipe can load as the `user_script` of a data config.

In a transformer a few channels of a product's input are far larger than the rest, and leave those little of an 8-bit
range. SmoothQuant (Xiao et al., 2023) divides such a channel by a factor and multiplies its weights by the same. The
outputs stay the same in float, and dynamic quantisation then loses less.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from olive.passes.onnx.graph_surgeries import ProtoSurgeon
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

MOST_ROWS = 16
# The division takes time, so it is for inputs whose largest channel is this many times their median one.
LEAST_SPREAD = 16
# Of an input's spread, this power goes to the weights.
ALPHA = 0.7
MOST_BYTES = (1 << 31) - (1 << 24)


class SmoothQuant(ProtoSurgeon):  # type: ignore[misc]
    def __init__(self, data: dict[str, Any], script: str = "") -> None:
        """`data` is the settings of a RawDataContainer. `script` names this file, for a cache's key."""
        self._data = data

    def __call__(self, model: ModelProto) -> ModelProto:
        graph = model.graph
        has_subgraphs = any(it.HasField("g") for node in graph.node for it in node.attribute)
        if has_subgraphs or not (products := _products(graph)) or model.ByteSize() > MOST_BYTES:
            return model
        weights = {it.name: it for it in graph.initializer}
        for name, largest in self._largest_values(model, list(products)).items():
            spread = largest / max(float(np.median(largest)), 1e-12)
            if np.isfinite(spread).all() and spread.max() >= LEAST_SPREAD:
                # Powers of two, so that no float is rounded otherwise.
                factors = np.exp2(np.round(ALPHA * np.log2(np.clip(spread, 1, 2.0**16)))).astype(np.float32)
                _smooth(graph, name, [(node, weights[node.input[1]]) for node in products[name]], factors)
        return model

    def _largest_values(self, model: ModelProto, names: list[str]) -> dict[str, NDArray[Any]]:
        """Of each channel of these tensors."""
        count = len(outputs := model.graph.output)
        outputs.extend(helper.make_empty_tensor_value_info(it) for it in set(names) - {it.name for it in outputs})
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        del outputs[count:]
        found: dict[str, NDArray[Any]] = {}
        for feed in self._feeds():
            for name, values in zip(names, session.run(names, feed), strict=True):
                found[name] = np.maximum(found.get(name, 0), np.abs(values).reshape(-1, values.shape[-1]).max(0))
        return found

    def _feeds(self) -> list[dict[str, NDArray[Any]]]:
        columns = []
        keys = ("input_dirs", "input_shapes", "input_types")
        for folder, shape, kind in zip(*(self._data[key] for key in keys), strict=True):
            files = sorted(Path(self._data["data_dir"], folder).iterdir())[:MOST_ROWS]
            columns.append([np.fromfile(file, kind).reshape(shape) for file in files])
        return [dict(zip(self._data["input_names"], row, strict=True)) for row in zip(*columns, strict=True)]


def _products(graph: GraphProto) -> dict[str, list[NodeProto]]:
    """Those with a matrix of weights that is theirs alone, by their input."""
    readers = Counter([name for node in graph.node for name in node.input] + [it.name for it in graph.output])
    matrices = {it.name for it in graph.initializer if len(it.dims) == 2 and it.data_type == TensorProto.FLOAT}
    found = defaultdict(list)
    for node in graph.node:
        if node.op_type in ("MatMul", "Attention") and node.input[1] in matrices and readers[node.input[1]] == 1:
            found[node.input[0]].append(node)
    return found


def _smooth(
    graph: GraphProto, name: str, products: list[tuple[NodeProto, TensorProto]], factors: NDArray[np.float32]
) -> None:
    smoothed, first = f"{name}/smoothed", products[0][0].output[0]
    for node, weights in products:
        node.input[0] = smoothed
        weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * factors[:, None], weights.name))
    graph.initializer.append(numpy_helper.from_array(1 / factors, f"{name}/smoothing"))
    place = next(at for at, node in enumerate(graph.node) if first in node.output)
    graph.node.insert(place, helper.make_node("Mul", [name, f"{name}/smoothing"], [smoothed], smoothed))
