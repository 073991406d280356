"""Finds how much error each node of a quantised model adds.

Every node is given the exact inputs that it has in the float model, so none is blamed for the error of those before it.
"""

from __future__ import annotations

import tempfile
import traceback
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from ..backends.session import Feed
from ..channel import Channel
from ..measuring import input_set
from ..messages import NodeError, RankNodes
from ..models.onnx_graph import original_name, read_graph

MOST_INPUTS = 16
OWN = "/own"
# Below this, a difference comes from the order of a sum.
ROUNDING = 1e-5

# A node's name, its operator, and whether it has weights.
Maker = tuple[str, str, bool]


def node_errors(request: RankNodes, channel: Channel) -> list[NodeError]:
    """The nodes that quantisation has touched, the worst first, under the names that the quantiser knows them by."""
    feeds = input_set.load(request["file"])[request["quantised"]["path"]].examples.feeds
    types = {item.name: item.dtype for item in read_graph(Path(request["original"]["path"])).interface.inputs}
    feeds = [
        {name: np.asarray(feed[name], kind) for name, kind in types.items()}
        for feed in feeds[:: max(len(feeds) // MOST_INPUTS, 1)][:MOST_INPUTS]
    ]
    with channel.stage("measurement", "rank nodes"), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        original = _as_the_quantiser_saw_it(request["original"]["path"], request["preprocessed"], Path(scratch))
        quantised = onnx.load(request["quantised"]["path"], format="protobuf")
        weights = {tensor.name for tensor in original.graph.initializer if len(tensor.dims) > 1}
        makers: dict[str, Maker] = {
            name: (node.name, node.op_type, bool(weights & set(node.input[:2])))
            for node in original.graph.node
            for name in node.output
            if name and node.name
        }
        exact = _session(original, list(makers), Path(scratch, "float.onnx"))
        first = _run(exact, feeds[0])
        floats = {name for name, value in first.items() if value.dtype.kind == "f" and name in makers}
        _restore_names(quantised.graph, floats)
        watched = _cut_apart(quantised.graph, first, floats)
        del first
        _blame_for_dropped_activations(quantised.graph, makers, watched)
        apart = _session(quantised, list(watched), Path(scratch, "apart.onnx"))
        errors: dict[str, list[float]] = defaultdict(list)
        for done, feed in enumerate(feeds):
            channel.progress(done, len(feeds), f"input {done + 1} of {len(feeds)}")
            right = _run(exact, feed)
            found = _run(apart, {item.name: (feed | right)[item.name] for item in apart.get_inputs()})
            for name, tensor in watched.items():
                errors[name].append(relative_error(right[tensor], found[name]))
        del exact, apart
    worst: dict[str, NodeError] = {}
    for name, tensor in sorted(watched.items(), key=lambda pair: -np.mean(errors[pair[0]])):
        if (error := float(np.mean(errors[name]))) > ROUNDING:
            node, operator, has_weights = makers[tensor]
            worst.setdefault(node, {"name": node, "operator": operator, "has_weights": has_weights, "error": error})
    return list(worst.values())


def relative_error(right: NDArray[Any], found: NDArray[Any]) -> float:
    """The length of the difference over that of the right values."""
    finite = np.isfinite(right)
    if right.shape != found.shape:
        return 0.0
    wanted, got = right[finite].astype(np.float64), found[finite].astype(np.float64)
    with np.errstate(all="ignore"):
        error = float(np.sqrt(np.sum((wanted - got) ** 2) / max(np.sum(wanted**2), 1e-12)))
    return min(error, 1e3) if np.isfinite(error) else 1e3


def _as_the_quantiser_saw_it(path: str, preprocessed: bool, scratch: Path) -> Any:
    """Its preprocessing fuses and renames nodes. Where that fails, Olive goes on without it."""
    from onnxruntime.quantization.preprocess import quant_pre_process

    if preprocessed:
        try:
            quant_pre_process(path, str(scratch / "seen.onnx"), auto_merge=True, save_as_external_data=True)
            return onnx.load(scratch / "seen.onnx")
        except Exception:
            traceback.print_exc()
    return onnx.load(path, format="protobuf")


def _restore_names(graph: Any, floats: set[str]) -> None:
    """Olive's 4-bit passes rename the output of each node that they change."""
    for names in (own for node in graph.node for own in (node.input, node.output)):
        names[:] = [original_name(it) if it not in floats and original_name(it) in floats else it for it in names]


def _cut_apart(graph: Any, right: Feed, floats: set[str]) -> dict[str, str]:
    """Makes an input of each tensor that the float model has too. Returns those to watch, with what each should be."""
    watched: dict[str, str] = {}
    rounded = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    cut = {name for node in graph.node for name in node.output if name in floats}
    for node in graph.node:
        for place, name in enumerate(node.output):
            if name in cut:
                node.output[place] = name + OWN
                watched[name + OWN] = name
                kind = onnx.helper.np_dtype_to_tensor_dtype(right[name].dtype)
                graph.input.append(onnx.helper.make_tensor_value_info(name, kind, None))
        # A node answers for the rounding of its result too, which stops only when both ends are left in float.
        if node.op_type == "DequantizeLinear" and rounded.get(node.input[0]) in cut:
            watched.setdefault(node.output[0], rounded[node.input[0]])
    del graph.value_info[:]
    return watched


def _blame_for_dropped_activations(graph: Any, makers: dict[str, Maker], watched: dict[str, str]) -> None:
    """The quantiser drops a Relu or a Clip, and gives its output's name to the node before, which then clips."""
    by_name = {maker[0]: maker for maker in makers.values()}
    for node in graph.node:
        tensor = watched.get(node.output[0], "")
        is_renamed = node.output[0].endswith(OWN) and node.name in by_name and makers[tensor][1] != node.op_type
        if is_renamed and makers[tensor][1] in ("Relu", "Clip"):
            makers[tensor] = by_name[node.name]
            del watched[node.output[0]]


def _session(model: Any, outputs: list[str], file: Path) -> Any:
    del model.graph.output[:]
    model.graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in outputs)
    onnx.save(model, file, save_as_external_data=True, location=f"{file.name}.data")
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.enable_cpu_mem_arena = 3, False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def _run(session: Any, feed: Feed) -> Feed:
    pairs = zip(session.get_outputs(), session.run(None, feed), strict=True)
    return {item.name: value for item, value in pairs if isinstance(value, np.ndarray)}
