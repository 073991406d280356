"""Describes Olive's model settings in the runner's terms: format, main file and size."""

from __future__ import annotations

from pathlib import Path

from ..channel import Json
from ..failure import PressError
from ..messages import Model, ModelFormat
from . import hub
from .content import files_under
from .onnx_graph import read_graph

FORMATS: dict[str, ModelFormat] = {
    "onnxmodel": "onnx",
    "hfmodel": "pytorch",
    "pytorchmodel": "pytorch",
    "openvinomodel": "openvino",
}
FILES_BESIDE_ONNX = ("external_initializers_file_name", "constant_inputs_file_name")


def kind_of(model: Json) -> str:
    return str(model["type"]).lower()


def components(model: Json) -> list[Json]:
    """The model itself, or each part of a composite one."""
    if kind_of(model) != "compositemodel":
        return [model]
    return [part for component in model["config"]["model_components"] for part in components(component)]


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
    else:
        path = str(settings.get("adapter_path") or settings.get("model_path") or "")
    return {
        "format": FORMATS.get(kind_of(model), "other"),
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
