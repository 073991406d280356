"""Finds the rows of a job's data on which its model and the baseline give different answers."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..backends.greedy import SEQUENCES
from ..backends.session import Feed
from ..channel import Channel, Json
from ..failure import PressError, brief
from ..measuring.output_cache import cache_of, unchanged_digest
from ..messages import Disagreement, Disagreements, Effect, FindDisagreements, LoadPair, ModelToMeasure
from ..models.content import Digests
from ..predicting.calling import Answer
from ..predicting.decoding import Decoding
from ..tasks import Description
from . import answers, trying
from .loaded import LoadedModel
from .predictor import rows_of

# Of the arrays of a row, for it to be tried from the list.
MOST_VALUES = 4096


class Remembering:
    """Takes the outputs that a measurement has kept, where it has any."""

    def __init__(self, model: LoadedModel, named: ModelToMeasure, request: LoadPair) -> None:
        digest = unchanged_digest(named, Digests(Path(request["digests"])))
        self._model, self._cache = model, cache_of(named, digest, request["outputs"], request["of"]["on"], 2)
        self._began = model.seconds

    def run(self, feed: Feed, how: Decoding | None = None) -> Feed:
        key = self._cache.key([whole := self._model.complete(feed, how)])
        if (calls := self._cache.get(key)) is None:
            self._cache.add(key, calls := [self._model.call(whole)])
        return calls[0]

    def write(self, feed: Feed, how: Decoding) -> list[int]:
        return list(self.run(feed, how)[SEQUENCES][0].tolist()) if feed else self._model.write(feed, how)

    def save(self) -> None:
        self._cache.save(self._model.seconds - self._began)


def find_disagreements(request: FindDisagreements, channel: Channel) -> Disagreements:
    pair = trying.loaded[0]
    task, model, baseline = pair.predictor.task, pair.predictor.model, pair.request["baseline"]
    if not model.data:
        raise PressError("needs-data", "The job was run without evaluation data.", "Run it again with some (--data).")
    if not baseline or len(pair.sides) < 2:
        raise PressError("not-compared", "The original cannot be run, so there is nothing to disagree with.", "")
    if not pair.predictor.given:
        raise PressError("invalid-data", f"The files of {model.data['name']} can no longer be read.", "Put them back.")
    named = (pair.request["of"]["model"], baseline)
    sides = [Remembering(own, it, pair.request) for (own, _), it in zip(pair.sides, named, strict=True)]
    answerers = [pair.predictor.on(side, pair.folder) for side in sides]
    rows, right, found = rows_of(task, model), list[Json](), []
    with suppress(PressError):
        right = task.right_answers(model) if model.labels else []
    for done, (at, given) in enumerate(rows):
        channel.progress(done, len(rows), f"Row {done + 1} of {len(rows)}")
        try:
            answer, other = (answer_to(given) for answer_to in answerers)
        except Exception as error:
            raise PressError("invalid-data", f"Row {at + 1} could not be answered. {brief(error)}", "") from error
        if answers.differ(answer, other):
            found.append(_ranked(model, at, given, answer, other, right[at] if right else None))
    for side in sides:
        side.save()
    return {"rows": len(rows), "found": [row for _, row in sorted(found, key=lambda it: it[0], reverse=True)]}


def _ranked(
    model: Description, at: int, given: Any, answer: Answer, baseline: Answer, right: Answer | None
) -> tuple[tuple[float, ...], Disagreement]:
    """The worst is furthest from its label, where the baseline was nearest. Then comes the largest change."""
    loss, effect = 0.0, None
    if right and (right.keys() & answer.keys()):
        loss = answers.distance(answer, right) - answers.distance(baseline, right)
        effects: list[Effect] = ["better", "same", "worse"]
        effect = effects[int(np.sign(round(loss, 9))) + 1]
    distance, label = answers.distance(answer, baseline), model.labels[at].text if model.labels else None
    if isinstance(given, dict):
        is_small = sum(array.size for array in given.values()) <= MOST_VALUES
        to_try = json.dumps({name: array.tolist() for name, array in given.items()}) if is_small else None
        shown = f"Sample {at + 1}"
    elif isinstance(given, str):
        to_try = shown = given
    elif "ranking" in answer:
        # By the numbers that a ranking gives them.
        passages = (f"{number}: {passage}" for number, passage in enumerate(given[1:], 1))
        to_try, shown = json.dumps(given), " | ".join([given[0], *passages])
    else:
        to_try, shown = json.dumps(given), (" " if model.data_kind == "entities" else " | ").join(given)
    row: Disagreement = {
        "row": at + 1,
        "line": (model.data["rows"][at]["line"] if model.data_kind != "arrays" else 0) or None,
        "input": shown,
        "to_try": to_try,
        "label": answers.in_words(right) if right else label,
        "baseline": answers.in_words(baseline),
        "result": answers.in_words(answer, baseline),
        "effect": effect,
        "distance": distance,
    }
    return (loss, distance, float(np.nan_to_num(sum(it.get("score") or 0 for it in (answer, baseline))))), row
