"""What a search must know of a model before it proposes candidates, and the data that they calibrate on."""

from __future__ import annotations

import json
import math
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from onnx import GraphProto

from .. import models
from ..channel import Channel
from ..inputs.reshape import stacked
from ..measuring import input_set
from ..messages import Calibrate, Census, Describe, Described, Weights
from ..models.onnx_graph import read_graph
from ..models.skeleton import load_skeleton

MOST_CALIBRATING_CALLS = 128
SETTINGS = ("config.json", "preprocessor_config.json", "modules.json")
WEIGHT_KINDS = {"Conv": "convolutions", "ConvTranspose": "convolutions", "Gather": "tables"}


def describe(request: Describe, _: Channel) -> Described:
    """The model itself if it is ONNX, and else what its configuration says."""
    source = request["source"]
    settings = models.settings_of(source)
    if source["type"].lower() == "onnxmodel":
        file = models.onnx_file(settings).absolute()
        return {"onnx": models.describe({"type": "ONNXModel", "config": {"model_path": str(file)}}), "files": {}}
    folder = models.folder_of_hf_model(settings)
    return {"files": {name: _read(folder / name) for name in SETTINGS if (folder / name).exists()}}


def _read(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8-sig"))


def census(request: Census, _: Channel) -> Weights:
    """How many weights each kind of operator has."""
    files = models.graphs_of(request["model"]["olive"])
    weights: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for graph in (graphs := [load_skeleton(file).graph for file in files]):
        sizes = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer if len(tensor.dims) > 1}
        for node in graph.node:
            weights[WEIGHT_KINDS.get(node.op_type, "matrices")] += sum(sizes.pop(name, 0) for name in node.input)
            kinds[node.op_type] += 1
    return {
        "matrices": weights["matrices"],
        "convolutions": weights["convolutions"],
        "tables": weights["tables"],
        # One softmax may be a classifier's last step.
        "has_attention": kinds["Softmax"] > 1 and kinds["MatMul"] > kinds["Softmax"],
        "reads_first_token": len(graphs) == 1 and _reads_first_token(graphs[0]),
        "is_from_dynamo": all(
            2 * sum(it.name.startswith("node_") for it in own.node) > len(own.node) for own in graphs
        ),
        "full_precision": all(read_graph(file).full_precision for file in files),
    }


def _reads_first_token(graph: GraphProto) -> bool:
    """Whether one token is all that is read of a layer's result. The surgeon in python/surgeons looks closer."""
    constants = {it.name: it for it in graph.initializer}
    constants |= {it.output[0]: it.attribute[0].t for it in graph.node if it.op_type == "Constant"}
    readers = Counter([name for node in graph.node for name in node.input] + [it.name for it in graph.output])
    # Before opset 17, a normalisation ends in an Add.
    layers = {
        it.output[0] for it in graph.node if it.op_type in ("LayerNormalization", "SkipLayerNormalization", "Add")
    }
    for node in graph.node:
        if node.op_type == "Gather" and node.input[0] in layers and readers[node.input[0]] == 1:
            index, axes = constants.get(node.input[1]), [it.i for it in node.attribute if it.name == "axis"]
            # An initializer has lost its value here.
            if axes == [1] and index is not None and not index.dims:
                return True
    return False


def write_calibration(request: Calibrate, _: Channel) -> Any:
    """For Olive's RawDataContainer, which takes inputs of any kind and needs no script. Returns its settings."""
    examples, folder = input_set.load(request["file"])[request["model"]["path"]].examples, Path(request["folder"])
    feeds = examples.sample(MOST_CALIBRATING_CALLS)
    # One query can have a thousand passages.
    feeds = feeds[:: math.ceil(len(feeds) / MOST_CALIBRATING_CALLS)]
    inputs = read_graph(Path(request["model"]["path"])).interface.inputs
    shutil.rmtree(folder, ignore_errors=True)
    shapes = []
    for place, item in enumerate(inputs):
        shapes.append(shape := [max(sizes) for sizes in zip(*(feed[item.name].shape for feed in feeds), strict=True)])
        (folder / str(place)).mkdir(parents=True)
        for number, feed in enumerate(feeds):
            padded = stacked([feed[item.name]], dict(enumerate(shape)))
            # NumPy's own `tofile` leaves a small file empty on a full disk, and raises nothing.
            (folder / str(place) / f"{number:03}.bin").write_bytes(padded.astype(item.dtype).tobytes())
    return {
        "data_dir": folder.as_posix(),
        "input_names": [item.name for item in inputs],
        "input_shapes": shapes,
        "input_types": [item.dtype for item in inputs],
        "input_dirs": [str(place) for place in range(len(inputs))],
    }
