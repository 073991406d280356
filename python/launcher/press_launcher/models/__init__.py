"""Describes Olive's model settings in the runner's terms: format, main file and size."""

from __future__ import annotations

import os
from pathlib import Path

from ..channel import Json
from ..failure import PressError
from ..messages import Model, ModelFormat
from ..predicting.decoding import optimum_name
from . import hub
from .content import files_under
from .onnx_graph import read_graph

FORMATS: dict[str, ModelFormat] = {
    "onnxmodel": "onnx",
    "hfmodel": "pytorch",
    "pytorchmodel": "pytorch",
    "openvinomodel": "openvino",
}
# As Optimum names the components, in order of preference. The last of each takes the cache, if there is one.
ENCODERS_AND_DECODERS = (
    ("encoder_model", "decoder_model", "decoder_with_past_model"),
    ("encoder_model", "decoder_model_merged"),
    ("encoder_model", "decoder_model"),
)
OF_MODEL_BUILDER = ("encoder.onnx", "decoder.onnx")
FILES_BESIDE_ONNX = ("external_initializers_file_name", "constant_inputs_file_name")


def kind_of(model: Json) -> str:
    return str(model["type"]).lower()


def settings_of(source: Json) -> Json:
    """Of a recipe's `input_model`, which may have them beside its type or under `config`."""
    return {**source, **(source.get("config") or {})}


def components(model: Json) -> list[Json]:
    """The model itself, or each part of a composite one."""
    if kind_of(model) != "compositemodel":
        return [model]
    return [part for component in model["config"]["model_components"] for part in components(component)]


def encoder_and_decoders(model: Json) -> list[Json]:
    """Nothing, unless that is what its components are."""
    names = model["config"].get("model_component_names") or []
    parts = dict(zip(names, model["config"].get("model_components") or [], strict=False))
    parts = {name: part for name, part in parts.items() if kind_of(part) == "onnxmodel" and "config" in part}
    for wanted in ENCODERS_AND_DECODERS:
        if all(name in parts for name in wanted):
            return [parts[name] for name in wanted]
    if sorted(parts) == sorted(OF_MODEL_BUILDER) and _keeps_its_own_cache(parts["decoder.onnx"]):
        return [parts[name] for name in OF_MODEL_BUILDER]
    return []


def is_from_model_builder(model: Json) -> bool:
    return OF_MODEL_BUILDER[0] in (model["config"].get("model_component_names") or [])


def _keeps_its_own_cache(decoder: Json) -> bool:
    """For CUDA, ModelBuilder makes a decoder that writes into buffers which only GenAI sets up."""
    try:
        names = {it.name for it in read_graph(onnx_file(decoder["config"])).interface.inputs}
    except Exception:
        # Verification says what is wrong with it.
        return False
    return "past_key_cross_0" in names and all(it == "input_ids" or optimum_name(it) != it for it in names)


def format_of(model: Json) -> ModelFormat:
    return "onnx_encoder_decoder" if encoder_and_decoders(model) else FORMATS.get(kind_of(model), "other")


def graphs_of(model: Json) -> list[Path]:
    """The ONNX files that it runs. A model of another format has none."""
    parts = [model] if kind_of(model) == "onnxmodel" else encoder_and_decoders(model)
    return [onnx_file(part["config"]) for part in parts]


def onnx_file(settings: Json) -> Path:
    path = Path(settings["model_path"])
    if not path.is_dir():
        return path
    if settings.get("onnx_file_name"):
        return path / str(settings["onnx_file_name"])
    found = sorted(path.glob("*.onnx"))
    if len(found) != 1:
        raise PressError(
            "invalid-model",
            f"{path} holds {len(found)} ONNX files, and the recipe does not say which is the model.",
            "Point model_path at the file, or add onnx_file_name.",
        )
    return found[0]


def onnx_files(settings: Json) -> list[Path]:
    """The model file, then every file that it needs in order to load."""
    path = onnx_file(settings)
    return read_graph(path).files + [path.parent / settings[key] for key in FILES_BESIDE_ONNX if settings.get(key)]


def adapters(model: Json) -> list[str]:
    """The files of adapter weights that were extracted from an ONNX model."""
    settings = model["config"]
    beside = [settings[key] for key in FILES_BESIDE_ONNX if kind_of(model) == "onnxmodel" and settings.get(key)]
    return [str(onnx_file(settings).with_name(name)) for name in beside]


def folder_of_hf_model(settings: Json) -> Path:
    name = str(settings["model_path"])
    if Path(name).exists():
        return Path(name)
    return hub.snapshot(name, (settings.get("load_kwargs") or {}).get("revision"))


def describe(model: Json) -> Model:
    settings = model["config"]
    if kind_of(model) == "onnxmodel":
        path = str(onnx_file(settings))
    elif graphs := graphs_of(model):
        path = os.path.commonpath([file.absolute() for file in graphs])
    else:
        path = str(settings.get("adapter_path") or settings.get("model_path") or "")
    return {
        "format": format_of(model),
        "path": path,
        "size_bytes": size_of([model]),
        "olive": model,
    }


def size_of(models: list[Json]) -> int | None:
    """Bytes on disk, with external data, and with a file that several parts share counted once."""
    try:
        files = {file.resolve() for model in models for file in weight_files(model)}
        return sum(file.stat().st_size for file in files) or None
    except Exception:
        # A model that cannot be read has no size; verification says what is wrong with it.
        return None


def weight_files(model: Json) -> list[Path]:
    settings = model["config"]
    if kind_of(model) == "onnxmodel":
        return onnx_files(settings)
    if parts := encoder_and_decoders(model):
        return [file for part in parts for file in weight_files(part)]
    if kind_of(model) == "hfmodel":
        folder = folder_of_hf_model(settings)
        weights = list(folder.glob("*.safetensors")) or list(folder.glob("pytorch_model*.bin"))
        return weights + _files_at(settings.get("adapter_path"))
    return _files_at(settings.get("model_path"))


def _files_at(name: str | None) -> list[Path]:
    if not name:
        return []
    path = Path(name)
    return [path] if path.is_file() else files_under(path)
