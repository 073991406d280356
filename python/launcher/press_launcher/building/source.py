"""The recipe's input model: its key, and a private copy where a pass could touch the user's folder."""

from __future__ import annotations

import copy
import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from .. import models
from ..channel import Json
from ..failure import PressError, brief, explain
from ..models import hub
from ..models.content import digest_of
from .pass_store import PassStore

HUB_MARKERS = {"hfmodel": "config.json", "diffusersmodel": "model_index.json"}


@dataclass(frozen=True)
class Source:
    model: Json
    key: str
    # False where a script fetches the model by its own means, or an adapter lies on the hub.
    is_watchable: bool = True
    # Of a model from the hub.
    commit: str | None = None


def prepare_source(input_model: Json, store: PassStore) -> Source:
    flat = {key: value for key, value in input_model.items() if key not in ("type", "config")}
    model: Json = {"type": input_model["type"], "config": copy.deepcopy({**flat, **(input_model.get("config") or {})})}
    if models.kind_of(model) == "onnxmodel" and isinstance(model["config"].get("model_path"), str):
        return _copy_onnx(model, store)
    commits = _commits(model)
    key = digest_of([models.kind_of(model), store.digests.resolve(model["config"]), commits])
    is_from_hub = models.kind_of(model) in HUB_MARKERS and not os.path.exists(str(model["config"].get("model_path")))
    return Source(model, key, len(commits) == is_from_hub, commits[0] if is_from_hub and commits else None)


def _commits(model: Json) -> list[str]:
    settings = model["config"]
    marker = HUB_MARKERS.get(models.kind_of(model))
    name, adapter = settings.get("model_path"), settings.get("adapter_path")
    commits = []
    if isinstance(name, str) and not os.path.exists(name):
        if marker is None:
            # A loader script fetches this name by its own means, so its version cannot be known.
            return [uuid.uuid4().hex]
        commits.append(_commit(name, (settings.get("load_kwargs") or {}).get("revision"), marker))
    if isinstance(adapter, str) and not os.path.exists(adapter):
        commits.append(_commit(adapter, None, "adapter_config.json"))
    return commits


def _commit(name: str, revision: str | None, marker: str) -> str:
    try:
        return hub.snapshot(name, revision, marker).name
    except Exception as error:
        cause = explain(error, f"Fetching {name}", "hub-refused")
        raise PressError(
            cause.code,
            f"The model `{name}` is not a local folder, and could not be fetched from Hugging Face. {brief(error)}",
            "Check its name and the connection. If it is private or gated, accept its licence and set HF_TOKEN.",
        ) from error


def _copy_onnx(model: Json, store: PassStore) -> Source:
    """Passes write beside their input and link whatever lies there, so they get a folder of their own."""
    settings = model["config"]
    named, main = Path(settings["model_path"]), models.onnx_file(settings)
    files = _needed_files(settings, main)
    if named.is_dir():
        store.digests.stamp(main.parent)
        files += [file for file in sorted(main.parent.iterdir()) if file.is_file() and file not in files]
    names = [os.path.relpath(file, main.parent) for file in files]
    content = digest_of([(name, store.digests.of_file(file)) for name, file in zip(names, files, strict=True)])

    def make(folder: Path) -> Json:
        for name, file in zip(names, files, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / name)
        (folder.parent / "source").touch()
        return {"folder": str(folder)}

    folder = Path(store.obtain(content, make).model["folder"])
    others = {key: value for key, value in settings.items() if key != "model_path"}
    key = digest_of([content, main.name, named.is_dir(), store.digests.resolve(others)])
    settings["model_path"] = str(folder if named.is_dir() else folder / main.name)
    return Source(model, key)


def _needed_files(settings: Json, main: Path) -> list[Path]:
    try:
        files = models.onnx_files(settings)
    except Exception as error:
        raise PressError(
            "invalid-model",
            f"{main.absolute()} is not a readable ONNX model ({brief(error)}).",
            "If it came from Git LFS or a download, fetch it again in full.",
        ) from error
    for file in files:
        if os.path.relpath(file, main.parent).split(os.sep)[0] == os.pardir:
            raise PressError(
                "invalid-model",
                f"{main.name} keeps weights outside its own folder, in {file}, which ONNX forbids.",
                "Save the model again with its external data beside it.",
            )
        if not file.is_file():
            raise PressError(
                "missing-file",
                f"{main.name} keeps its weights in {file.absolute()}, which does not exist.",
                "Copy the model together with its external data file.",
            )
    return files
