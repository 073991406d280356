"""A tag for each word of a text, as in named entity recognition."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.decisions import Answers
from ..comparing.evidence import FEWEST_OTHER_ANSWERS, Array, Evidence, hardly_varies
from ..failure import PressError, library
from ..inputs.encoders import tokenizer
from ..inputs.examples import Example, Examples
from ..inputs.labels import Label
from ..inputs.text import window_length, windows
from ..predicting.plan import Call, bound
from ..predicting.spans import entities_of, find_entities, first_pieces, word_spans
from ._classifier import top_classes
from ._comparison import Comparison, Prediction, unsure_of
from ._score import Score, at_least
from ._task import SET_THE_TASK, Description, Fit, Task

TAG = re.compile(r"([BIESLU])[-_](.+)")
OUTSIDE = "O"
LEAST_F1 = 0.1

Entity = tuple[str, int, int]


def fit(model: Description) -> Fit:
    if not model.takes_tokens or (model.outputs and not any(len(it.shape) in (0, 3) for it in model.outputs)):
        return Fit.NO
    if model.assets.recipe_task in ("token-classification", "ner"):
        return Fit.RECIPE
    if not model.assets.recipe_task and model.assets.has_architecture("TokenClassification"):
        return Fit.CONFIG
    return Fit.GRAPH if model.data_kind == "entities" and any(it.name == "logits" for it in model.outputs) else Fit.NO


def create(model: Description) -> Task:
    return TokenClassification(model.assets.classes)


class TokenClassification(Task):
    needs_data = True
    optimum_class = "TokenClassification"

    def __init__(self, classes: dict[int, str]) -> None:
        # Were `O` taken for a type of entity, it would outnumber the rest. Nearly all models have it first.
        is_unnamed = classes.get(0, "LABEL_0") == "LABEL_0"
        self._tags = {0: OUTSIDE} if is_unnamed else {number: _standard(name) for number, name in classes.items()}

    def scores(self) -> list[Score]:
        return [
            Score("f1", "F1", "label", _counts, "bootstrap", _f1, at_least(LEAST_F1, "F1", _f1), phrase="F1 {value}"),
            Score(
                "agreement",
                "Same entities",
                "baseline",
                lambda own, baseline: _counts(own, baseline["tags"].tolist()),
                "bootstrap",
                _f1,
                phrase="same entities (F1 {value}) on {inputs}",
            ),
        ]

    def comparison(self) -> Comparison:
        return EntityComparison()

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data["kind"] not in ("entities", "text"):
            return super().encode(data, model, channel)
        _seqeval()
        length, each = window_length(model.signature, model.assets), []
        for row in data["rows"]:
            words = word_spans(row["texts"], data["kind"] == "entities")
            feeds, spans = windows([" ".join(row["texts"])], model.signature, model.assets, length)
            each.append(Example(feeds, first_pieces(words, spans)))
        return Examples("file", data["name"], each)

    def read_labels(self, labels: list[Label], model: Description) -> list[list[str]]:
        if model.data_kind != "entities":
            hint = "Write a word and its tag on each line, as in `Paris B-LOC`, and a blank line after each sentence."
            raise PressError("labels-not-used", "The labels are for whole rows, and the model tags words.", hint)
        tags = [[_standard(tag) for tag in label.text.split()] for label in labels]
        given, known = _types(tag for row in tags for tag in row), _types(self._tags.values())
        if not given & known:
            own = f"The model's are {', '.join(sorted(known)[:12])}." if known else "The model names none."
            message = f"The data's types of entity are {', '.join(sorted(given)[:12]) or 'none'}. {own}"
            raise PressError("unknown-label", message, "Give them the same names, in the data or in config.json.")
        return tags

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        logits = [outputs.get("logits", next(iter(outputs.values()))) for outputs in calls]
        if any(it.shape[:-1] != feed["input_ids"].shape for it, feed in zip(logits, example.feeds, strict=True)):
            raise PressError("not-measured", "The model gives no score per class for each token.", SET_THE_TASK)
        classes, pieces = [top_classes(it[0]) for it in logits], example.context
        numbers = [int(classes[at][place]) if at >= 0 else None for at, place in zip(*pieces, strict=True)]
        return {"tags": np.array([OUTSIDE if it is None else self._tags.get(it, f"I-{it}") for it in numbers], str)}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def predictor(self, model: Description) -> Call:
        length = window_length(model.signature, model.assets)
        own = tokenizer(model.signature, model.assets, length, stride=length // 3)
        return bound(find_entities, tokenizer=own, output=model.output_among("logits"), tags=self._tags)

    def right_answers(self, model: Description) -> list[Json]:
        answers = []
        for row, tags in zip(model.data["rows"], self.read_labels(model.labels, model), strict=True):
            text, words = " ".join(row["texts"]), word_spans(row["texts"], True).tolist()
            spans = [(label, words[first][0], words[last][1]) for label, first, last in entities_of(tags)]
            own = [{"label": label, "text": text[start:end], "start": start, "end": end} for label, start, end in spans]
            answers.append({"entities": own})
        return answers


class EntityComparison(Comparison):
    """A rare type of entity can go altogether while the F1 hardly moves."""

    def __init__(self) -> None:
        self._all, self._right = Answers(), Answers()
        self._counts: list[tuple[float, ...]] = []
        self._has_labels = False

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        found, original = _entities(own.decoded["tags"].tolist()), _entities(baseline.decoded["tags"].tolist())
        self._counts.append((len(found & original), len(found), len(original)))
        self._has_labels |= label is not None
        for answers, entities in ((self._all, original), (self._right, original & _entities(label or []))):
            answers.add(np.array([it[0] for it in entities], str), np.array([it in found for it in entities], bool))

    def finish(self, by_labels: bool) -> Evidence:
        rightly = by_labels and self._has_labels
        finds = f"the original {'rightly ' * rightly}finds an entity of type"
        evidence = (self._right if rightly else self._all).lost(lambda name: f"{finds} `{name}`")
        if sum(original > 0 for _, _, original in self._counts) < FEWEST_OTHER_ANSWERS:
            evidence.doubts.append(hardly_varies())
        elif not by_labels:
            evidence += unsure_of("entities", _f1(np.array(self._counts)))
        return evidence


def _standard(tag: str) -> str:
    """In the letters that seqeval knows. A bare type is a tag of the IO scheme."""
    if (tag := tag.strip().upper()) == OUTSIDE:
        return tag
    parts = TAG.fullmatch(tag)
    return f"{parts[1].translate(str.maketrans('LU', 'ES'))}-{parts[2]}" if parts else f"I-{tag}"


def _types(tags: Iterable[str]) -> set[str]:
    return {tag[2:] for tag in tags if tag != OUTSIDE}


def _seqeval() -> Any:
    return library("seqeval.metrics.sequence_labeling", "seqeval")


def _entities(tags: list[str]) -> set[Entity]:
    return set(_seqeval().get_entities(tags))


def _counts(prediction: Feed, tags: list[str]) -> tuple[float, ...]:
    """The entities that are right, that were found, and that there are."""
    found, wanted = _entities(prediction["tags"].tolist()), _entities(tags)
    return len(found & wanted), len(found), len(wanted)


def _f1(rows: Array) -> float:
    right, found, wanted = rows.sum(axis=0)
    return float(2 * right / (found + wanted)) if found + wanted else 1.0
