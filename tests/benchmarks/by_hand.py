"""Quantises a model with ONNX Runtime's quantiser, Optimum and NNCF as their guides say, and times a choice too.

It uses none of the product's code. Arguments: the kind of model, its name, its data, and the file or folder of the
choice. The last line is JSON: each one's latency in ms, and the drop in points of those that had to be scored.
"""

import csv
import json
import sys
import time
from pathlib import Path

import jiwer
import nncf
import numpy as np
import onnx
import onnxruntime
import openvino
import scipy.stats
import soundfile
import transformers
from onnxruntime import quantization
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
from optimum.exporters.onnx import main_export
from optimum.onnxruntime import AutoOptimizationConfig, AutoQuantizationConfig, ORTOptimizer, ORTQuantizer
from PIL import Image

BUDGET = 1
LOADS, VISITS, VISIT_SECONDS, PAUSE_SECONDS = 5, 6, 0.08, 0.07
# One that takes this many times as long as the choice needs no closer timing.
FAR_BEHIND = 1.5


def classifier(name, data):
    with open(data, encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    tokenizer, labels = transformers.AutoTokenizer.from_pretrained(name), [int(row["label"]) for row in rows]
    feeds = [tokenizer(row["sentence"], return_tensors="np") for row in rows]
    return "text-classification", feeds, lambda outputs: np.mean(np.concatenate(outputs).argmax(1) == labels)


def embedder(name, data):
    with open(data, encoding="utf-8") as file:
        rows = list(csv.reader(file))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def spearman(outputs):
        vectors = np.array([output[0].mean(0) for output in outputs])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return scipy.stats.spearmanr((vectors[::2] * vectors[1::2]).sum(1), [float(row[2]) for row in rows])[0]

    return "feature-extraction", [tokenizer(text, return_tensors="np") for row in rows for text in row[:2]], spearman


def pictures(name, data):
    """The folders are WordNet ids, whose order is that of the classes."""
    from timm.data import ImageNetInfo

    files, processor = sorted(Path(data).glob("*/*")), transformers.AutoImageProcessor.from_pretrained(name)
    labels = [ImageNetInfo().label_names().index(file.parent.name) for file in files]
    feeds = [processor(Image.open(file).convert("RGB"), return_tensors="np") for file in files]
    return "image-classification", feeds, lambda outputs: np.mean(np.concatenate(outputs).argmax(1) == labels)


def speech(name, data):
    files, processor = sorted(Path(data).rglob("*.flac")), transformers.AutoProcessor.from_pretrained(name)
    texts = dict(line.split(" ", 1) for it in Path(data).rglob("*.trans.txt") for line in it.read_text().splitlines())
    feeds = [processor(soundfile.read(file)[0], sampling_rate=16_000, return_tensors="np") for file in files]

    def right(outputs):
        return 1 - jiwer.wer([texts[it.stem] for it in files], [processor.decode(it[0].argmax(-1)) for it in outputs])

    return "automatic-speech-recognition", feeds, right


class Reader(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def with_onnx_runtime(kind, calibration):
    """Static for a convolutional network, and else dynamic. Per channel is its advice where accuracy is lost."""
    quantization.quant_pre_process("export/model.onnx", "prepared.onnx", auto_merge=True, skip_symbolic_shape=True)
    for per_channel in (False, True):
        file = f"ort-{per_channel}.onnx"
        if kind == "pictures":
            # Its guide's other choice, signed activations, is slower on x86.
            unsigned = {"activation_type": quantization.QuantType.QUInt8, "per_channel": per_channel}
            quantization.quantize_static("prepared.onnx", file, Reader(calibration), **unsigned)
        else:
            operators = ["MatMul"] if kind == "speech" else None
            quantization.quantize_dynamic("prepared.onnx", file, operators, per_channel)
        yield f"ONNX Runtime{', per channel' * per_channel}", file


def with_optimum(kind):
    """Where it fuses nothing, it only calls ONNX Runtime's quantiser."""
    if kind in ("classifier", "embedder"):
        ORTOptimizer.from_pretrained("export").optimize(AutoOptimizationConfig.O2(), "fused")
        # Its quantiser fails on fused nodes unless their types are written down.
        fused = "fused/model_optimized.onnx"
        onnx.save(SymbolicShapeInference.infer_shapes(onnx.load(fused), auto_merge=True), fused)
        for per_channel in (False, True):
            settings = AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=per_channel)
            quantizer = ORTQuantizer.from_pretrained("fused", "model_optimized.onnx")
            folder = quantizer.quantize(settings, f"optimum-{per_channel}")
            yield f"Optimum{', per channel' * per_channel}", next(folder.glob("*.onnx"))


def with_nncf(kind, calibration):
    model_type = None if kind == "pictures" else nncf.ModelType.TRANSFORMER
    model = nncf.quantize(openvino.convert_model("export/model.onnx"), nncf.Dataset(calibration), model_type=model_type)
    Path("nncf").mkdir()
    openvino.save_model(model, "nncf/model.xml")
    yield "NNCF", "nncf"


def default_session(path):
    if Path(path).is_dir():
        compiled = openvino.compile_model(next(Path(path).glob("*.xml")), "CPU")
        names, request = [it.any_name for it in compiled.inputs], compiled.create_infer_request()
        return lambda feed: request.infer({name: feed[name] for name in names})[0]
    session = onnxruntime.InferenceSession(path)
    names = [it.name for it in session.get_inputs()]
    return lambda feed: session.run(None, {name: feed[name] for name in names})[0]


def seconds(session, feeds):
    time.sleep(PAUSE_SECONDS)
    if len(feeds) > 1:
        session(feeds[-1])
    began = time.perf_counter()
    for feed in feeds:
        session(feed)
    return (time.perf_counter() - began) / len(feeds)


def latencies(files, feeds):
    """By the median ratio to the choice in the same visits. Where weights lie matters, so they are loaded anew."""
    random, ratios, choice = np.random.default_rng(0), {name: [] for name in files}, []
    for _ in range(LOADS):
        names = [name for name in random.permutation(list(files)) if np.median(ratios[name] or 0) < FAR_BEHIND]
        sessions = {name: default_session(files[name]) for name in names}
        warm = [{name: seconds(session, feeds[:1]) for name, session in sessions.items()} for _ in range(2)][-1]
        calls = max(int(VISIT_SECONDS / warm["choice"]), 1)
        for _ in range(VISITS if calls > 1 else 2):
            own = [feeds[at] for at in random.integers(len(feeds), size=calls)]
            taken = {name: seconds(sessions[name], own) for name in random.permutation(names)}
            choice.append(taken["choice"])
            for name in names:
                ratios[name].append(taken[name] / taken["choice"])
    return {name: 1000 * np.median(choice) * np.median(own) for name, own in ratios.items()}


def main(kind, name, data, choice):
    task, feeds, score = globals()[kind](name, data)
    main_export(name, "export", task, library_name="transformers", do_validation=False)
    inputs = [it.name for it in onnxruntime.InferenceSession("export/model.onnx").get_inputs()]
    calibration = [{name: feed[name] for name in inputs} for feed in feeds[:: max(len(feeds) // 64, 8)]]
    files = {"choice": choice, "FP32": "export/model.onnx"}
    files |= dict([*with_onnx_runtime(kind, calibration), *with_optimum(kind), *with_nncf(kind, calibration)])
    found = {name: {"latency_ms": latency} for name, latency in latencies(files, feeds).items()}
    original = score(list(map(default_session(files["FP32"]), feeds)))
    for name in ["choice", *sorted(found.keys() - {"choice"}, key=lambda it: found[it]["latency_ms"])]:
        found[name]["drop"] = (
            0 if name == "FP32" else 100 * (original - score(list(map(default_session(files[name]), feeds))))
        )
        if name != "choice" and found[name]["drop"] <= BUDGET + 1e-9:
            break
    print(json.dumps({"fastest_within_budget": name, "models": found}))


if __name__ == "__main__":
    main(*sys.argv[1:])
