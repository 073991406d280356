"""Works out, for a job's model, the predictor that gives what was measured."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import tasks
from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError, brief
from ..inputs.encoders import supplied
from ..inputs.examples import Example
from ..inputs.labels import labels_in
from ..measuring.prepare import describe
from ..messages import Intake, ModelInUse, ModelToMeasure
from ..models import hub, settings_of
from ..predicting.calling import with_other_inputs
from ..predicting.plan import Call, call, carry_out
from ..tasks import Description, Task
from .loaded import LoadedModel

SAMPLE_ROWS = 32
NO_DATA_AS = {"picture": "images", "clip": "clips"}


@dataclass(frozen=True)
class Predictor:
    task_name: str
    task: Task
    model: Description
    plan: Call
    # The first rows of its data as they were measured, or made-up inputs.
    examples: list[Example]
    # What it takes for those rows. Empty where they are made up.
    given: list[Any]

    @property
    def has_tokenizer(self) -> bool:
        return self.model.input_kind == "text" or "tokenizer" in self.plan.keywords

    def with_model(self, run: Any, write: Any) -> Call:
        """Those two are functions, or calls that give them."""
        if self.plan.takes("write"):
            return self.plan.given(write=write)
        batch, others = self._rest_of_the_inputs()
        return self.plan.given(
            run=call(with_other_inputs, run=run, batch=batch, others=others) if batch > 1 or others else run
        )

    def on(self, model: Any, folder: Path) -> Any:
        """The function that answers an input. `folder` holds the assets."""
        return carry_out(self.with_model(model.run, model.write), folder)

    def intake(self) -> Intake:
        kind, first = self.model.input_kind, next(iter(self.given), None)
        is_pair = (
            kind == "text"
            and self.task.fields == ("Text",)
            and self.model.data_kind == "text"
            and len(first or "") == 2
        )
        fields = ["Text", "Second text"] if is_pair else list(self.task.fields)
        return {"task": self.task_name, "kind": kind, "fields": fields, "example": self._example(len(fields))}

    def _example(self, count: int) -> Any:
        """None of the user's data, since it goes into the model card."""
        if self.model.input_kind == "text":
            texts = ["Where does the river rise?", "The river rises in the Alps.", "Bread rises in the oven."][:count]
            return texts if self.task.needs_data and count > 1 else "The new museum in Paris is wonderful."
        return {"picture": "picture.jpg", "clip": "clip.wav", "arrays": "inputs.npz"}[self.model.input_kind]

    def _rest_of_the_inputs(self) -> tuple[int, dict[str, tuple[int | None, list[int] | None]]]:
        signature, kind = self.model.signature, self.model.input_kind
        feed, own = self.examples[0].feeds[0], supplied(kind, signature, self.model.assets, self.model.data)
        first = next((feed[name] for name in own if name in feed), np.zeros(()))
        others = {
            name: (
                None if "position" in name else int("mask" in name),
                None if feed[name].shape == first.shape else list(feed[name].shape),
            )
            for name in (item.name for item in signature.inputs if item.name not in own)
        }
        return 1 if kind == "arrays" else len(first), others


def predictor_for(of: ModelInUse, loaded: LoadedModel, others: list[ModelToMeasure], channel: Channel) -> Predictor:
    """`others` must take the same inputs."""
    models = [_at_its_commit(model, of["commit"]) for model in (of["model"], *others)]
    _work_offline_without_the_hub(models[0])
    data = json.loads(Path(of["data"]).read_text(encoding="utf-8")) if of["data"] else None
    model = describe(models, data)[0][0]
    if not data:
        model = replace(model, data_kind=NO_DATA_AS.get(model.input_kind, ""))
    # With no data, a model for pictures or sound was measured as `tensors`.
    name = of["task"] if of["task"] and (data or of["task"] != "tensors") else tasks.decide(model)
    task = tasks.create(name, model)
    if task.needs_data and model.input_kind == "arrays":
        name, task = "tensors", tasks.Tensors()
    examples, is_real = _examples(task, model, channel)
    loaded.signature = model.signature
    if of["runs_here"] and (is_real or not task.needs_data):
        outputs = cache(lambda at: loaded.run(examples[at].feeds[0]))
        if (examined := task.examine(lambda most: list(map(outputs, range(min(most, len(examples))))))) is not task:
            name, task = "tensors", examined
    given = [own for _, own in rows_of(task, model, SAMPLE_ROWS)] if is_real else []
    return Predictor(name, task, model, task.predictor(model), examples, given)


def rows_of(task: Task, model: Description, most: int | None = None) -> list[tuple[int, Any]]:
    if model.data_kind != "arrays":
        return task.rows(model)[:most]
    loaded = np.load(model.data["file"], allow_pickle=False)
    arrays: Feed = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    arrays.pop(model.data["label_array"], None)
    count = min(map(len, arrays.values()))
    return [(at, {name: array[at : at + 1] for name, array in arrays.items()}) for at in range(count)[:most]]


def _examples(task: Task, model: Description, channel: Channel) -> tuple[list[Example], bool]:
    """With whether they are the user's. Their pictures, clips or arrays may have gone since."""
    if model.data:
        data: Json = {**model.data, "rows": model.data["rows"][:SAMPLE_ROWS]}
        data["running_text"] = (data.get("running_text") or "")[: 1 << 14]
        with suppress(PressError, OSError):
            each = task.encode(data, replace(model, data=data, labels=labels_in(data)), Channel.nowhere()).each
            return [it for it in each if not it.is_shared][:SAMPLE_ROWS], True
    try:
        return task.synthesise(model, channel).each[:SAMPLE_ROWS], False
    except Exception as error:
        raise PressError("needs-data", f"No input could be made for the model. {brief(error)}", "") from error


def _at_its_commit(model: ModelToMeasure, commit: str | None) -> ModelToMeasure:
    """The hub's latest tokenizer need not be the one that it was built with."""
    source = settings_of(model["source"])
    source.pop("config", None)
    pinned = {**source, "load_kwargs": {**(source.get("load_kwargs") or {}), "revision": commit}}
    return {**model, "source": pinned} if commit else model


def _work_offline_without_the_hub(model: ModelToMeasure) -> None:
    """Or each file that the model may have would be asked for several times."""
    source = settings_of(model["source"])
    name = str(source.get("model_path"))
    if source["type"].lower() != "hfmodel" or Path(model["folder"], name).exists():
        return
    if not hub.answers_for(name):
        from huggingface_hub import constants

        os.environ["HF_HUB_OFFLINE"], constants.HF_HUB_OFFLINE = "1", True
        try:
            hub.snapshot(name, (source.get("load_kwargs") or {}).get("revision"))
        except Exception:
            message = f"The original, {name}, is neither a folder here nor on Hugging Face. Its tokenizer is needed."
            raise PressError("missing-file", message, "Put it back where it was, or check the connection.") from None
