"""Finds the answer to a question in the text that comes with it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import FEWEST_OTHER_ANSWERS, Array, Evidence, hardly_varies
from ..failure import PressError, library
from ..inputs import encoders
from ..inputs.examples import Example, Examples
from ..inputs.labels import Label
from ..inputs.text import Spans, token_shape, window_length, windows
from ..predicting.plan import Call, bound
from ..predicting.spans import best_span, find_answer
from ._classifier import PLACES
from ._comparison import Comparison, Prediction, unsure_of
from ._score import Score, at_least
from ._task import SET_THE_TASK, Description, Fit, Task

# As BERT's authors scored SQuAD, and as models have been trained for it since.
WINDOW_TOKENS = 384
LEAST_F1 = 0.1


def fit(model: Description) -> Fit:
    if not model.takes_tokens:
        return Fit.NO
    if model.assets.recipe_task == "question-answering":
        return Fit.RECIPE
    if not model.assets.recipe_task and model.assets.has_architecture("ForQuestionAnswering"):
        return Fit.CONFIG
    return Fit.GRAPH if {output.name for output in model.outputs} >= set(PLACES) else Fit.NO


def create(_model: Description) -> Task:
    return QuestionAnswering()


@dataclass(frozen=True)
class Context:
    text: str
    # For each window.
    spans: list[Spans]


class QuestionAnswering(Task):
    needs_data = True
    optimum_class, fields = "QuestionAnswering", ("Question", "Context")

    def __init__(self) -> None:
        # As in SQuAD 2.0, where some contexts hold no answer.
        self._may_abstain = False

    def scores(self) -> list[Score]:
        return [
            Score("f1", "F1", "label", _f1, "mean", None, at_least(LEAST_F1, "F1", np.mean), phrase="F1 {value}"),
            Score("exact_match", "Exact match", "label", _is_exact, "share", None, at_least(0.01, "exact", np.mean)),
            Score(
                "agreement",
                "Same answer",
                "baseline",
                lambda own, baseline: _f1(own, [str(baseline["answer"])]),
                "mean",
                phrase="same answer (F1 {value}) on {inputs}",
            ),
        ]

    def comparison(self) -> Comparison:
        return AnswerComparison()

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data["kind"] not in ("questions", "text") or len(data["rows"][0]["texts"]) != 2:
            return super().encode(data, model, channel)
        tokenizer, rows, each = model.assets.tokenizer, data["rows"], []
        length = _window_length(model)
        for done, row in enumerate(rows):
            channel.progress(done, len(rows), f"question {done + 1} of {len(rows)}")
            question, text = row["texts"]
            # A long question would leave its context no room.
            kept = tokenizer(question, add_special_tokens=False, truncation=True, max_length=length // 6)
            question = (
                question[: kept.token_to_chars(len(kept["input_ids"]) - 1).end] if kept["input_ids"] else question
            )
            feeds, spans = windows([question, text], model.signature, model.assets, length)
            each.append(Example(feeds, Context(text, spans)))
        return Examples("file", data["name"], each)

    def read_labels(self, labels: list[Label], model: Description) -> list[list[str]]:
        answers = [json.loads(it.text) if model.data_kind == "questions" else [it.text] for it in labels]
        self._may_abstain = not all(answers)
        return answers

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        best, answer, none = -np.inf, "", np.inf
        for outputs, spans in zip(calls, example.context.spans, strict=True):
            starts, ends = _logits(outputs, len(spans))
            score, first, last = best_span(starts, ends, spans[:, 0] >= 0)
            if score > best:
                best, answer = score, example.context.text[spans[first, 0] : spans[last, 1]]
            # A model says that there is no answer by pointing at the first token.
            none = min(none, starts[0] + ends[0])
        return {"answer": np.array("" if self._may_abstain and none > best else answer.strip())}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def predictor(self, model: Description) -> Call:
        length, names = _window_length(model), [output.name for output in model.outputs]
        own = encoders.tokenizer(model.signature, model.assets, length, stride=length // 3, strategy="only_second")
        outputs = list(PLACES) if set(names) >= set(PLACES) else names[:2] or list(PLACES)
        may_abstain = not all(self.read_labels(model.labels, model))
        return bound(find_answer, tokenizer=own, outputs=outputs, may_abstain=may_abstain)

    def right_answers(self, model: Description) -> list[Json]:
        return [{"answer": (row or [""])[0], "answers": row or [""]} for row in self.read_labels(model.labels, model)]


class AnswerComparison(Comparison):
    def __init__(self) -> None:
        self._agreements: list[float] = []
        self._answers: set[str] = set()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        self._answers.add(answer := str(baseline.decoded["answer"]))
        self._agreements.append(_f1(own.decoded, [answer]))

    def finish(self, by_labels: bool) -> Evidence:
        if len(self._answers) < FEWEST_OTHER_ANSWERS:
            return Evidence(doubts=[hardly_varies()])
        return Evidence() if by_labels else unsure_of("answers", float(np.mean(self._agreements)))


def _logits(outputs: Feed, length: int) -> list[Array]:
    found = [outputs[name] for name in PLACES] if outputs.keys() >= set(PLACES) else list(outputs.values())[:2]
    if len(found) != 2 or any(it.shape[1:] != (length,) for it in found):
        raise PressError("not-measured", "The model gives no scores for where an answer starts and ends.", SET_THE_TASK)
    return [np.nan_to_num(it[0].astype(np.float64), nan=-1e30, posinf=1e30, neginf=-1e30) for it in found]


def _window_length(model: Description) -> int:
    return token_shape(model.signature)[1] or min(window_length(model.signature, model.assets), WINDOW_TOKENS)


@lru_cache(maxsize=4)
def _squad(answer: str, *right: str) -> tuple[float, float]:
    """F1 and exact match by SQuAD's own rules, as the library has them that Olive scores with."""
    score = library("torchmetrics.functional.text", "torchmetrics").squad
    found = score({"id": "", "prediction_text": answer}, {"id": "", "answers": {"text": right or [""]}})
    # It gives percent, in single precision.
    return round(float(found["f1"]) / 100, 6), float(found["exact_match"]) / 100


def _f1(prediction: Feed, answers: list[str]) -> float:
    return _squad(str(prediction["answer"]), *answers)[0]


def _is_exact(prediction: Feed, answers: list[str]) -> float:
    return _squad(str(prediction["answer"]), *answers)[1]
