"""What a task is given, and what it must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError
from ..inputs.arrays import from_arrays
from ..inputs.clips import from_clips
from ..inputs.encoders import encoder, input_kind
from ..inputs.examples import Example, Examples, one_call_each
from ..inputs.images import from_images
from ..inputs.labels import Label, class_numbers
from ..inputs.signature import Signature
from ..inputs.synthetic import synthesise
from ..inputs.text import tokenise
from ..messages import InputKind
from ..models.assets import Assets
from ..models.onnx_graph import Tensor
from ..predicting.arrays import all_outputs
from ..predicting.calling import predict, predict_rows
from ..predicting.classes import class_names
from ..predicting.plan import Call, File, bound, call
from ._comparison import Comparison
from ._score import Score

SET_THE_TASK = "If the model has another task, name it (--task)."


class Fit(IntEnum):
    """What says that a model has a task. The task with the best reason is chosen."""

    NO = 0
    ANY_MODEL = 1
    GRAPH = 2
    CONFIG = 3
    RECIPE = 4
    LABELS = 5
    # The kind of data, which no other task takes.
    DATA = 6


@dataclass(frozen=True)
class Description:
    """All that is known of a model before it runs."""

    assets: Assets
    signature: Signature
    # Empty where no model's format declares them.
    outputs: list[Tensor]
    labels: list[Label]
    # As `DataKind` in crates/records names it. Empty where the job has no data.
    data_kind: str = ""
    data: Json = field(default_factory=dict)

    @property
    def takes_tokens(self) -> bool:
        return self.signature.find("input_ids") is not None

    @cached_property
    def input_kind(self) -> InputKind:
        return input_kind(self.signature, self.assets, self.data_kind)

    @property
    def class_names(self) -> Call | dict[int, str]:
        """For a predictor."""
        return call(class_names, config=File("config.json")) if self.assets.classes else {}

    def output_among(self, *names: str) -> str:
        """The first of these that the model has, or else its first output."""
        own = [output.name for output in self.outputs] or list(names)
        return next((name for name in names if name in own), own[0])


class Task(ABC):
    """It is made when the inputs are prepared, and is pickled with them."""

    # Damage to one input in twenty then shows 19 times in 20.
    fewest_inputs = 60
    # Its predictions mean nothing unless it has encoded the inputs itself. On others, the outputs are compared.
    needs_data = False
    # The class of Optimum that loads such a model.
    optimum_class = ""
    # What each text of an input is, for someone who tries the model.
    fields: tuple[str, ...] = ("Text",)

    @abstractmethod
    def scores(self) -> list[Score]:
        """For one model, with the main one first. Those that the data allows are measured."""

    @abstractmethod
    def comparison(self) -> Comparison:
        """For one model."""

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        match data.get("kind", "text"):
            case "clips":
                return from_clips(data, model.signature, model.assets, channel)
            case "images" | "boxes":
                return from_images(data, model.signature, model.assets, channel)
            case "arrays":
                return from_arrays(data, model.signature, channel)
            case "parallel":
                hint = "Say which column holds the text, or give both for a pair (--text-column)."
                raise PressError("data-not-used", "It has two columns of text.", hint)
            case "entities" | "retrieval":
                raise PressError("data-not-used", "It is for a model of another task.", SET_THE_TASK)
        feeds = tokenise([row["texts"] for row in data["rows"]], model.signature, model.assets)
        return Examples("file", data["name"], one_call_each(feeds))

    def synthesise(self, model: Description, channel: Channel) -> Examples:
        """For a job that has no data."""
        return synthesise(model.signature, model.assets)

    def read_labels(self, labels: list[Label], model: Description) -> list[Any] | None:
        """Raises a PressError where they cannot be used."""
        return class_numbers(labels, model.assets.classes)

    def labels_note(self, reason: str = "The model gives no score per class.") -> str:
        """For labels that were given and are not used. They are classes, unless the task reads them otherwise."""
        lost = next((score.label for score in self.scores() if score.against == "label"), "Accuracy")
        return f"{lost} was not measured. {reason}"

    def shorten(self, examples: Examples, model: Description) -> None:
        """For the rounds in which a search only chooses, where whole examples would take too long."""
        return None

    def align(self, own: Examples, reference: Examples) -> None:
        """For a model whose examples were encoded apart from those of the model that it is compared with."""
        return None

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        """Sees the baseline's outputs for as many inputs as it asks for. Gives another task if they do not fit."""
        return self

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        """The prediction: what the model's user would take from its outputs. Raises a PressError if there is none."""
        return {}

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        """In place of `decode`, for a task whose examples have a context or take several calls."""
        return self.decode(calls[0], example.feeds[0])

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        """What its comparison sets against the baseline's, value by value."""
        return outputs

    def predicted_class(self, prediction: Feed) -> int | None:
        """It is stored, so that the runner can tell how well any two classifiers agree."""
        return None

    def predictor(self, model: Description) -> Call:
        """A function of `predicting`, with its settings. It lacks only an input, and the model as `run` or `write`."""
        encode = encoder(model.input_kind, model.signature, model.assets, model.data)
        is_one_call = model.input_kind in ("text", "picture")
        return bound(predict if is_one_call else predict_rows, encode=encode, decode=self.answerer(model))

    def answerer(self, model: Description) -> Call:
        """For a task whose answer follows from the outputs of one call alone."""
        return bound(all_outputs)

    def rows(self, model: Description) -> list[tuple[int, Any]]:
        """What its predictor takes for each row of the data, with the place of that row."""
        return [(at, row.get("file") or row["texts"]) for at, row in enumerate(model.data["rows"])]

    def right_answers(self, model: Description) -> list[Json]:
        """Each row's label, as far as it can be given the shape of an answer. May raise a PressError."""
        return []
