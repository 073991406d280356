"""Decides the task, and prepares the inputs that models are measured on."""

from __future__ import annotations

import hashlib
import json
import traceback
from dataclasses import replace
from pathlib import Path

from .. import backends, tasks
from ..channel import Channel, Json
from ..failure import PressError, brief
from ..inputs.categories import covers_every_input
from ..inputs.examples import Example, Examples, FromFile
from ..inputs.labels import labels_in
from ..inputs.parts import part_of
from ..inputs.recipe_data import from_recipe
from ..inputs.reshape import reshape
from ..inputs.signature import signature_of
from ..messages import Inputs, ModelToMeasure, Prepare, Prepared
from ..models import size_of
from ..models.assets import families
from ..models.generation import as_input, decoding_of
from ..tasks import Description, Task
from . import input_set
from .input_set import InputSet

GENERATORS = ("ForConditionalGeneration", "MTModel")


def prepare(request: Prepare, channel: Channel) -> Prepared:
    """The user's data, which must fit. With none, the recipe's, and else synthesised inputs."""
    with channel.stage("inputs", "prepare inputs"):
        models, paired = [*request["candidates"], *filter(None, [request["baseline"]])], bool(request["baseline"])
        data = json.loads(Path(request["data"]).read_text(encoding="utf-8")) if request["data"] else None
        try:
            groups = describe(models, data)
        except PressError as difference:
            if request["strict"]:
                raise PressError("not-compared", f"The models cannot be compared. {difference.message}", "") from None
            channel.note("not-compared", f"The model was not compared with its baseline. {difference.message}")
            groups, paired = describe(models[:1], data), False

        _note_half_models(groups, channel)
        name = request["task"] or tasks.decide(groups[0][0])
        recipe = request["recipe"] if len(groups) == 1 else {}
        sets: dict[str, InputSet] = {}
        for model, own in groups:
            task = tasks.create(name, groups[0][0])
            examples = _examples(data, recipe, task, model, channel)
            if task.needs_data and examples.each[0].context is None:
                if examples.origin == "file":
                    message = f"The data is not in a form that the task {name} takes, so the outputs were compared."
                    channel.note("other-task", message, "")
                task = tasks.Tensors()
            examples = part_of(examples, request["part"]) if request["part"] else examples
            if request["part"] in ("screening", "selection"):
                task.shorten(examples, model)
            examples.is_exhaustive = covers_every_input(examples, model.signature, own[-1])
            is_reshaped = request["batch_size"] is not None or request["shapes"]
            reshaped = (
                reshape(examples.feeds, model.signature, request["batch_size"], request["shapes"])
                if is_reshaped
                else []
            )
            sets |= dict.fromkeys((one["path"] for one in own), InputSet(task, examples, reshaped))
        first = sets[models[0]["path"]]
        count = min(len(inputs.examples.each) for inputs in sets.values())
        for inputs in sets.values():
            del inputs.examples.each[count:]
        if request["part"] == "held out" and data:
            message = f"The model was calibrated on a part of your data, so it is scored on the other {count:,} rows."
            channel.note("rows-held-out", message, "")
        digest = _digest(first.examples, None if request["part"] else data)
        reference = sets[models[-1 if paired else 0]["path"]].examples
        for inputs in sets.values():
            inputs.task.align(inputs.examples, reference)
        input_set.save(sets, Path(request["file"]))
    described: Inputs = {
        "origin": first.examples.origin,
        "name": first.examples.name,
        "count": count,
        "batch_size": groups[0][0].signature.batch_size(first.timed[0]),
        "shape": _shape(first),
        "digest": digest,
    }
    sizes = [size_of([model["olive"]]) for model in models]
    return {"task": name, "inputs": described, "paired": paired, "sizes": sizes}


def first_example(model: ModelToMeasure, data_file: str | None, task: str | None, channel: Channel) -> Example:
    """Of the user's data, or else made up."""
    data = json.loads(Path(data_file).read_text(encoding="utf-8")) if data_file else None
    data = data and {**data, "rows": data["rows"][:1]}
    described = describe([model], data)[0][0]
    own = tasks.create(task or tasks.decide(described), described)
    return (own.encode(data, described, channel) if data else own.synthesise(described, channel)).each[0]


