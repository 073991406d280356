"""Writes down what is said in a clip: token by token, as Whisper does, or with a letter for each moment (CTC)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..backends.greedy import SEQUENCES
from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import Array
from ..failure import PressError, library
from ..inputs.encoders import encoder, pretrained
from ..inputs.examples import Example, Examples
from ..inputs.labels import Label
from ..models.generation import decoding_of
from ..predicting.plan import Call, bound
from ..predicting.writing import transcribe, transcribe_letters
from ._comparison import Comparison
from ._score import Score
from ._task import Description, Fit, Task
from ._tensors import Tensors
from ._writing import TextComparison, generates, planned, text_of

MOST_ERRORS = 0.9
# Of the letters in the transcripts, for them to be taken for English.
LEAST_ASCII = 0.995


def fit(model: Description) -> Fit:
    return Fit.DATA if model.data_kind == "clips" and (generates(model) or _has_letters(model)) else Fit.NO


def _has_letters(model: Description) -> bool:
    return any(output.name == "logits" and len(output.shape) in (0, 3) for output in model.outputs)


def create(model: Description) -> Task:
    return SpeechRecognition(generates(model))


class SpeechRecognition(Task):
    needs_data = True

    def __init__(self, writes: bool) -> None:
        self.optimum_class = "SpeechSeq2Seq" if writes else "CTC"
        self._tokenizer: Any = None
        self._normalise: Callable[[str], str] = str

    def scores(self) -> list[Score]:
        def error_rate(key: str, unit: str) -> Score:
            name = key.upper()
            return Score(
                key,
                name,
                "label",
                lambda own, right: _errors(unit, text_of(own), right),
                "bootstrap",
                _rate,
                partial(_check_baseline, name),
                higher_is_better=False,
                format="percent",
            )

        phrase = "{value} of words the same on {inputs}"
        same = Score("agreement", "Same words", "baseline", None, "bootstrap", _same, format="percent", phrase=phrase)
        return [error_rate("wer", "words"), error_rate("cer", "characters"), same]

    def comparison(self) -> Comparison:
        return TextComparison("transcripts", "a share of words", partial(_errors, "words"), _same)

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        examples = super().encode(data, model, channel)
        if data["kind"] != "clips":
            return examples
        from transformers.models.whisper.english_normalizer import BasicTextNormalizer, EnglishTextNormalizer

        library("jiwer", "jiwer")
        letters = [letter.isascii() for label in model.labels[:1000] for letter in label.text if letter.isalpha()]
        is_english = bool(letters) and np.mean(letters) >= LEAST_ASCII
        spellings = model.assets.own_json("normalizer.json") or {}
        self._normalise = EnglishTextNormalizer(spellings) if is_english else BasicTextNormalizer()
        self._tokenizer = model.assets.tokenizer
        return examples

    def read_labels(self, labels: list[Label], model: Description) -> list[str]:
        return [self._plain(label.text) for label in labels]

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        outputs = sample(1)[0]
        return self if SEQUENCES in outputs or ("logits" in outputs and outputs["logits"].ndim == 3) else Tensors()

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        return {"text": np.array(self._plain(" ".join(map(self._transcript, calls))))}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def predictor(self, model: Description) -> Call:
        own = {
            "encode": encoder("clip", model.signature, model.assets, model.data),
            "tokenizer": pretrained("AutoTokenizer"),
        }
        if generates(model):
            return bound(transcribe, **own, how=planned(decoding_of(model.assets)))
        return bound(transcribe_letters, **own)

    def right_answers(self, model: Description) -> list[Json]:
        return [{"text": label.text} for label in model.labels]

    def _transcript(self, outputs: Feed) -> str:
        if SEQUENCES in outputs:
            return str(self._tokenizer.decode(outputs[SEQUENCES][0].tolist(), skip_special_tokens=True))
        if "logits" not in outputs:
            raise PressError("not-measured", "The model gives no tokens, and no scores for letters.", "")
        # The tokenizer needs the blanks, to tell a double letter from a long one.
        return str(self._tokenizer.decode(outputs["logits"][0].argmax(axis=-1).tolist()))

    def _plain(self, text: str) -> str:
        return " ".join(self._normalise(text).split())


def _errors(unit: str, text: str, right: str) -> tuple[float, float]:
    """With how many words or characters there should be."""
    found = getattr(library("jiwer", "jiwer"), f"process_{unit}")(right, text)
    return found.substitutions + found.deletions + found.insertions, found.substitutions + found.deletions + found.hits


def _rate(rows: Array) -> float:
    errors, count = rows.sum(axis=0)
    return float(errors / count) if count else np.nan


def _same(rows: Array) -> float:
    return float(np.maximum(1 - _rate(rows), 0))


def _check_baseline(name: str, rows: Array) -> None:
    if not (rate := _rate(rows)) < MOST_ERRORS:
        message = f"The baseline hardly matches these transcripts ({name} {rate:.2f}), so they cannot judge a model."
        raise PressError(
            "labels-not-used", message, "Check that they belong to the clips, and that it knows the language."
        )
