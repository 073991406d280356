"""Makes a copy of a job's output usable as it is, and checks its script against what was measured."""

from __future__ import annotations

import mmap
import platform
import runpy
import traceback
from importlib import metadata
from pathlib import Path

import numpy as np

from .. import models
from ..backends.session import Feed
from ..channel import Channel
from ..environment.gpu_libraries import CUDA, TENSORRT
from ..failure import PressError, brief
from ..messages import Package, Packaged
from ..models.onnx_graph import graphs_in, original_name, read_graph
from .assets import base_model, write_assets
from .loaded import LoadedModel
from .predictor import Predictor, predictor_for
from .runtime import folder_of, runtime_plan
from .script import Script

CHECKED_ROWS = 4
# Of the largest value. Libraries round their resizing and their spectra differently.
TOLERANCE = 1e-4
# Of each module, the first that is installed.
DISTRIBUTIONS = {
    "PIL": ["pillow"],
    "onnxruntime": [
        f"onnxruntime{it}" for it in ("-gpu", "-openvino", "-directml", "-trt-rtx", "-webgpu", "-migraphx", "")
    ],
    "onnxruntime_genai": [f"onnxruntime-genai{it}" for it in ("-cuda", "-directml", "")],
}
INPUTS = {
    "text": "Each input is a text, or several as a JSON list.",
    "picture": "Each input is the file of a picture.",
    "clip": "Each input is a sound file.",
    "arrays": "Each input is an .npy or .npz file, or the same arrays as JSON.",
}


def package(request: Package, channel: Channel) -> Packaged:
    of, root = request["of"], Path(request["folder"])
    predictor = predictor_for(of, LoadedModel(of["model"], of["on"]), [], channel)
    within = Path("model", folder_of(of["model"]).relative_to(request["output"]))
    channel.say("Gathering the tokenizer and the config")
    write_assets(predictor.model, predictor.has_tokenizer, root / within)
    graphs, restores_names = models.graphs_of(of["model"]["olive"]), request["restores_names"]
    for graph in graphs:
        _tidy(root / "model" / graph.relative_to(request["output"]), request["private"], restores_names)
    has_its_names = restores_names or not any(read_graph(it).has_renamed_outputs for it in graphs)
    found: Packaged = {
        "base": base_model(predictor.model.assets, of["commit"], root),
        "intake": predictor.intake(),
        "folder": within.as_posix(),
        "has_script": False,
        "checked_rows": 0,
        "loader": _loader(predictor, of["model"]["format"], root / within) if has_its_names else None,
    }
    try:
        runtime = runtime_plan(of["model"], of["on"], predictor.plan.takes("write"), restores_names)
    except PressError as reason:
        channel.note(reason.code, f"No predict.py was written. {reason.message}")
        return found
    about = f"Runs the model in this folder, for {predictor.task_name}.\n\n    python predict.py INPUT...\n\n"
    about += f"{INPUTS[predictor.model.input_kind]} Each answer is a line of JSON.\n"
    about += "In a program of your own, call load() once, and then the function that it returns."
    script = Script(predictor.with_model(runtime, runtime), about, within.as_posix())
    (root / "predict.py").write_text(script.text, encoding="utf-8", newline="\n")
    requirements = _requirements(script.libraries, predictor, of["on"]["target"]["provider"])
    (root / "requirements.txt").write_text(requirements, encoding="utf-8", newline="\n")
    channel.say("Checking predict.py")
    return {**found, "has_script": True, "checked_rows": _check(root, predictor, channel) if of["runs_here"] else 0}


def _tidy(file: Path, private: list[str], restores_names: bool) -> None:
    """Exporters note where each node came from, with whole paths. And other programs know an output by its old name."""
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        is_private = any(content.find(it.encode()) >= 0 for it in [*private, "site-packages"])
    if not is_private and not (restores_names and read_graph(file).has_renamed_outputs):
        return
    import onnx

    model = onnx.load(file, load_external_data=False)
    graphs = list(graphs_in(model.graph))
    nodes = [node for body in [*graphs, *model.functions] for node in body.node]
    for part in [model, *graphs, *nodes]:
        if any(it in part.doc_string for it in [*private, "site-packages"]):
            part.ClearField("doc_string")
        for entry in list(part.metadata_props):
            if "stack_trace" in entry.key or any(it in entry.value for it in private):
                part.metadata_props.remove(entry)
    made = {name for node in nodes for name in node.output}
    outputs = model.graph.output if restores_names else []
    names = {it.name: original_name(it.name) for it in outputs if original_name(it.name) not in made}
    for listed in [own for node in nodes for own in (node.input, node.output)]:
        listed[:] = [names.get(name, name) for name in listed]
    for value in [*model.graph.output, *model.graph.value_info]:
        value.name = names.get(value.name, value.name)
    file.write_bytes(model.SerializeToString())


