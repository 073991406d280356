"""Compares the graph before and after each pass, and says where one has left most weights or added some."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import TensorProto

from .. import models
from ..channel import Channel, Json
from ..messages import Model
from ..models.onnx_graph import graphs_in, original_name
from ..models.skeleton import load_skeleton
from ..process.resident import readable
from .adapter import Step

REDUCES = re.compile(r"Quantiz(er|ation)$|Float16$")
RUNTIMES_QUANTISERS = ("OnnxQuantization", "OnnxDynamicQuantization", "OnnxStaticQuantization")
FLOATS: dict[int, str] = {
    TensorProto.FLOAT: "float32",
    TensorProto.DOUBLE: "float64",
    TensorProto.FLOAT16: "float16",
    TensorProto.BFLOAT16: "bfloat16",
}
# They hand a weight on to the operator that computes with it.
HANDING_ON = {"Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Slice", "Concat", "Split", "Identity"}
DYNAMIC, STATIC = "OnnxDynamicQuantization", "OnnxStaticQuantization"
REACHED_BY = {
    **dict.fromkeys(("MatMul", "Gemm", "Gather", "LSTM", "Attention"), DYNAMIC),
    **dict.fromkeys(("Conv", "ConvTranspose"), STATIC),
}
# With half of its weights left, a model keeps more of its size than this.
SURELY_REDUCED = 0.55
GROWTH = 1.1


@dataclass(frozen=True)
class Holder:
    """The operator that computes with some weights, and how they reach it."""

    operator: str
    data_type: int
    through: str
    in_subgraph: bool


@dataclass(frozen=True)
class Weights:
    counts: Counter[Holder]
    nodes: dict[Holder, set[str]]

    def left_by(self, kind: str) -> Counter[Holder]:
        """Those that a pass of this kind would have reduced, had it reached them."""
        wide = (TensorProto.FLOAT, TensorProto.DOUBLE) if kind.endswith("Float16") else FLOATS
        return Counter({holder: count for holder, count in self.counts.items() if holder.data_type in wide})

    def size(self) -> int:
        widths = {it: onnx.helper.tensor_dtype_to_np_dtype(it.data_type).itemsize for it in self.counts}
        return sum(count * widths[holder] for holder, count in self.counts.items())


def note_effects(steps: list[Step], described: list[Model], channel: Channel) -> None:
    """`described` has the input model, and then what each step gave."""
    for step, before, after in zip(steps, described, described[1:], strict=False):
        if not all(models.graphs_of(it["olive"]) and it["size_bytes"] for it in (before, after)):
            continue
        was = before["size_bytes"] or 0
        # A later pass may take what this one has left.
        kept = min(after["size_bytes"] or 0, described[-1]["size_bytes"] or 0) / was
        if REDUCES.search(step.kind) and kept > SURELY_REDUCED:
            _note_left(step, _weights(before), _weights(after), channel)
        if REDUCES.search(step.kind) and step.kind not in RUNTIMES_QUANTISERS:
            _note_renamed(step, after, channel)
        if kept > GROWTH:
            _note_growth(step, _weights(before), _weights(after), channel)


def _note_renamed(step: Step, after: Model, channel: Channel) -> None:
    names = (it.name for file in models.graphs_of(after["olive"]) for it in load_skeleton(file).graph.output)
    if name := next((name for name in names if name != original_name(name)), None):
        message = f"After the pass `{step.name}`, the output `{original_name(name)}` is named `{name}`."
        channel.note("output-renamed", message, "Code that asks for it by name must use the new one.")


def _note_left(step: Step, before: Weights, after: Weights, channel: Channel) -> None:
    left, total = after.left_by(step.kind), before.counts.total()
    if not total or left.total() <= total / 2:
        return
    holder = left.most_common(1)[0][0]
    code, reason, hint = _why(step, holder, after.nodes[holder])
    share = "all" if left.total() >= total else f"{math.floor(100 * left.total() / total)}%"
    operators = " and ".join(dict.fromkeys(it.operator for it, _ in left.most_common(2)))
    message = (
        f"The pass `{step.name}` left {share} of the weights as they were. {operators} nodes hold them, and {reason}."
    )
    channel.note(code, message, hint)


def _why(step: Step, holder: Holder, nodes: set[str]) -> tuple[str, str, str]:
    """A code, the reason, and what would reach them."""
    settings: Json = step.settings
    operator, is_runtimes = holder.operator, step.kind in RUNTIMES_QUANTISERS
    if holder.data_type == TensorProto.DOUBLE or (is_runtimes and holder.data_type != TensorProto.FLOAT):
        reason = f"they are {FLOATS[holder.data_type]}, where the pass takes float32"
        return "weights-left", reason, "Export the model in float32."
    if is_runtimes and holder.in_subgraph and not (settings.get("extra_options") or {}).get("EnableSubgraph"):
        reason = "they lie in the branches of an If or the body of a Loop"
        return "weights-in-subgraphs", reason, "Set EnableSubgraph in its extra_options."
    for key, own in (("op_types_to_quantize", {operator}), ("nodes_to_quantize", nodes), ("nodes_to_include", nodes)):
        if operator in REACHED_BY and settings.get(key) and own.isdisjoint(settings[key]):
            other = (
                f" {STATIC} suits them better." if REACHED_BY.get(operator) == STATIC and step.kind != STATIC else ""
            )
            hint = f"To reach them, list names such as `{min(own)}` there, in that spelling.{other}"
            return "weights-left", f"its `{key}` does not name them", hint
    for key, own in (("op_types_to_exclude", {operator}), ("op_block_list", {operator}), ("nodes_to_exclude", nodes)):
        if not own.isdisjoint(settings.get(key) or ()):
            return "weights-left", f"its `{key}` names them", "To reach them, take them off that list."
    if holder.through and operator in REACHED_BY:
        reason = f"they pass through {holder.through} first, so the pass does not see them as constants"
        return "weights-computed", reason, "Fold the constants first, as quant_preprocess and OnnxPeepholeOptimizer do."
    if operator == "Gemm" and not is_runtimes:
        return (
            "weights-in-gemm",
            "the pass takes only MatMul",
            "The graph surgery GemmToMatMulAdd, before it, makes them that.",
        )
    able = REACHED_BY.get(operator, step.kind)
    hint = f"{able} reaches them." if able != step.kind else "OnnxFloatToFloat16 would halve them."
    return "weights-left", f"{step.kind} does not take such {operator} nodes", hint


def _note_growth(step: Step, before: Weights, after: Weights, channel: Channel) -> None:
    if not (added := after.counts - before.counts) or after.size() <= GROWTH * before.size():
        return
    holder = added.most_common(1)[0][0]
    if after.counts.total() <= GROWTH * before.counts.total():
        reason, hint = (
            f"are now {FLOATS.get(holder.data_type, 'wider')}",
            "Start from the float32 model, or end with FP16.",
        )
    else:
        reason = "have more of them, as when shared weights are copied or constants are folded"
        hint = "Turn off the pass's graph optimisation or preprocessing, if size matters."
    sizes = f"from {readable(before.size())} to {readable(after.size())}"
    channel.note(
        "model-grew", f"The pass `{step.name}` made the weights grow {sizes}: {holder.operator} nodes {reason}.", hint
    )


def _weights(model: Model) -> Weights:
    """Tensors of two or more axes. Each counts for the first node that reads it."""
    found = Weights(Counter(), {})
    for file in models.graphs_of(model["olive"]):
        graphs = list(graphs_in(load_skeleton(file).graph))
        nodes = [(node, graph is not graphs[0]) for graph in graphs for node in graph.node]
        readers = {name: (node, is_inner) for node, is_inner in reversed(nodes) for name in node.input}
        tensors: list[tuple[str, Any]] = [(tensor.name, tensor) for graph in graphs for tensor in graph.initializer]
        tensors += [(node.output[0], it.t) for node, _ in nodes if node.op_type == "Constant" for it in node.attribute]
        for name, tensor in tensors:
            if len(tensor.dims) < 2 or name not in readers:
                continue
            (node, is_inner), through = readers[name], ""
            while node.op_type in HANDING_ON and node.output[0] in readers:
                through = through or node.op_type
                node, is_inner = readers[node.output[0]]
            holder = Holder(node.op_type, tensor.data_type, through, is_inner)
            found.counts[holder] += math.prod(tensor.dims)
            found.nodes.setdefault(holder, set()).add(node.name)
    return found
