"""Gathers, for each model of a measurement, all that bears on its verdict. The runner applies the limits."""

from __future__ import annotations

import hashlib

import numpy as np

from ..channel import Channel
from ..comparing.evidence import UNSURE_ERROR, Evidence, problem
from ..failure import PressError
from ..inputs.examples import Examples
from ..messages import Metric, ScoreSamples
from ..tasks import Task
from .scorer import Scorer, metric_failed
from .user_metric import UserMetric

MOST_REASONS = 4


class Scorers:
    """The baseline's, if there is one, is the first."""

    def __init__(
        self,
        models: list[tuple[str, Task, Examples]],
        has_baseline: bool,
        is_random: bool,
        metric: Metric | None,
        channel: Channel,
    ) -> None:
        self._has_baseline, self._channel = has_baseline, channel
        _, self._task, self._examples = models[0]
        self.each = [Scorer(*model, has_baseline and at > 0, channel) for at, model in enumerate(models)]
        # Takes a second run of a random baseline for a model of its own.
        self.again = Scorer(*models[0], True, channel) if is_random else None
        self._metric, self._shared = None, Evidence()
        try:
            self._metric = UserMetric(metric) if metric else None
        except PressError as fault:
            channel.note(fault.code, f"Your metric was not measured. {fault.message}", fault.hint)
            self._shared = metric_failed(fault)
        for scorer in self.each:
            scorer.held, scorer.is_named_in_notes = [] if self._metric else None, len(models) > 2
        if self._examples.labels and not self.each[0].uses_labels and not metric:
            channel.note("labels-not-used", self._task.labels_note())

    def finish(self) -> None:
        if not self._has_baseline:
            for scorer in self.each:
                scorer.finish(None, self._metric)
                self._tell(scorer.non_finite.as_notes(scorer.name))
            return
        baseline, *others = self.each
        self._shared += baseline.finish(None, self._metric)
        self._shared += self._too_few(baseline)
        self._tell(baseline.non_finite.as_notes("The original"))
        by_chance = self._floor(baseline)
        for scorer in others:
            found, evidence = scorer.finish(baseline, self._metric), scorer.non_finite.as_damage()
            # What the original shows against itself says nothing of the model.
            found.damage = [it for it in found.damage if it["code"] not in by_chance]
            evidence += self._shared
            evidence += found
            evidence.worst_part = found.worst_part
            evidence.expected_drop = None if self._metric or self.again else found.expected_drop
            self._tell(evidence if scorer.scores else scorer.non_finite.as_notes(scorer.name))
            self._attach(evidence, scorer.scores)

    def _too_few(self, baseline: Scorer) -> Evidence:
        own = [it for it in self._examples.each[: baseline.non_finite.inputs] if not it.is_shared]
        count, fewest = len(own), self._task.fewest_inputs
        different: set[bytes] = set()
        for example in own:
            if len(different) < fewest:
                different.add(hashlib.sha256(b"".join(example.content())).digest())
        hint = f"Measure on {fewest} or more different inputs (--data). A few hundred settle most cases."
        if self._examples.numbers:
            hint = "A search checks its choice on less than half of the data, so give it a few hundred inputs (--data)."
        if (with_nan := len(baseline.non_finite.rows_with_nan)) and count - with_nan < fewest:
            message = f"the original gives NaN on {with_nan} of {count} inputs"
            return Evidence(doubts=[problem("not-finite", message, "Measure on inputs that it can answer (--data).")])
        if len(different) < fewest and not self._examples.is_exhaustive:
            found = f"{len(different)} {'different ' * (len(different) < count)}input"
            message = f"{found}{' is' if len(different) == 1 else 's are'} too few to rule out damage"
            return Evidence(doubts=[problem("too-few-rows", message, hint)])
        return Evidence()

    def _floor(self, baseline: Scorer) -> set[str]:
        """Compares a random baseline with itself. Returns the kinds of damage that this alone shows."""
        if not self.again:
            return set()
        found = self.again.finish(baseline, None)
        own = next((it for it in self.again.scores if it["is_agreement"]), None)
        figure = f" ({own['heading'].lower()} {_value(own):.3f})" if own else ""
        message = f"The original is random: two runs on the same input differ{figure}."
        message += " The optimized model is not expected to agree with it any better than that."
        hint = "For a sharper comparison, export it without dropout or sampling."
        self._channel.note("random-outputs", message, hint)
        if found.damage or (own and _value(own) < 1 - UNSURE_ERROR):
            message = f"the original is random, and differs from itself by enough to hide damage{figure}"
            self._shared.doubts.insert(0, problem("random-outputs", message, hint))
        return {it["code"] for it in found.damage}

    def _attach(self, evidence: Evidence, scores: list[ScoreSamples]) -> None:
        """To the agreement, since both hold only against this baseline."""
        floors = {it["key"]: _value(it) for it in self.again.scores if it["is_agreement"]} if self.again else {}
        for score in scores:
            score["floor"] = floors.get(score["key"])
        if scores:
            damage, doubts = (
                list({it["message"]: it for it in found}.values())[:MOST_REASONS]
                for found in (evidence.damage, evidence.doubts)
            )
            carrier = next((it for it in scores if it["is_agreement"]), scores[0])
            carrier["evidence"] = {"worst_part": evidence.worst_part, "damage": damage, "doubts": doubts}
            carrier["evidence"]["expected_drop"] = evidence.expected_drop

    def _tell(self, evidence: Evidence) -> None:
        for note in evidence.notes:
            self._channel.note(note["code"], note["message"], note["hint"])


def _value(score: ScoreSamples) -> float:
    return score["values"][0] if score["method"] == "bootstrap" else float(np.mean(score["values"]))
