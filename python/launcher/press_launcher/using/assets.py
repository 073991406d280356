"""Gathers what a model needs beside its weights: its config, tokenizer, processor, class names and licence."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from ..messages import BaseModel
from ..models.assets import Assets
from ..models.download import LICENCES
from ..tasks import Description

SETTINGS = ("config.json", "generation_config.json", "preprocessor_config.json", "processor_config.json")
TOKENIZER = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja")
SENTENCE_TRANSFORMERS = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")


def write_assets(model: Description, has_tokenizer: bool, folder: Path) -> None:
    """The original's own files, which the version of Transformers that wrote them can read. None is overwritten."""
    assets = model.assets
    if assets.place:
        _copy(assets, SETTINGS, folder)
    if has_tokenizer:
        tokenizer = assets.tokenizer
        if tokenizer.is_fast and not (folder / "tokenizer.json").exists():
            # As it was measured with. Transformers may have changed the stored one as it loaded it.
            tokenizer.backend_tokenizer.no_truncation()
            tokenizer.backend_tokenizer.no_padding()
            tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        _copy(assets, [*TOKENIZER, *tokenizer.vocab_files_names.values()], folder)
        if modules := assets.own_json("modules.json"):
            parts = [
                f"{it['path']}/{name}" for it in modules for name in ("config.json", "model.safetensors") if it["path"]
            ]
            _copy(assets, [*SENTENCE_TRANSFORMERS, *parts], folder)
    config = folder / "config.json"
    own = json.loads(config.read_bytes()) if config.exists() else {}
    if (names := {str(number): name for number, name in assets.classes.items()}) and names != own.get("id2label"):
        config.write_text(json.dumps(own | {"id2label": names}, indent=2) + "\n", encoding="utf-8")


def base_model(assets: Assets, commit: str | None, folder: Path) -> BaseModel:
    """Its licence is what its own card or its ONNX file states. The text of that is copied into the folder."""
    stated = {"license": assets.metadata.get("license")}
    if assets.place and (card := assets.own_file("README.md")):
        from huggingface_hub import metadata_load

        try:
            stated = metadata_load(card) or stated
        except Exception as error:
            print(f"The card of {assets.place} cannot be read: {error}")
    if assets.place:
        _copy(assets, LICENCES, folder)
    kind, name, link = (
        ", ".join(map(str, value)) if isinstance(value, list) else value and str(value)
        for value in map(stated.get, ("license", "license_name", "license_link"))
    )
    is_on_hub = assets.place and not Path(assets.place).exists()
    hub_name = assets.place if is_on_hub else None
    return {"hub_name": hub_name, "commit": commit, "licence": kind, "licence_name": name, "licence_link": link}


def _copy(assets: Assets, names: Iterable[str], folder: Path) -> None:
    for name in names:
        copy = (folder / name).resolve()
        if copy.is_relative_to(folder.resolve()) and not copy.exists() and (file := assets.own_file(name)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
