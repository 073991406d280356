"""What belongs to a model beside its weights: its config, tokenizer, image processor and class names."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..channel import Json
from ..failure import PressError
from ..messages import ModelToMeasure
from . import settings_of
from .skeleton import load_skeleton

MARKERS = ("tokenizer_config.json", "tokenizer.json", "preprocessor_config.json", "config.json")


class Assets:
    def __init__(self, model: ModelToMeasure) -> None:
        self._settings = settings_of(model["source"])
        self._attributes: Json = model["olive"]["config"].get("model_attributes") or {}
        self.file, self._folder = Path(model["path"]), Path(model["folder"])

    @cached_property
    def place(self) -> str | None:
        """A folder or a hub name."""
        name = self._settings.get("model_path")
        if isinstance(name, str):
            path = self._folder / name
            if self._settings["type"].lower() == "hfmodel":
                return str(path) if path.exists() else name
            folder = path if path.is_dir() else path.parent
            # Hub repositories keep their ONNX files in a folder below the tokenizer.
            for place in (folder, folder.parent) if folder.name == "onnx" else (folder,):
                if any((place / marker).exists() for marker in MARKERS):
                    return str(place)
        return self._attributes.get("_name_or_path") or None

    @cached_property
    def config(self) -> Json:
        """The model's config.json, with what Olive has carried along from it."""
        file = Path(self.place or "", "config.json")
        try:
            own = json.loads(file.read_text(encoding="utf-8")) if self.place else {}
        except (OSError, ValueError):
            own = {}
        return {**(own if isinstance(own, dict) else {}), **self._attributes}

    @property
    def recipe_task(self) -> str:
        """As Olive has it for a Hugging Face model, and else empty."""
        return str(self.config.get("hf_task") or self._settings.get("task") or "")

    def has_architecture(self, *endings: str) -> bool:
        return any(name.endswith(endings) for name in self.config.get("architectures") or [])

    @cached_property
    def tokenizer(self) -> Any:
        return self._load("AutoTokenizer", "tokenizer", "tokenizer files")

    @cached_property
    def feature_extractor(self) -> Any:
        return self._load("AutoFeatureExtractor", "feature extractor", "preprocessor_config.json")

    @cached_property
    def image_processor(self) -> Any:
        return self._load("AutoImageProcessor", "image processor", "preprocessor_config.json")

    def _load(self, loader: str, what: str, files: str) -> Any:
        if self.place is None:
            raise PressError("data-not-used", f"The model has no {what}.", f"Put its {files} beside the model file.")
        import transformers

        return getattr(transformers, loader).from_pretrained(self.place, **self._loading())

    @cached_property
    def metadata(self) -> dict[str, str]:
        """What the exporter wrote into the ONNX file. A pass may drop it, so the recipe's input is asked first."""
        files = [self._folder / str(self._settings.get("model_path")), self.file]
        file = next((file for file in files if file.suffix.lower() == ".onnx" and file.is_file()), None)
        return {entry.key: entry.value for entry in load_skeleton(file).metadata_props} if file else {}

    def metadata_value(self, key: str) -> Any:
        """Ultralytics writes Python's literals."""
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(self.metadata.get(key) or "None")

    def own_file(self, name: str) -> Path | None:
        """From the model's folder, or from the hub."""
        from transformers.utils import cached_file

        try:
            file = self.place and cached_file(self.place, name, revision=self._loading()["revision"])
        except OSError:
            return None
        return Path(file) if file else None

    def own_json(self, name: str) -> Any:
        file = self.own_file(name)
        return json.loads(file.read_text(encoding="utf-8-sig")) if file else None

    @cached_property
    def image_settings(self) -> Json | None:
        settings: Json | None = self.own_json("preprocessor_config.json")
        return settings

    @cached_property
    def timm_settings(self) -> Json | None:
        """Of a model of timm, in an environment that has it."""
        settings = self.config.get("pretrained_cfg")
        return settings if settings and find_spec("timm") else None

    @cached_property
    def classes(self) -> dict[int, str]:
        if self.timm_settings and (names := _timm_classes(self.own_json("config.json") or {})):
            return dict(enumerate(names))
        own = self.metadata_value("names") if "stride" in self.metadata else None
        listed = dict(enumerate(own)) if isinstance(own, list) else own or self.config.get("id2label") or {}
        return {int(number): str(name) for number, name in listed.items()}

    def _loading(self) -> Json:
        loading = self._settings.get("load_kwargs") or {}
        return {"revision": loading.get("revision"), "trust_remote_code": loading.get("trust_remote_code") is True}


def _timm_classes(config: Json) -> list[str]:
    """timm leaves ImageNet's out of its configs. Each of those gets its WordNet id as one more synonym."""
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if config.get("label_names") or not (subset := infer_imagenet_subset({"num_classes": config.get("num_classes")})):
        return list(config.get("label_names") or [])
    known = ImageNetInfo(subset)
    return [f"{known.label_name_to_description(name, detailed=False)}, {name}" for name in known.label_names()]


def families(models: list[ModelToMeasure]) -> list[tuple[Assets, list[ModelToMeasure]]]:
    """Models that are given the very same values. One with no assets of its own joins the first that has some."""
    found = [(Assets(model), model) for model in models]
    usual = next((assets for assets, _ in found if assets.place), found[0][0])
    groups: dict[str | None, tuple[Assets, list[ModelToMeasure]]] = {}
    for assets, model in found:
        own = assets if assets.place else usual
        groups.setdefault(own.place, (own, []))[1].append(model)
    return list(groups.values())
