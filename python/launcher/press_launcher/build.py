"""Runs a recipe through Olive, and reports what came out and what it should be compared with."""

from __future__ import annotations

import copy
import difflib
import json
import os
import sys
import uuid
from pathlib import Path
from typing import Any

from . import models
from .adapter import Adapter, Step, copying_instead_of_linking, has_hooks
from .channel import Channel, Json
from .content import digest_of
from .failure import PressError, explain
from .onnx_graph import read_graph
from .pass_store import PassStore
from .script_reads import ScriptReads
from .source import Source, prepare_source


def build(request: Json, channel: Channel) -> Json:
    recipe: Json = copy.deepcopy(request["recipe"])
    output_folder = Path(request["output_folder"])
    with channel.stage("startup", "load Olive"):
        import olive

        _check_pass_names(recipe)
        store = _open_store(request)
        source = prepare_source(recipe["input_model"], store)
    recipe["input_model"] = copy.deepcopy(source.model)

    adapter = Adapter(channel, store, source.key, _salt(request))
    hooked = has_hooks()
    with (
        copying_instead_of_linking(store.folder, output_folder),
        adapter.installed() if hooked else channel.stage("pass", "all passes", "This Olive reports no passes"),
    ):
        try:
            result = olive.run(recipe)
        except Exception as error:
            raise adapter.failure or explain(error) from error
        best = result.get_best_candidate() if result else None
        if best is not None and request["recipe"].get("passes") and not (output_folder / "model_config.json").exists():
            adapter.save(best.model_id, output_folder)

    if not request["recipe"].get("passes"):
        if hooked and not adapter.input_metrics:
            raise adapter.failure or PressError("evaluation-failed", "The recipe's evaluator gave no metrics.")
        return {"outputs": [], "size_bytes": None, "baseline": None, "evaluator": _evaluator(adapter.input_metrics, {})}
    if best is None:
        raise adapter.failure or PressError("no-model", "Olive finished without an error, but made no model.")

    parts = models.components(json.loads((output_folder / "model_config.json").read_text(encoding="utf-8")))
    return {
        "outputs": [models.describe(part) for part in parts],
        "size_bytes": models.size_of(parts),
        "baseline": _baseline(source, adapter.chain(best.model_id)[:-1]),
        "evaluator": _evaluator(adapter.input_metrics, adapter.metrics.get(best.model_id, {})),
    }


def _open_store(request: Json) -> PassStore:
    folder = Path(request["pass_store"])
    if not request["code_digest"]:
        return PassStore(folder)
    from huggingface_hub.constants import HF_HOME, HF_HUB_CACHE

    reads = ScriptReads([folder, request["job_folder"], HF_HOME, HF_HUB_CACHE])
    reads.watch()
    return PassStore(folder, reads.files)


def _salt(request: Json) -> str:
    """What every pass of this job depends on beside its model and settings."""
    # A script may open files by relative paths, so the same script in another folder is another script.
    code = [request["code_digest"], os.getcwd()] if request["code_digest"] else None
    return digest_of([request["environment"], sys.version, code, None if request["reuse"] else uuid.uuid4().hex])


def _check_pass_names(recipe: Json) -> None:
    """Olive itself finds a misspelt pass only after the download, and says so in a traceback."""
    from olive.package_config import OlivePackageConfig

    settings = json.loads(Path(OlivePackageConfig.get_default_config_path()).read_text(encoding="utf-8"))
    known = {name.lower(): name for name in settings["passes"]}
    for name, choices in (recipe.get("passes") or {}).items():
        for choice in choices if isinstance(choices, list) else [choices]:
            if (kind := str(choice["type"])).lower() not in known:
                nearest = difflib.get_close_matches(kind.lower(), known, n=1)
                hint = f"Did you mean {known[nearest[0]]}?" if nearest else "Check the name in Olive's list of passes."
                raise PressError("unknown-pass", f"The pass `{name}` has the type {kind}, which Olive lacks.", hint)


def _baseline(source: Source, earlier: list[Step]) -> Json:
    """The input if it is ONNX, else the first full-precision ONNX model before the result, else the input."""
    if models.kind_of(source.model) == "onnxmodel":
        return {"origin": "input", "pass": None, "model": models.describe(source.model)}
    for step in earlier:
        if (
            models.kind_of(step.model) == "onnxmodel"
            and read_graph(models.onnx_file(step.model["config"])).full_precision
        ):
            return {"origin": "pass", "pass": step.name, "model": models.describe(step.model)}
    return {"origin": "framework", "pass": None, "model": models.describe(source.model)}


def _evaluator(before: Json, after: Json) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "input": before.get(name, {}).get("value"),
            "output": after.get(name, {}).get("value"),
            "higher_is_better": metric["higher_is_better"],
        }
        for name, metric in {**before, **after}.items()
    ]
