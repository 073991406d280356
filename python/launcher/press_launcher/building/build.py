"""Runs a recipe through Olive, and reports what came out and what it should be compared with."""

from __future__ import annotations

import copy
import difflib
import json
import os
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .. import messages, models
from ..channel import Channel, Json
from ..failure import PressError, explain
from ..messages import Baseline, Build, Built, EvaluatorMetric
from ..models.content import digest_of
from ..models.onnx_graph import read_graph
from ..models.pipelines import loadable
from . import adjust, effect, trials
from .adapter import Adapter, Step, has_hooks
from .linking import linking_only_where_safe
from .pass_store import PassStore, flush
from .script_reads import ScriptReads
from .source import Source, prepare_source

SAVED = "model_config.json"


def build(request: Build, channel: Channel) -> Built:
    recipe: Json = copy.deepcopy(request["recipe"])
    output_folder = Path(request["output_folder"])
    with ExitStack() as loading:
        loading.enter_context(channel.stage("startup", "load Olive"))
        from olive.workflows import run

        _check_pass_names(recipe)
        adjust.tame_model_builder(recipe)
        adjust.pin_optimum(recipe)
        if request["build_only"]:
            adjust.drop_evaluators(recipe, channel)
        store = _open_store(request)
        source = prepare_source(recipe["input_model"], store)
        recipe["input_model"] = copy.deepcopy(source.model)
        adjust.pin_model_builder(recipe)

        adapter = Adapter(channel, store, source.key, _salt(request), loading.close)
        if not (hooked := has_hooks()):
            loading.close()
        with (
            loadable(source.model),
            linking_only_where_safe(store.folder, output_folder),
            adapter.installed()
            if hooked
            else channel.stage("pass", "all passes", "This version of Olive does not report on its passes"),
        ):
            try:
                result = run(recipe)
            except Exception as error:
                raise adapter.failure or explain(error) from error
            if not request["recipe"].get("passes"):
                return _evaluation(adapter, hooked)
            is_watchable = hooked and request["reuse"] and source.is_watchable and not adapter.reads_remote_data
            # Ours change with use, and a clean-up takes them.
            stamps = [it for it in store.digests.stamps.values() if not Path(it["path"]).is_relative_to(store.folder)]
            return {
                **_results(result, adapter, source, output_folder, channel),
                "sources": stamps if is_watchable else None,
                "commit": source.commit,
            }


def _evaluation(adapter: Adapter, hooked: bool) -> Built:
    if hooked and not adapter.input_metrics:
        raise adapter.failure or PressError("evaluation-failed", "The recipe's evaluator gave no metrics.")
    return {
        "outputs": [],
        "whole": None,
        "alternatives": [],
        "adapters": [],
        "trials": [],
        "size_bytes": None,
        "baseline": None,
        "steps": [],
        "evaluator": _evaluator(adapter.input_metrics, {}),
    }


def _results(result: Any, adapter: Adapter, source: Source, folder: Path, channel: Channel) -> Built:
    # Best first. An Olive too old to list them still leaves its best in the output folder.
    ids = [model.model_id for model in result.get_output_models()] if hasattr(result, "get_output_models") else []
    if ids and not (folder / SAVED).exists():
        adapter.save(ids[0], folder)
    saved = next(iter(sorted(folder.rglob(SAVED), key=lambda file: len(file.parts))), None)
    if saved is None:
        raise adapter.failure or PressError("no-model", "Olive finished without an error, but made no model.")
    whole = _read(saved)
    parts = models.components(whole)
    outputs = [models.describe(part) for part in parts]

    best = ids[0] if ids else ""
    paths, alternatives = {best: outputs[0]["path"]}, []
    for number, trial in enumerate(adapter.trials, 1):
        if trial.model_id in ids and trial.model_id is not None and trial.model_id not in paths:
            adapter.save(trial.model_id, place := folder / f"trial-{number}")
            alternatives += (own := [models.describe(part) for part in models.components(_read(place / SAVED))])
            paths[trial.model_id] = own[0]["path"]
    flush(folder)
    chain, size = adapter.chain(best), models.size_of(parts)
    earlier = [models.describe(model) for model in (source.model, *(step.model for step in chain[:-1]))]
    effect.note_effects(chain, [*earlier, {**outputs[0], "olive": whole, "size_bytes": size}], channel)
    steps: list[messages.Step] = [
        {"pass": step.name, "model": it} for step, it in zip(chain, earlier[1:], strict=False)
    ]
    return {
        "outputs": outputs,
        "whole": outputs[0] if len(outputs) == 1 else models.describe(whole) if models.graphs_of(whole) else None,
        "alternatives": alternatives,
        "adapters": [file for part in parts for file in models.adapters(part)],
        "trials": trials.describe(adapter.trials, adapter.metrics, paths),
        "size_bytes": size,
        "steps": [step for step in steps if step["model"]["format"] != "other"],
        "baseline": _baseline(source, chain[:-1], earlier),
        "evaluator": _evaluator(adapter.input_metrics, adapter.metrics.get(best, {})),
    }


def _read(file: Path) -> Json:
    return dict(json.loads(file.read_text(encoding="utf-8")))


def _open_store(request: Build) -> PassStore:
    folder = Path(request["pass_store"])
    if not request["code_digest"]:
        return PassStore(folder, only_own=request["only_own"], apart=request["apart"])
    from huggingface_hub.constants import HF_HOME, HF_HUB_CACHE

    reads = ScriptReads([folder, request["job_folder"], HF_HOME, HF_HUB_CACHE])
    reads.watch()
    return PassStore(folder, reads.files, request["only_own"], request["apart"])


def _salt(request: Build) -> str:
    """What every pass of this job depends on beside its model and settings."""
    # A script may open files by relative paths, so the same script in another folder is another script.
    code = [request["code_digest"], os.getcwd()] if request["code_digest"] else None
    return digest_of([request["packages"], sys.version, code, None if request["reuse"] else uuid.uuid4().hex])


def _check_pass_names(recipe: Json) -> None:
    """Olive itself finds a misspelt pass only after the download, and says so in a traceback."""
    from olive.package_config import OlivePackageConfig

    settings = json.loads(Path(OlivePackageConfig.get_default_config_path()).read_text(encoding="utf-8"))
    known = {name.lower(): name for name in settings["passes"]}
    for name, choice in adjust.passes_of(recipe):
        if (kind := str(choice["type"])).lower() not in known:
            nearest = difflib.get_close_matches(kind.lower(), known, n=1)
            hint = f"Did you mean {known[nearest[0]]}?" if nearest else "Check the name in Olive's list of passes."
            raise PressError(
                "unknown-pass", f"The pass `{name}` has the type {kind}, which this version of Olive lacks.", hint
            )


def _baseline(source: Source, earlier: list[Step], described: list[messages.Model]) -> Baseline:
    """The input if it is ONNX, else the first full-precision ONNX model before the result, else the input."""
    if models.graphs_of(source.model):
        return {"origin": "input", "model": described[0]}
    for step, model in zip(earlier, described[1:], strict=True):
        if (graphs := models.graphs_of(step.model)) and all(read_graph(file).full_precision for file in graphs):
            return {"origin": "pass", "pass": step.name, "model": model}
    return {"origin": "framework", "model": described[0]}


def _evaluator(before: Json, after: Json) -> list[EvaluatorMetric]:
    return [
        {
            "name": name,
            "input": before.get(name, {}).get("value"),
            "output": after.get(name, {}).get("value"),
            "higher_is_better": metric["higher_is_better"],
        }
        for name, metric in {**before, **after}.items()
    ]
