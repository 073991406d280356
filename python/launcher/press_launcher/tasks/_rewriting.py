"""What translation and summaries share: an encoder with a decoder turns one text into another."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..backends.greedy import SEQUENCES
from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import Array
from ..failure import PressError, library
from ..inputs.encoders import pretrained
from ..inputs.examples import Example, Examples
from ..inputs.labels import Label
from ..inputs.synthetic import SEED, sentences
from ..inputs.text import tokenise
from ..models.generation import as_input, decoding_of
from ..predicting.plan import Call, bound
from ..predicting.writing import rewrite
from ._comparison import Comparison
from ._score import Score, at_least
from ._task import SET_THE_TASK, Description, Task
from ._writing import TextComparison, generates, planned, text_of

LONGEST_TEXT_TOKENS = 1024
# Of the agreement, in points. Two sound models often say the same in other words.
AGREEMENT_LIMIT = 30
SUMMARIES = ("summary", "highlights", "abstract")


def rewrites(model: Description) -> bool:
    return generates(model) and model.takes_tokens


def wants_summaries(model: Description) -> bool:
    """By the data's column or its lengths, and with no labels by what the model's config lists."""
    if not model.labels or not (rows := model.data.get("rows")):
        return list(settings_by_task(model)) == ["summarization"]
    lengths = sum(len(row["label"]) for row in rows), sum(len(text) for row in rows for text in row["texts"])
    # Chinese takes a third of the characters of English, and a summary seldom more than a quarter.
    return any(name.lower() in SUMMARIES for name in model.data.get("columns", [])[1:]) or lengths[0] * 4 < lengths[1]


def settings_by_task(model: Description) -> dict[str, Json]:
    return model.assets.config.get("task_specific_params") or {}


@dataclass(frozen=True)
class Texts:
    sources: list[str]
    # Empty where the data has none.
    targets: list[str]
    # The model's own for this task. Their `prefix` goes before each text.
    settings: Json


class Rewriting(Task):
    needs_data = True
    optimum_class = "Seq2SeqLM"

    def __init__(self, texts: str) -> None:
        self._name = texts
        self._tokenizer: Any = None
        self._targets: list[str] = []

    @abstractmethod
    def arrange(self, sources: list[str], targets: list[str], model: Description) -> Texts:
        """Raises a PressError where the model cannot give such targets."""

    def agreement(self) -> Score:
        total, phrase = partial(corpus_score, "CHRF"), "same text (chrF {value}) on {inputs}"
        return Score(
            "agreement", "Same text", "baseline", None, "bootstrap", total, phrase=phrase, limit=AGREEMENT_LIMIT
        )

    def comparison(self) -> Comparison:
        return TextComparison(self._name, "a chrF", partial(statistics, "CHRF"), partial(corpus_score, "CHRF"))

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data["kind"] not in ("text", "parallel"):
            return super().encode(data, model, channel)
        if len(data["rows"][0]["texts"]) > 1:
            hint = "Name one column as the text (--text-column), and the other as its label (--label-column)."
            raise PressError("data-not-used", "It has pairs of texts, and the model takes one.", hint)
        texts = self.arrange([row["texts"][0] for row in data["rows"]], [it.text for it in model.labels], model)
        return Examples("file", data["name"], self._examples(texts, model, channel))

    def synthesise(self, model: Description, channel: Channel) -> Examples:
        each = self._examples(self.arrange(sentences(), [], model), model, channel)
        return Examples("synthesised", f"sentences, seed {SEED}", each)

    def _examples(self, texts: Texts, model: Description, channel: Channel) -> list[Example]:
        if not rewrites(model):
            raise PressError("data-not-used", "The model is not a whole encoder with its decoder.", SET_THE_TASK)
        library("sacrebleu", "sacrebleu")
        self._tokenizer, self._targets = model.assets.tokenizer, texts.targets
        prefix = texts.settings.get("prefix") or ""
        if prefix:
            channel.note(
                "prefix-added", f"The model's config has the prefix “{prefix.strip()}”, so each text got it.", ""
            )
        signature = replace(model.signature, constants=as_input(decoding_of(model.assets, texts.settings)))
        rows = [[prefix + text.removeprefix(prefix)] for text in texts.sources]
        longest = min(self._tokenizer.model_max_length, LONGEST_TEXT_TOKENS)
        return [Example([feed], context=prefix) for feed in tokenise(rows, signature, model.assets, longest)]

    def read_labels(self, labels: list[Label], model: Description) -> list[str]:
        return self._targets

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        return {"text": np.array(self._tokenizer.decode(outputs[SEQUENCES][0].tolist(), skip_special_tokens=True))}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def predictor(self, model: Description) -> Call:
        settings, longest = (
            self._arranged(model).settings,
            min(model.assets.tokenizer.model_max_length, LONGEST_TEXT_TOKENS),
        )
        how, prefix = planned(decoding_of(model.assets, settings)), settings.get("prefix") or ""
        return bound(rewrite, tokenizer=pretrained("AutoTokenizer"), max_length=longest, how=how, prefix=prefix)

    def rows(self, model: Description) -> list[tuple[int, Any]]:
        return [(at, [text]) for at, text in enumerate(self._arranged(model).sources)]

    def right_answers(self, model: Description) -> list[Json]:
        return [{"text": text} for text in self._arranged(model).targets]

    def _arranged(self, model: Description) -> Texts:
        sources = [row["texts"][0] for row in model.data.get("rows", [])] or sentences()
        return self.arrange(sources, [it.text for it in model.labels], model)


def sacrebleu_score(key: str, label: str, least: float) -> Score:
    total = partial(corpus_score, key.upper())
    check = at_least(least, label, total)
    return Score(
        key, label, "label", lambda own, right: statistics(key.upper(), text_of(own), right), "bootstrap", total, check
    )


@cache
def _metric(name: str) -> Any:
    return getattr(library("sacrebleu", "sacrebleu"), name)()


def statistics(metric: str, text: str, right: str) -> tuple[float, ...]:
    """These two methods are how sacrebleu's own significance tests resample a corpus."""
    return tuple(_metric(metric)._extract_corpus_statistics([text], [[right]])[0])


def corpus_score(metric: str, rows: Array) -> float:
    return float(_metric(metric)._compute_score_from_stats(rows.sum(axis=0).astype(int).tolist()).score) / 100
