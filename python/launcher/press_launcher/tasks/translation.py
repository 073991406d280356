"""Turns a text into another language."""

from __future__ import annotations

import re

from ..channel import Json
from ..failure import PressError, library
from ._rewriting import Rewriting, Texts, rewrites, sacrebleu_score, settings_by_task, wants_summaries
from ._score import Score
from ._task import Description, Fit, Task

DIRECTION = re.compile(r"translation_(\w+)_to_(\w+)")
LANGUAGE = re.compile(r"([a-z]{2})(?:[-_][A-Za-z]{2})?")
# Unrelated sentences in one language have a chrF of about 0.15.
LEAST_CHRF, LEAST_BLEU = 0.2, 0.02


def fit(model: Description) -> Fit:
    return Fit.DATA if rewrites(model) and not wants_summaries(model) else Fit.NO


def create(_model: Description) -> Task:
    return Translation("translations")


class Translation(Rewriting):
    def scores(self) -> list[Score]:
        return [
            sacrebleu_score("chrf", "chrF", LEAST_CHRF),
            sacrebleu_score("bleu", "BLEU", LEAST_BLEU),
            self.agreement(),
        ]

    def arrange(self, sources: list[str], targets: list[str], model: Description) -> Texts:
        """The hub lists a pair's languages by the alphabet, so the model says which is the source."""
        directions = _directions(model)
        for settings in directions.values():
            if settings.get("prefix") and sources[0].startswith(settings["prefix"]):
                return Texts(sources, targets, settings)
        if not directions or not targets:
            return Texts(sources, targets, next(iter(directions.values()), {}))
        source, target = map(_language, model.data.get("columns") or ["", ""], (sources, targets))
        if (source, target) in directions:
            return Texts(sources, targets, directions[source, target])
        if (target, source) in directions:
            return Texts(targets, sources, directions[target, source])
        # With one language on both sides, the texts carry instructions of their own.
        if source == target or not any(settings.get("prefix") for settings in directions.values()):
            return Texts(sources, targets, {})
        known = ", ".join(f"{one} to {other}" for one, other in directions)
        message = f"Its languages are {source} and {target}, and the model translates {known}."
        raise PressError(
            "data-not-used", message, "If that is wrong, name the columns by their languages, as in `en,de`."
        )


def _directions(model: Description) -> dict[tuple[str, str], Json]:
    """T5 lists them in its config, and Marian names its one in its tokenizer's."""
    listed = [(DIRECTION.fullmatch(name), settings) for name, settings in settings_by_task(model).items()]
    own = model.assets.own_json("tokenizer_config.json") or {}
    only: dict[tuple[str, str], Json] = {}
    if own.get("source_lang") and own.get("target_lang"):
        only[own["source_lang"], own["target_lang"]] = {}
    return {(found[1], found[2]): settings for found, settings in listed if found} or only


def _language(column: str, texts: list[str]) -> str:
    named = LANGUAGE.fullmatch(column)
    return named[1] if named else str(library("py3langid", "py3langid").classify(" ".join(texts[:200])[:20_000])[0])
