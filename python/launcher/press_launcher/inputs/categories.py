"""Models whose inputs are only categories, of which a few rows can hold every combination."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from ..messages import Model
from ..models.onnx_graph import graphs_in
from ..models.skeleton import load_skeleton
from .examples import Examples
from .signature import Signature

# The attributes in which OneHotEncoder, CategoryMapper and LabelEncoder list the texts that they know.
LISTS = ("cats_strings", "keys_strings")


def covers_every_input(examples: Examples, signature: Signature, model: Model) -> bool:
    if model["format"] != "onnx" or any(item.dtype != "object" for item in signature.inputs):
        return False
    nodes = [node for graph in graphs_in(load_skeleton(Path(model["path"])).graph) for node in graph.node]
    known = {item.name: _categories(item.name, nodes) for item in signature.inputs}
    if not all(known.values()) or any(feed[name].size != 1 for feed in examples.feeds for name in known):
        return False
    rows = {tuple(str(feed[name].item()) for name in known) for feed in examples.feeds}
    covered = sum(all(value in own for value, own in zip(row, known.values(), strict=True)) for row in rows)
    return covered == math.prod(map(len, known.values()))


def _categories(name: str, nodes: list[Any]) -> set[str]:
    """None, if any node reads the input as more than one of a list."""
    readers = [node for node in nodes if name in node.input and node.domain == "ai.onnx.ml"]
    lists = [[text for it in node.attribute if it.name in LISTS for text in it.strings] for node in readers]
    is_only_listed = all(lists) and len(readers) == sum(name in node.input for node in nodes)
    return {text.decode() for own in lists for text in own} if is_only_listed else set()
