"""Writes what a user brings to a release: tiny models of each kind it measures, data, recipes and a batch file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

Json = dict[str, Any]

GOOD, BAD = ["good", "fine", "warm", "witty"], ["bad", "dull", "cold", "thin"]
WORDS = ["[UNK]", *GOOD, *BAD, "a", "the", "film", "story", "is", "and", "very"]
WIDTH = 32
RANDOM = np.random.default_rng(0)

INT8 = {"quantize": {"type": "OnnxDynamicQuantization", "reduce_range": True}}
BATCHES = """\
database: .
aliases:
  everything: [channels, blocks]
channels:
  inputs: [classifier/model.onnx]
  data: reviews.tsv
  configs:
    - passes: { quantize: { type: OnnxDynamicQuantization, per_channel: "${matrix.apart}" } }
  matrix:
    apart: [false, true]
  local: { concurrency: 1, timeout: 90m }
blocks:
  inputs: ["emb*/model.onnx", [fragile.onnx, symmetric]]
  platform: cpu
  configs:
    - passes: { quantize: { type: OnnxBlockWiseRtnQuantization, block_size: "${matrix.block}" } }
  matrix:
    block: [16, 32, 64]
    exclude: [{ block: 64 }]
"""


def write(folder: Path) -> None:
    vectors = RANDOM.standard_normal((len(WORDS), WIDTH))
    # No two words cancel exactly, which would leave a class to the processor's rounding.
    leaning = np.array([(word in GOOD) - 0.999 * (word in BAD) for word in WORDS])
    classes = np.outer(np.linalg.pinv(vectors) @ leaning, [-1, 1])
    classifier = {"architectures": ["BertForSequenceClassification"], "id2label": {0: "negative", 1: "positive"}}
    text_model(folder / "classifier", vectors, classes, "logits", classifier)
    mixing = RANDOM.standard_normal((WIDTH, WIDTH))
    text_model(folder / "embedder", vectors, mixing, "last_hidden_state", {"architectures": ["BertModel"]})
    following = RANDOM.standard_normal((WIDTH, len(WORDS))) / 2
    text_model(folder / "language", vectors, following, "logits", {"architectures": ["GPT2LMHeadModel"]})
    reviews(folder / "reviews.tsv")
    fragile_model(folder)
    for name, recipe in recipes().items():
        (folder / f"{name}.json").write_text(json.dumps(recipe, indent=2) + "\n")
    (folder / "script.py").write_text('print("The script has run.")\n')
    (folder / "failing.py").write_text('raise ValueError("The data is not where it should be.")\n')
    (folder / "batches.yaml").write_text(BATCHES)
    (folder / "configs").mkdir()
    (folder / "configs/symmetric.yaml").write_text("passes: { quantize: { is_symmetric: true } }\n")


def recipes() -> dict[str, Json]:
    def of(model: str, **more: Any) -> Json:
        return {"input_model": {"type": "ONNXModel", "model_path": model}, "passes": INT8, **more}

    size = {"name": "size", "type": "size_on_disk", "sub_types": [{"name": "bytes", "priority": 1}]}
    return {
        **{name: of(f"{name}/model.onnx") for name in ("classifier", "embedder", "language")},
        "fragile": of("fragile.onnx"),
        "scripted": of("fragile.onnx", data_configs=[{"name": "data", "user_script": "script.py"}]),
        "evaluated": of(
            "fragile.onnx",
            passes={"quantize": [{"type": "OnnxBlockWiseRtnQuantization", "bits": bits} for bits in (4, 8)]},
            evaluators={"own": {"metrics": [size]}},
            evaluator="own",
            search_strategy={"execution_order": "joint", "sampler": "sequential", "include_pass_params": False},
        ),
        "failing": of("fragile.onnx", data_configs=[{"name": "data", "user_script": "failing.py"}]),
        "misspelt": of("fragile.onnx", passes={"quantize": {"type": "OnnxDynamicQuantisation"}}),
    }


def text_model(folder: Path, vectors: NDArray[Any], head: NDArray[Any], output: str, config: Json) -> None:
    """One matrix on each token's vector or, for a classifier, on their mean."""
    pools = "id2label" in config
    nodes = [
        helper.make_node("Gather", ["vectors", "input_ids"], ["tokens"], "look_up"),
        *([helper.make_node("ReduceMean", ["tokens"], ["text"], "pool", axes=[1], keepdims=0)] if pools else []),
        helper.make_node("MatMul", ["text" if pools else "tokens", "head"], [output], "head_layer"),
    ]
    shape = ["batch", *([] if pools else ["sequence"]), head.shape[1]]
    takes = helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "sequence"])
    gives = helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)
    folder.mkdir()
    save(folder / "model.onnx", nodes, takes, gives, {"vectors": vectors, "head": head})
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": 32}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "config.json").write_text(json.dumps(config))


def reviews(file: Path) -> None:
    """A few are nearly as good as they are bad, so that neither the accuracy nor the agreement is perfect."""
    lines = ["text\tlabel"]
    for number in range(40):
        own, label = (GOOD, "positive") if number % 2 else (BAD, "negative")
        other = own if number % 13 else (BAD if number % 2 else GOOD)
        lines.append(f"the film is {RANDOM.choice(own)} and very {RANDOM.choice(other)}\t{label}")
    file.write_text("\n".join(lines) + "\n")


def fragile_model(folder: Path) -> None:
    """The second layer has one huge weight that no input reaches, so quantising that layer ruins the model."""
    weights = [np.eye(WIDTH) + RANDOM.standard_normal((WIDTH, WIDTH)) / 100 for _ in range(5)] + [np.eye(WIDTH, 4)]
    weights[0][:, 9], weights[1][9] = 0, 1e4
    nodes = [helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"x{at + 1}"], f"layer{at}") for at in range(6)]
    takes = helper.make_tensor_value_info("x0", TensorProto.FLOAT, ["batch", WIDTH])
    gives = helper.make_tensor_value_info("x6", TensorProto.FLOAT, ["batch", 4])
    save(folder / "fragile.onnx", nodes, takes, gives, {f"w{at}": it for at, it in enumerate(weights)})
    labels = RANDOM.integers(4, size=120)
    rows = RANDOM.standard_normal((len(labels), WIDTH)) / 4 + 3 * np.eye(WIDTH)[labels]
    np.savez(folder / "rows.npz", x0=rows.astype(np.float32), labels=labels)


def save(
    file: Path,
    nodes: list[onnx.NodeProto],
    takes: onnx.ValueInfoProto,
    gives: onnx.ValueInfoProto,
    weights: dict[str, NDArray[Any]],
) -> None:
    tensors = [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()]
    graph = helper.make_graph(nodes, file.stem, [takes], [gives], tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), file)