def describe(models: list[ModelToMeasure], data: Json | None) -> list[tuple[Description, list[ModelToMeasure]]]:
    """Each group of models that are given the very same values."""
    labels, kind = (labels_in(data), data.get("kind", "text")) if data else ([], "")
    formats, groups = {model["format"] for model in models}, []
    if "onnx_encoder_decoder" in formats and formats - {"onnx_encoder_decoder", "pytorch"}:
        raise PressError("not-compared", "One is an encoder with its decoder, and another is a single graph.", "")
    for assets, own in families(models):
        # A conversion to OpenVINO may rename the inputs, which it is then given in their order.
        declaring = [model for model in own if model["format"].startswith("onnx")] or own
        interfaces = [found for model in declaring if (found := backends.of(model).interface(model))]
        outputs = interfaces[0].outputs if interfaces else []
        signature = signature_of(interfaces)
        if "onnx_encoder_decoder" in formats:
            signature = replace(signature, constants=as_input(decoding_of(assets)))
        groups.append((Description(assets, signature, outputs, labels, kind, data or {}), own))
    return groups


def _note_half_models(groups: list[tuple[Description, list[ModelToMeasure]]], channel: Channel) -> None:
    for model, own in groups:
        is_one_graph = any(it["format"] == "onnx" for it in own)
        if (
            is_one_graph
            and model.assets.config.get("is_encoder_decoder")
            and model.assets.has_architecture(*GENERATORS)
        ):
            message = "This is one graph of an encoder with a decoder, so its figures are not those of the whole model."
            hint = "Start from the Transformers model with a preset, which exports all of it."
            channel.note("part-of-a-model", message, hint)


def _examples(data: Json | None, recipe: Json, task: Task, model: Description, channel: Channel) -> Examples:
    try:
        if data:
            return _from_data(data, task, model, channel)
        if recipe.get("data_configs"):
            return from_recipe(recipe, model.signature)
    except Exception as error:
        if not isinstance(error, PressError):
            traceback.print_exception(error)
        hint = error.hint if isinstance(error, PressError) else ""
        if data:
            raise PressError("invalid-data", f"Your data does not fit. {brief(error)}", hint) from None
        channel.note("data-not-used", f"The recipe's data was not used for the measurement. {brief(error)}", hint)
    return task.synthesise(model, channel)


def _from_data(data: Json, task: Task, model: Description, channel: Channel) -> Examples:
    examples, given = task.encode(data, model, channel), model.labels
    if unused := data.get("unused_column"):
        message = f"No labels were found, and the column `{unused}` was not used."
        channel.note("labels-not-used", message, "If it holds the labels, name it (--label-column).")
    rows = examples.rows or range(len(given))
    if given:
        as_given = [label.text if label.array is None else label.array for label in given]
        examples.given_labels = [None if row is None else as_given[row] for row in rows]
    try:
        labels = task.read_labels(given, model) if given else None
    except PressError as unfit:
        channel.note(unfit.code, task.labels_note(unfit.message), unfit.hint)
    else:
        examples.labels = [None if row is None else labels[row] for row in rows] if labels else None
    return examples


def _shape(inputs: InputSet) -> str:
    """Of the first input, with the range of a size that varies."""
    shapes = [next(iter(feed.values())).shape for feed in inputs.timed if feed]
    ranges = [(min(sizes), max(sizes)) for sizes in zip(*shapes, strict=False)]
    return "×".join(str(low) if low == high else f"({low} to {high})" for low, high in ranges)


def _digest(examples: Examples, data: Json | None) -> str:
    """Of the content, whatever the file is called and however a model encodes it."""
    digest = hashlib.sha256((json.dumps(examples.labels) + examples.method).encode())
    if isinstance(examples.each[0].feeds, FromFile):
        digest.update(b"".join(part for example in examples.each for part in example.content()))
    elif data and examples.origin == "file" and data.get("kind") != "arrays":
        digest.update(json.dumps([row["texts"] for row in data["rows"]] + data.get("passages", [])).encode())
        digest.update((data.get("running_text", "") if examples.method else "").encode())
    else:
        for feed in examples.feeds:
            for array in [feed["input_ids"]] if "input_ids" in feed else feed.values():
                digest.update(array.tobytes())
    return digest.hexdigest()[:16]
