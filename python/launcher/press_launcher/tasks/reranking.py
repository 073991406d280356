"""A cross-encoder, which reads a query with a passage and says how relevant that is."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError
from ..inputs.encoders import text_encoder
from ..inputs.examples import Example, Examples
from ..inputs.labels import WHOLE_NUMBER, Label, labels_in, yes_or_no
from ..inputs.text import tokenise
from ..predicting.embeddings import relevance, rerank
from ..predicting.plan import Call, bound
from ._comparison import Comparison, OutputComparison, Prediction, output_agreement
from ._ranking import FEWEST_QUERIES, Grades, ir_measures, ndcg, ndcg_score, read_grades
from ._score import Score
from ._task import SET_THE_TASK, Description, Fit, Task
from ._tensors import outputs_of_width

# Of a query with a passage, where the qrels name no candidates and so every passage is one.
MOST_PAIRS = 100_000


def fit(model: Description) -> Fit:
    has_head = model.assets.has_architecture("SequenceClassification") and len(model.assets.classes) <= 2
    gives_a_score = any(outputs_of_width(model, width) for width in (1, 2)) if model.outputs else has_head
    return Fit.DATA if model.data_kind == "retrieval" and model.takes_tokens and gives_a_score else Fit.NO


def create(_model: Description) -> Task:
    return Reranking()


class Reranking(Task):
    fewest_inputs = FEWEST_QUERIES
    needs_data = True
    optimum_class, fields = "SequenceClassification", ("Query", "Passage", "Another passage")

    def __init__(self) -> None:
        # Of each row, where the data is a table of pairs.
        self._queries: list[str] | None = None

    def scores(self) -> list[Score]:
        return [ndcg_score(lambda own, grades: ndcg(own["places"], own["scores"], grades)), output_agreement()]

    def comparison(self) -> Comparison:
        return ScoreComparison()

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data["kind"] not in ("retrieval", "text", "questions"):
            return super().encode(data, model, channel)
        ir_measures()
        queries = _queries(data, channel)
        each = []
        for done, (_, query, passages) in enumerate(queries):
            channel.progress(done, len(queries), f"query {done + 1} of {len(queries)}")
            feeds = tokenise([[query, text] for text in passages.values()], model.signature, model.assets)
            each.append(Example(feeds, np.array(list(passages))))
        self._queries = None if data["kind"] == "retrieval" else [row["texts"][0] for row in data["rows"]]
        return Examples("file", data["name"], each, [row for row, _, _ in queries])

    def read_labels(self, labels: list[Label], model: Description) -> list[Grades]:
        """In a table, every row of a query gets the grades of all of them."""
        if model.data_kind in ("images", "arrays"):
            raise PressError("labels-not-used", "The data does not say which rows belong to one query.", "")
        if self._queries is None:
            return [read_grades(label) for label in labels]
        grades: dict[str, Grades] = defaultdict(dict)
        for place, (query, label) in enumerate(zip(self._queries, labels, strict=True)):
            whole = WHOLE_NUMBER.fullmatch(label.text)
            if (grade := int(whole[1]) if whole else yes_or_no(label.text)) is None:
                raise PressError(
                    "unknown-label", f"{label} is not a grade of relevance.", "Write whole numbers from 0."
                )
            grades[query][place] = grade
        return [grades[query] for query in self._queries]

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        return {"places": example.context, "scores": np.array([_relevance(outputs) for outputs in calls])}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {"relevance": decoded["scores"]}

    def predictor(self, model: Description) -> Call:
        return bound(rerank, encode=text_encoder(model.signature, model.assets), output=model.output_among("logits"))

    def rows(self, model: Description) -> list[tuple[int, Any]]:
        return [(row or 0, [query, *passages.values()]) for row, query, passages in _queries(model.data, None)]

    def right_answers(self, model: Description) -> list[Json]:
        self._queries = None if model.data_kind == "retrieval" else [row["texts"][0] for row in model.data["rows"]]
        grades, answers = self.read_labels(model.labels, model), list[Json]({} for _ in model.labels)
        for row, _, passages in _queries(model.data, None):
            own = [grades[row or 0].get(place, 0) for place in passages]
            answers[row or 0] = {"grades": own, "ranking": np.argsort(np.negative(own), kind="stable").tolist()}
        return answers


class ScoreComparison(OutputComparison):
    """Each passage's score counts as one value, however many a query has."""

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        for mine, other in zip(own.outputs["relevance"], baseline.outputs["relevance"], strict=True):
            self._outputs.add(row, {"relevance": np.array([[mine]])}, {"relevance": np.array([[other]])})


def _relevance(outputs: Feed) -> float:
    if np.atleast_1d(logits := outputs.get("logits", next(iter(outputs.values()))))[0].size > 2:
        raise PressError("not-measured", "The model gives no single score for a passage.", "")
    return relevance(logits)


# The row of a query, its text, and its candidates by their places.
Query = tuple[int | None, str, dict[int, str]]


def _queries(data: Json, channel: Channel | None) -> list[Query]:
    return _of_qrels(data, channel) if data["kind"] == "retrieval" else _of_pairs(data)


def _of_qrels(data: Json, channel: Channel | None) -> list[Query]:
    """The candidates are the passages that were judged for the query, unless only relevant ones were."""
    passages, judged = data["passages"], [read_grades(label) for label in labels_in(data)]
    candidates: list[Any] = judged
    if all(grade > 0 for grades in judged for grade in grades.values()):
        if len(judged) * len(passages) > MOST_PAIRS:
            message = "Its qrels name only relevant passages, and there are too many others to rank them all."
            raise PressError("data-not-used", message, "Add each query's other candidates to the qrels, with grade 0.")
        if channel:
            channel.note(
                "all-passages-ranked", "The qrels name only relevant passages, so all were ranked for each query."
            )
        candidates = [range(len(passages))] * len(judged)
    return [
        (at, row["texts"][0], {place: passages[place] for place in candidates[at]})
        for at, row in enumerate(data["rows"])
    ]


def _of_pairs(data: Json) -> list[Query]:
    if data["kind"] == "entities" or len(data["rows"][0]["texts"]) != 2:
        raise PressError("data-not-used", "It has no queries with passages.", SET_THE_TASK)
    by_query: dict[str, dict[int, str]] = defaultdict(dict)
    for place, row in enumerate(data["rows"]):
        by_query[row["texts"][0]][place] = row["texts"][1]
    if len(by_query) * 2 > len(data["rows"]):
        message = "Most of its queries have one passage, so there is nothing to rank."
        raise PressError("data-not-used", message, "Repeat a query in a row for each of its candidates.")
    return [(next(iter(passages)), query, passages) for query, passages in by_query.items()]
