"""A surgeon for Olive's GraphSurgeries pass, which any recipe can load as the `user_script` of a data config.

Many classifiers read only the first token of the last layer. After the last attention no token bears on another, so
the others need not be computed from there on. The outputs stay the same.
"""

from __future__ import annotations

import math
from collections import defaultdict

import onnx
from olive.passes.onnx.graph_surgeries import ProtoSurgeon
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

# The operators that treat each token by itself, with how many of their first inputs can hold tokens.
TOKEN_INPUTS = {
    **dict.fromkeys(("Add", "Sub", "Mul", "Div", "Pow", "SkipLayerNormalization"), 2),
    **dict.fromkeys(("MatMul", "LayerNormalization", "Gelu", "BiasGelu", "FastGelu", "QuickGelu"), 1),
    **dict.fromkeys(("Erf", "Tanh", "Sigmoid", "Relu", "Sqrt", "Cast", "Identity"), 1),
}
SLICE = {"first_token/starts": 0, "first_token/ends": 1, "first_token/axes": -2}
# A constant with more values than this is a weight, whose values no shape depends on.
MOST_SHAPE_VALUES = 64


class KeepFirstToken(ProtoSurgeon):  # type: ignore[misc]
    def __init__(self, script: str = "") -> None:
        """`script` names this file, for a cache that must know what a pass depends on."""

    def __call__(self, model: ModelProto) -> ModelProto:
        graph = model.graph
        has_subgraphs = any(it.HasField("g") for node in graph.node for it in node.attribute)
        if has_subgraphs or min(it.version for it in model.opset_import if it.domain in ("", "ai.onnx")) < 11:
            return model
        ranks = _ranks(model)
        if narrowed := _narrowed(graph, ranks):
            _slice_inputs(graph, narrowed, ranks)
        return model


def _ranks(model: ModelProto) -> dict[str, int]:
    """ONNX's own inference stops at the first fused operator. This one copies the model, so it gets no weights."""
    graph = model.graph
    weights = [helper.make_tensor_value_info(it.name, it.data_type, it.dims) for it in graph.initializer]
    known = _declared_ranks([*graph.input, *graph.value_info, *graph.output, *weights])
    if all(node.output[0] in known for node in graph.node if node.op_type in TOKEN_INPUTS):
        return known
    small = [it for it in graph.initializer if math.prod(it.dims) <= MOST_SHAPE_VALUES]
    declared = {it.name for it in [*small, *graph.input]}
    inputs = [*graph.input, *(it for it in weights if it.name not in declared)]
    bare = helper.make_graph(graph.node, graph.name, inputs, graph.output, small)
    inferred = SymbolicShapeInference.infer_shapes(
        helper.make_model(bare, opset_imports=model.opset_import, ir_version=model.ir_version), auto_merge=True
    ).graph
    return _declared_ranks([*inferred.input, *inferred.value_info, *weights])


def _declared_ranks(values: list[onnx.ValueInfoProto]) -> dict[str, int]:
    typed = [(it.name, it.type.tensor_type) for it in values]
    return {name: len(own.shape.dim) for name, own in typed if own.HasField("shape")}


def _narrowed(graph: GraphProto, ranks: dict[str, int]) -> set[int]:
    """The places of the nodes of whose results only the first token is read."""
    constants = {it.name: it for it in graph.initializer}
    constants |= {it.output[0]: it.attribute[0].t for it in graph.node if it.op_type == "Constant"}
    # For each tensor, whether each of its readers needs only the first token.
    readers: dict[str, list[bool]] = defaultdict(list, {it.name: [False] for it in graph.output})
    found = set()
    for at, node in reversed(list(enumerate(graph.node))):
        needs = [need for name in node.output if name for need in readers[name]]
        count = int(_takes_first_token(node, constants, ranks))
        if needs and all(needs) and _keeps_tokens_apart(node, ranks):
            found.add(at)
            count = TOKEN_INPUTS[node.op_type]
        for place, name in enumerate(node.input):
            readers[name].append(place < count and ranks[name] > 1)
    return found


def _takes_first_token(node: NodeProto, constants: dict[str, onnx.TensorProto], ranks: dict[str, int]) -> bool:
    if node.op_type != "Gather" or ranks.get(node.input[0]) != 3 or _axis(node, 0) not in (1, -2):
        return False
    index = constants.get(node.input[1])
    return index is not None and bool(index.data_type) and not numpy_helper.to_array(index).any()


def _keeps_tokens_apart(node: NodeProto, ranks: dict[str, int]) -> bool:
    if node.op_type not in TOKEN_INPUTS or not all(name in ranks for name in node.input if name):
        return False
    if node.op_type == "MatMul":
        return min(ranks[name] for name in node.input) > 1
    others = node.input[TOKEN_INPUTS[node.op_type] :]
    return _axis(node, -1) in (-1, ranks[node.input[0]] - 1) and all(ranks[name] < 2 for name in others if name)


def _axis(node: NodeProto, usual: int) -> int:
    return next((int(it.i) for it in node.attribute if it.name == "axis"), usual)


def _slice_inputs(graph: GraphProto, narrowed: set[int], ranks: dict[str, int]) -> None:
    made = {name for at in narrowed for name in graph.node[at].output}
    nodes: list[NodeProto] = []
    sliced: set[str] = set()
    for at, node in enumerate(graph.node):
        for place, name in enumerate(node.input[: TOKEN_INPUTS[node.op_type]] if at in narrowed else ()):
            if name not in made and ranks[name] > 1:
                node.input[place] = first = f"{name}/first_token"
                nodes += [] if name in sliced else [helper.make_node("Slice", [name, *SLICE], [first], first)]
                sliced.add(name)
        nodes.append(node)
    shapes = [it for it in graph.value_info if it.name not in made]
    rewritten = GraphProto(node=nodes, value_info=shapes)
    graph.ClearField("node")
    graph.ClearField("value_info")
    graph.MergeFrom(rewritten)
    graph.initializer.extend(helper.make_tensor(name, onnx.TensorProto.INT64, [1], [it]) for name, it in SLICE.items())
