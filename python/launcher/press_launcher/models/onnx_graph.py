"""What an ONNX file says about itself, read without its external weights."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import onnx

from .skeleton import load_skeleton

REDUCED_OPERATORS = ("Quantize", "QLinear", "Integer", "NBits", "Bnb4", "QAttention", "QGemm", "QMoE", "EPContext")
HALF_FLOATS = (onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)

Dimension = int | str


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    # A number is fixed; a string, perhaps empty, is free. There are none where the graph does not say.
    shape: tuple[Dimension, ...]


@dataclass(frozen=True)
class Interface:
    inputs: list[Tensor]
    outputs: list[Tensor]


@dataclass(frozen=True)
class Graph:
    files: list[Path]
    interface: Interface
    full_precision: bool
    # It takes its ranges from the whole of a batch, so one input bears on the answers to the others.
    quantises_dynamically: bool
    has_renamed_outputs: bool


def read_graph(path: Path) -> Graph:
    model = load_skeleton(path)
    if not model.graph.output:
        raise ValueError("the file holds no graph")
    graphs = list(graphs_in(model.graph))
    nodes = [node for body in [*graphs, *model.functions] for node in body.node]
    tensors = [tensor for graph in graphs for tensor in graph.initializer]
    tensors += [tensor for node in nodes for item in node.attribute for tensor in (item.t, *item.tensors)]

    beside = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    beside |= {name for node in nodes if (name := _context_binary(node))}
    reduced = any(mark in node.op_type for node in nodes for mark in REDUCED_OPERATORS)
    halved = any(tensor.data_type in HALF_FLOATS for tensor in tensors)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [_tensor(value) for value in model.graph.input if value.name not in weights]
    return Graph(
        files=[path, *(path.parent / name for name in sorted(beside))],
        interface=Interface(inputs, [replace(_tensor(it), name=original_name(it.name)) for it in model.graph.output]),
        full_precision=not (reduced or halved),
        quantises_dynamically=any("DynamicQuantize" in node.op_type for node in nodes),
        has_renamed_outputs=any(it.name != original_name(it.name) for it in model.graph.output),
    )


def original_name(output: str) -> str:
    """Olive's 4-bit passes add a suffix to the output of each node that they change, also where it is the model's."""
    return re.sub(r"_Q[248]$", "", output)


def graphs_in(graph: Any) -> Iterator[Any]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from graphs_in(inner)


def _context_binary(node: Any) -> str | None:
    """The compiled file that an EPContext node keeps beside the model."""
    if node.op_type != "EPContext":
        return None
    attributes = {attribute.name: attribute for attribute in node.attribute}
    if "embed_mode" in attributes and attributes["embed_mode"].i == 0 and "ep_cache_context" in attributes:
        return str(attributes["ep_cache_context"].s.decode())
    return None


def _tensor(value: Any) -> Tensor:
    tensor = value.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name if tensor.elem_type else "object"
    shape = tuple(
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param for dim in tensor.shape.dim
    )
    return Tensor(value.name, dtype, shape)
