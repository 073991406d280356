"""Changes to a recipe's copy for one run, where Olive's defaults would fail or would run code unasked."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..channel import Channel, Json
from ..failure import PressError
from ..models import hub, settings_of


def passes_of(recipe: Json) -> Iterator[tuple[str, Json]]:
    """A search may list several settings for one pass."""
    for name, choices in (recipe.get("passes") or {}).items():
        for choice in choices if isinstance(choices, list) else [choices]:
            yield name, choice


def tame_model_builder(recipe: Json) -> None:
    """It demands a token even for a public model, and trusts a model's remote code unless told otherwise."""
    from huggingface_hub import get_token

    trusted = bool(_loading(recipe).get("trust_remote_code"))
    for _, choice in passes_of(recipe):
        if choice["type"].lower() == "modelbuilder":
            settings = choice["config"] if "extra_options" in (choice.get("config") or {}) else choice
            options = settings["extra_options"] = dict(settings.get("extra_options") or {})
            options.setdefault("hf_token", "true" if get_token() else "false")
            # The builder takes the string "false" for true here.
            options["hf_remote"] = options.get("hf_remote", trusted) not in (False, "false", None)


def pin_optimum(recipe: Json) -> None:
    """Olive does not tell it the model's revision, so it would export the latest."""
    revision = _loading(recipe).get("revision")
    for _, choice in passes_of(recipe):
        if revision and choice["type"].lower() == "optimumconversion":
            settings = choice["config"] if "extra_args" in (choice.get("config") or {}) else choice
            settings["extra_args"] = {"revision": revision, **(settings.get("extra_args") or {})}


def pin_model_builder(recipe: Json) -> None:
    """Olive does not tell it the model's revision either, but it takes a folder."""
    revision, settings = _loading(recipe).get("revision"), recipe["input_model"]["config"]
    is_used = any(choice["type"].lower() == "modelbuilder" for _, choice in passes_of(recipe))
    if revision and is_used and not Path(settings["model_path"]).exists():
        settings["model_path"] = str(hub.snapshot(settings["model_path"], revision))


def _loading(recipe: Json) -> Json:
    return settings_of(recipe["input_model"]).get("load_kwargs") or {}


def drop_evaluators(recipe: Json, channel: Channel) -> None:
    """For a target that is absent: Olive would refuse the whole recipe because it cannot evaluate there."""
    engines = [recipe, recipe.get("engine") or {}]
    if not recipe.get("passes") or any(engine.get("search_strategy") for engine in engines):
        raise PressError("provider-absent", "This recipe evaluates models on its target, which is absent here.", "")
    owners = [*engines, *(choice for _, choice in passes_of(recipe))]
    if any([owner.pop("evaluator", None) for owner in owners]):  # noqa: C419
        channel.note("evaluation-skipped", "The recipe's evaluator was not run, because its target is absent here.")