def _loader(predictor: Predictor, kind: str, folder: Path) -> str | None:
    if (folder / "genai_config.json").exists():
        return "onnxruntime_genai.Model"
    is_known = (
        kind.startswith("onnx") and predictor.task.optimum_class and "model_type" in predictor.model.assets.config
    )
    return f"optimum.onnxruntime.ORTModelFor{predictor.task.optimum_class}" if is_known else None


def _requirements(libraries: set[str], predictor: Predictor, provider: str) -> str:
    """At the versions that the model was measured with."""
    if "onnxruntime_genai" in libraries:
        libraries |= {"onnxruntime"}
    if "transformers" in libraries and predictor.has_tokenizer:
        tokenizer = predictor.model.assets.tokenizer
        needs_pieces = not tokenizer.is_fast and any(
            "spm" in it or it.endswith(".model") for it in tokenizer.vocab_files_names.values()
        )
        libraries |= {"tokenizers", *["jinja2"] * bool(tokenizer.chat_template), *["sentencepiece"] * needs_pieces}
    installed = {it.metadata["Name"].lower().replace("_", "-"): it.version for it in metadata.distributions()}
    names = [
        next((it for it in DISTRIBUTIONS.get(module, []) if it in installed), None)
        or DISTRIBUTIONS.get(module, [module])[-1]
        for module in libraries
    ]
    names += [name for name in installed if name.startswith("tensorrt") and provider == TENSORRT]
    extras = {"onnxruntime-gpu": "[cuda,cudnn]"} if provider in (CUDA, TENSORRT) else {}
    lines = [
        name + extras.get(name, "") + (f"=={installed[name]}" if name in installed else "") for name in sorted(names)
    ]
    return (
        "\n".join(
            [f"# The versions that the model was built and run with, on Python {platform.python_version()}.", *lines]
        )
        + "\n"
    )


def _check(root: Path, predictor: Predictor, channel: Channel) -> int:
    """Runs the script. Returns on how many rows it gave the model the very inputs that were measured."""
    example = [predictor.intake()["example"]] if predictor.model.input_kind == "text" else []
    # A language model is measured on windows of the whole text, and a search adds its own prompts.
    has_own_feeds = predictor.task_name != "text-generation" and predictor.model.data_kind != "retrieval"
    feeds: list[Feed] = []
    try:
        answer_to = runpy.run_path(str(root / "predict.py"))["load"]()
        model = answer_to.keywords[name := "write" if predictor.plan.takes("write") else "run"]

        def watched(feed: Feed, *how: object) -> object:
            feeds.append(dict(feed))
            return model(feed, *how)

        answer_to.keywords[name] = watched
        rows = (predictor.given or example)[: CHECKED_ROWS if has_own_feeds else 1]
        for at, given in enumerate(rows):
            feeds.clear()
            answer_to(given)
            if has_own_feeds and predictor.given and not _are_same(feeds, list(predictor.examples[at].feeds)):
                message = f"predict.py prepares row {at + 1} of the data in another way than the measurement did."
                channel.note("script-differs", message, "Check its answers before you rely on the figures.")
                return 0
    except Exception as error:
        traceback.print_exception(error)
        channel.note(
            "script-fails",
            f"predict.py failed when it was tried. {brief(error)}",
            "The saved model itself is complete.",
        )
        return 0
    return len(rows) if has_own_feeds and predictor.given else 0


def _are_same(own: list[Feed], measured: list[Feed]) -> bool:
    """A fixed batch repeats its first row."""
    pairs = [
        (np.atleast_1d(a[name])[:1], np.atleast_1d(b[name])[:1])
        for a, b in zip(own, measured, strict=False)
        for name in a
        if name in b
    ]
    return len(own) == len(measured) and all(
        a.shape == b.shape
        and (
            np.allclose(a, b, 0, TOLERANCE * np.abs(b).max(initial=0)) if b.dtype.kind == "f" else np.array_equal(a, b)
        )
        for a, b in pairs
    )
