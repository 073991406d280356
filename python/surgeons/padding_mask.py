"""A surgeon for Olive's GraphSurgeries pass, which any recipe can load as the `user_script` of a data config.

OnnxScriptFusion gives each fused attention its mask as a bias, and its weights in three parts with their sizes. ONNX
Runtime's quantiser passes over such a node. Where the bias only hides padding, this says the same in the plain way.
"""

from __future__ import annotations

import numpy as np
import onnxruntime
from olive.passes.onnx.graph_surgeries import ProtoSurgeon
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

MASK, PLAIN_MASK, SIZES = "attention_mask", "attention_mask/int32", "qkv_hidden_sizes"
# The places of an Attention's inputs.
MASK_INDEX, BIAS = 3, 5
# Long enough to show a sliding window.
PROBE_LENGTH = 512
HIDDEN_BELOW = -1e4


class PaddingMask(ProtoSurgeon):  # type: ignore[misc]
    def __init__(self, script: str = "") -> None:
        """`script` names this file, for a cache that must know what a pass depends on."""

    def __call__(self, model: ModelProto) -> ModelProto:
        graph = model.graph
        has_subgraphs = any(it.HasField("g") for node in graph.node for it in node.attribute)
        if has_subgraphs or MASK not in [it.name for it in graph.input]:
            return model
        attentions = [it for it in graph.node if (it.domain, it.op_type) == ("com.microsoft", "Attention")]
        biased = [it for it in attentions if len(it.input) == BIAS + 1 and not any(it.input[MASK_INDEX:BIAS])]
        padding = {name for name in {it.input[BIAS] for it in biased} if _hides_only_padding(model, name)}
        for node in [it for it in biased if it.input[BIAS] in padding]:
            node.input[MASK_INDEX:] = [PLAIN_MASK]
            _join_weights(graph, node)
        if padding:
            graph.node.insert(0, helper.make_node("Cast", [MASK], [PLAIN_MASK], PLAIN_MASK, to=TensorProto.INT32))
            _remove_unused(graph)
        return model


def _join_weights(graph: GraphProto, attention: NodeProto) -> None:
    for sizes in [it for it in attention.attribute if it.name == SIZES and len(set(it.ints)) == 1]:
        attention.attribute.remove(sizes)
    constants = {it.name: it for it in graph.initializer}
    for node in [it for it in graph.node if it.op_type == "Concat" and it.output[0] in attention.input[1:MASK_INDEX]]:
        if all(name in constants for name in node.input):
            whole = np.concatenate([numpy_helper.to_array(constants[it]) for it in node.input], node.attribute[0].i)
            graph.initializer.append(numpy_helper.from_array(whole, name := f"{node.output[0]}/joined"))
            attention.input[list(attention.input).index(node.output[0])] = name


def _remove_unused(graph: GraphProto) -> None:
    needed = GraphProto(node=_ancestors(graph, [it.name for it in graph.output]))
    graph.ClearField("node")
    graph.MergeFrom(needed)
    read = {name for node in graph.node for name in node.input} | {it.name for it in [*graph.input, *graph.output]}
    for at in [at for at, it in enumerate(graph.initializer) if it.name not in read][::-1]:
        del graph.initializer[at]


def _hides_only_padding(model: ModelProto, bias: str) -> bool:
    graph, nodes = model.graph, _ancestors(model.graph, [bias])
    read = {name for node in nodes for name in node.input}
    inputs, constants = ([it for it in own if it.name in read] for own in (graph.input, graph.initializer))
    part = helper.make_graph(nodes, "bias", inputs, [helper.make_empty_tensor_value_info(bias)], constants)
    alone = helper.make_model(part, opset_imports=model.opset_import, ir_version=model.ir_version)
    mask = np.random.default_rng(0).integers(2, size=(2, PROBE_LENGTH))
    types = {it.name: helper.tensor_dtype_to_np_dtype(it.type.tensor_type.elem_type) for it in inputs}
    try:
        session = onnxruntime.InferenceSession(alone.SerializeToString(), providers=["CPUExecutionProvider"])
        found = session.run(None, {name: (mask * (name == MASK)).astype(kind) for name, kind in types.items()})[0]
        return bool(np.where(mask[:, None, None] == 1, found == 0, found <= HIDDEN_BELOW).all())
    except Exception:
        # It takes other inputs than tokens of any length.
        return False


def _ancestors(graph: GraphProto, names: list[str]) -> list[NodeProto]:
    needed, found = set(names), []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            found.append(node)
            needed.update(filter(None, node.input))
    return found[::-1]
