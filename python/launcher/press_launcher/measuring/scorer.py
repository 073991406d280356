"""One model's predictions, and the scores and evidence that follow from them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel
from ..comparing import non_finite
from ..comparing.evidence import Evidence, problem
from ..failure import PressError
from ..inputs.examples import Examples
from ..messages import ScoreSamples
from ..tasks import SET_THE_TASK, Prediction, Score, Statistics, Task
from . import user_metric
from .user_metric import UserMetric


class Scorer:
    def __init__(self, name: str, task: Task, examples: Examples, has_baseline: bool, channel: Channel) -> None:
        self.name, self._task, self._examples, self._channel = name, task, examples, channel
        is_given = {"label": examples.labels, "baseline": has_baseline, "data": examples.origin == "file"}
        self._statistics: dict[Score, list[Statistics]] = {it: [] for it in task.scores() if is_given[it.against]}
        self._comparison = task.comparison() if has_baseline else None
        self._is_decodable = True
        # Every output is held for the user's metric, if there is one.
        self.held: list[Feed] | None = None
        self._held_bytes = 0
        self.is_named_in_notes = False
        self.non_finite = non_finite.NonFinite()
        self.classes: list[int] = []
        self.scores: list[ScoreSamples] = []

    @property
    def uses_labels(self) -> bool:
        return any(score.against == "label" for score in self._statistics)

    def predict(self, calls: list[Feed], number: int) -> Prediction:
        """From the outputs of each of the example's calls."""
        decoded: Feed = {}
        outputs = _joined(calls)
        if self._is_decodable:
            try:
                decoded = self._task.predict(calls, self._examples.each[number])
            except PressError as reason:
                self._channel.note(reason.code, f"The quality of {self.name} was not measured. {reason}", SET_THE_TASK)
                self._is_decodable, self._statistics, self.classes = False, {}, []
        if self.held is not None and self._held_bytes <= user_metric.MOST_BYTES:
            self.held.append(outputs)
            self._held_bytes += sum(array.nbytes for array in outputs.values())
        compared = self._task.compared(outputs, decoded) if self._is_decodable else {}
        return Prediction(decoded, compared, non_finite.count(outputs), self._is_decodable)

    def add(self, number: int, own: Prediction, baseline: Prediction | None) -> None:
        row = self._examples.numbers[number] if self._examples.numbers else number + 1
        self.non_finite.add(row, own.non_finite, baseline.non_finite if baseline else None)
        if not own.is_decoded:
            self._statistics = {}
            return
        if (predicted := self._task.predicted_class(own.decoded)) is not None:
            self.classes.append(predicted)
        label: Any = self._examples.labels[number] if self._examples.labels else None
        other = baseline if baseline and baseline.is_decoded else None
        if self._comparison and other:
            self._comparison.add(row, own, other, label)
        for score, statistics in list(self._statistics.items()):
            try:
                if score.against == "baseline" and not other:
                    del self._statistics[score]
                elif score.of_input:
                    against = other.decoded if other and score.against == "baseline" else label
                    found = score.of_input(own.decoded, against)
                    statistics += [] if found is None else [found]
            except PressError as reason:
                self._give_up(score, reason)

    def finish(self, baseline: Scorer | None, metric: UserMetric | None) -> Evidence:
        """Fills in `scores`, and returns what else it has found."""
        paired = {it["key"] for it in baseline.scores} if baseline else None
        for score in [it for it in self._statistics if it.against != "baseline"]:
            self._add_score(score, self._statistics[score], is_baseline=baseline is None)
        evidence = self._add_metric(metric) if metric else Evidence()
        if self._comparison and paired is not None:
            by_labels = any(it["has_limit"] and it["key"] in paired for it in self.scores)
            found = self._comparison.finish(by_labels) if self._statistics else Evidence()
            for score in [it for it in self._statistics if it.against == "baseline"]:
                statistics = self._statistics[score] if score.of_input else self._comparison.statistics
                if statistics is None:
                    reason = (
                        "; ".join(it["message"] for it in found.doubts) or "no output has a value that can be compared"
                    )
                    self._give_up(score, PressError("not-compared", f"{reason[0].upper()}{reason[1:]}.", ""))
                else:
                    self._add_score(score, statistics, is_baseline=False)
            found += evidence
            return found
        return evidence

    def _add_score(self, score: Score, statistics: Any, is_baseline: bool) -> None:
        try:
            self.scores.append(score.samples(statistics, is_baseline))
        except PressError as reason:
            self._give_up(score, reason)

    def _add_metric(self, metric: UserMetric) -> Evidence:
        try:
            if self._held_bytes > user_metric.MOST_BYTES:
                raise PressError("metric-failed", "The outputs take more than 2 GB, the limit.", "Use fewer inputs.")
            labels = self._examples.given_labels
            # Names of classes and numbers in a table are of more use as the task has read them.
            if self._examples.labels and labels and isinstance(labels[0], str):
                labels = self._examples.labels
            own = metric.samples(self.held or [], labels, [it.key for it in self._task.scores()])
        except PressError as fault:
            self._channel.note(fault.code, f"{metric.name} was not measured. {fault.message}", fault.hint)
            return metric_failed(fault)
        for other in self.scores:
            other["has_limit"] = False
        self.scores.insert(0, own)
        return Evidence()

    def _give_up(self, score: Score, reason: PressError) -> None:
        del self._statistics[score]
        whose = f" for {self.name}" if self.is_named_in_notes else ""
        self._channel.note(reason.code, f"{score.label} was not measured{whose}. {reason.message}", reason.hint)


def _joined(calls: list[Feed]) -> Feed:
    """Along the axis after the batch, as if one call had taken a longer text."""
    if len(calls) == 1:
        return calls[0]
    return {
        name: np.concatenate([np.atleast_1d(call[name]) for call in calls], axis=int(first.ndim > 1))
        for name, first in calls[0].items()
    }


def metric_failed(fault: PressError) -> Evidence:
    hint = "Fix it, and measure again with the new file (--metric)."
    return Evidence(doubts=[problem("metric-failed", f"your metric failed: {fault.message.rstrip('.')}", hint)])
