"""Chooses and prepares the inputs that models are measured on."""

from __future__ import annotations

import hashlib
import json
import traceback
from collections.abc import Callable
from pathlib import Path

from .. import input_set
from ..channel import Channel, Json
from ..failure import PressError, brief
from ..input_set import InputSet
from ..models import size_of
from .arrays import from_arrays
from .assets import Assets, families
from .images import from_images
from .parts import part_of
from .recipe_data import from_recipe
from .reshape import reshape
from .signature import Signature, signature_of
from .synthetic import synthesise
from .text import from_rows

READERS = {"text": from_rows, "images": from_images, "arrays": from_arrays}


def prepare(request: Json, channel: Channel) -> Json:
    """The user's data, else the recipe's, else synthesised inputs. A step down that list is always reported.

    For models that the user has chosen to compare, it fails instead of making do.
    """
    with channel.stage("inputs", "prepare inputs"):
        models, paired = [*request["candidates"], *filter(None, [request["baseline"]])], bool(request["baseline"])
        try:
            groups = [(assets, own, signature_of(own)) for assets, own in families(models)]
        except PressError as difference:
            if request["strict"]:
                raise PressError("not-compared", f"The models cannot be compared. {difference.message}", "") from None
            channel.note("not-compared", f"The model was not compared with its baseline. {difference.message}")
            groups, paired = [(assets, own, signature_of(own)) for assets, own in families(models[:1])], False

        data = json.loads(Path(request["data"]).read_text(encoding="utf-8")) if request["data"] else None
        recipe = request["recipe"] if len(groups) == 1 else {}
        sets: dict[str, InputSet] = {}
        for assets, own, signature in groups:
            inputs = _first_usable(data, recipe, signature, assets, request["insists_on_data"], channel)
            inputs = part_of(inputs, request["part"]) if request.get("part") else inputs
            inputs.reshaped = reshape(inputs.feeds, signature, request["batch_size"], request["shapes"])
            sets |= {model["path"]: inputs for model in own}
        first = sets[models[0]["path"]]
        _align(first, list(sets.values()))
        input_set.save(sets, Path(request["file"]))
    described = {
        "origin": first.origin,
        "name": first.name,
        "count": len(first.feeds),
        "batch_size": groups[0][2].batch_size(first.timed[0]),
        "shape": _shape(first),
        "digest": _digest(first, None if request.get("part") else data),
    }
    return {"inputs": described, "paired": paired, "sizes": [size_of([model["olive"]]) for model in models]}


def _first_usable(
    data: Json | None, recipe: Json, signature: Signature, assets: Assets, strict: bool, channel: Channel
) -> InputSet:
    choices: list[tuple[str, Callable[[], InputSet]]] = []
    if data:
        choices.append(("Your data", lambda: READERS[data.get("kind", "text")](data, signature, assets, channel)))
    if recipe.get("data_configs"):
        choices.append(("The recipe's data", lambda: from_recipe(recipe, signature)))
    for subject, choice in choices:
        try:
            inputs = choice()
            break
        except Exception as error:
            if not isinstance(error, PressError):
                traceback.print_exception(error)
            hint = error.hint if isinstance(error, PressError) else ""
            if strict and data:
                raise PressError("invalid-data", f"Your data does not fit. {brief(error)}", hint) from None
            channel.note("data-not-used", f"{subject} was not used for the measurement. {brief(error)}", hint)
    else:
        inputs = synthesise(signature, assets)
    inputs.for_language = assets.predicts_tokens and "input_ids" in inputs.feeds[0]
    return inputs


def _align(first: InputSet, sets: list[InputSet]) -> None:
    """Every model must have as many inputs, and language models the very same tokens."""
    tokens = {inputs.feeds[0]["input_ids"].tobytes() for inputs in sets if inputs.for_language}
    if len(tokens) > 1 or any(inputs.for_language != first.for_language for inputs in sets):
        message = "The models cannot be compared: a language model is compared only with one that has its tokenizer."
        raise PressError("not-compared", message, "")
    count = min(len(inputs.feeds) for inputs in sets)
    for inputs in sets:
        del inputs.feeds[count:]


def _shape(inputs: InputSet) -> str:
    """Of the first input, with the range of a size that varies."""
    shapes = [next(iter(feed.values())).shape for feed in inputs.timed if feed]
    ranges = [(min(sizes), max(sizes)) for sizes in zip(*shapes, strict=False)]
    return "×".join(str(low) if low == high else f"({low} to {high})" for low, high in ranges)


def _digest(inputs: InputSet, data: Json | None) -> str:
    """Of the content, whatever the file is called and however a model encodes it."""
    digest = hashlib.sha256(json.dumps(inputs.labels).encode())
    if data and inputs.origin == "file" and data.get("kind", "text") == "text":
        digest.update(json.dumps([row["texts"] for row in data["rows"]]).encode())
    else:
        for feed in inputs.feeds:
            for array in [feed["input_ids"]] if "input_ids" in feed else feed.values():
                digest.update(array.tobytes())
    return digest.hexdigest()[:16]
