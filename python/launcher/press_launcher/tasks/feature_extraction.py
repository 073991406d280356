"""An embedding of a text or a picture."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import Array, Evidence, hardly_varies
from ..comparing.outputs import Outputs, held_to_limits, paired_names
from ..failure import PressError
from ..inputs.encoders import text_encoder
from ..inputs.examples import Example, Examples
from ..inputs.labels import Label, plain_numbers
from ..inputs.text import tokenise
from ..models.sentence_modules import SentenceModules, read_modules
from ..predicting.embeddings import dense_layer, embed_texts, embedding, normalised
from ..predicting.plan import Call, File, bound, call
from ._comparison import Comparison, Prediction
from ._ranking import FEWEST_QUERIES, Grades, ir_measures, ndcg, ndcg_score, read_grades
from ._score import Score, at_least, sizes_differ
from ._task import Description, Fit, Task
from ._tensors import EMBEDDINGS, Tensors

TOKEN_VECTORS = ("last_hidden_state", "token_embeddings")
LEAST_SPEARMAN = 0.1


def fit(model: Description) -> Fit:
    if model.assets.recipe_task.startswith("feature-extraction"):
        return Fit.RECIPE
    names = {output.name for output in model.outputs}
    embeds = names & set(EMBEDDINGS) or (model.takes_tokens and names & set(TOKEN_VECTORS))
    return Fit.GRAPH if embeds and "logits" not in names else Fit.NO


def create(model: Description) -> Task:
    return FeatureExtraction(model)


class FeatureExtraction(Task):
    optimum_class, fields = "FeatureExtraction", ("Text", "A text to compare it with")

    def __init__(self, model: Description) -> None:
        self._modules = read_modules(model.assets) if model.takes_tokens else SentenceModules()
        self._has_pairs = self._retrieves = False

    def scores(self) -> list[Score]:
        phrase = "cosine similarity {value} on {inputs}"
        scores = [Score("agreement", "Cosine similarity", "baseline", _cosine, "mean", heading="Cosine", phrase=phrase)]
        if self._retrieves:
            return [ndcg_score(Retrieval(self._modules).ndcg), *scores]
        check = at_least(LEAST_SPEARMAN, "Spearman", _spearman)
        spearman = Score(
            "spearman",
            "Spearman",
            "label",
            self._similarity_and_label,
            "bootstrap",
            _spearman,
            check,
            is_continuous=True,
        )
        return [spearman, *scores] if self._has_pairs else scores

    def _similarity_and_label(self, prediction: Feed, label: float) -> tuple[float, float]:
        first, second = _vectors(prediction)
        return float(self._modules.similarities(first, second[None])[0]), label

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        """Each text of a pair is embedded by itself. A retrieval set's passages come before its queries."""
        if data["kind"] not in ("text", "retrieval"):
            return super().encode(data, model, channel)
        self._retrieves, self._has_pairs = data["kind"] == "retrieval", len(data["rows"][0]["texts"]) == 2
        if not self._retrieves:
            return Examples("file", data["name"], [self._example(row["texts"], "text", model) for row in data["rows"]])
        ir_measures()
        self.fewest_inputs = FEWEST_QUERIES
        passages = [self._example([text], "passage", model) for text in data["passages"]]
        queries = [self._example(row["texts"], "query", model) for row in data["rows"]]
        return Examples("file", data["name"], passages + queries, [*[None] * len(passages), *range(len(queries))])

    def _example(self, texts: list[str], role: str, model: Description) -> Example:
        """Its context is the number of tokens at its start that are left out of the pooling."""
        modules, prompt = self._modules, self._modules.prompts.get(role, "")
        rows = [[(prompt + text).lower() if modules.is_lower_case else prompt + text] for text in texts]
        feeds = tokenise(rows, model.signature, model.assets, modules.longest_tokens)
        return Example(feeds, self._skipped(prompt, model), is_shared=role == "passage")

    def read_labels(self, labels: list[Label], model: Description) -> list[Any]:
        if self._retrieves:
            return [read_grades(label) for label in labels]
        if not self._has_pairs:
            reason = "A label can judge embeddings only as the similarity of two texts, and each row has one input."
            hint = "Name both columns of text (“Paired with”, or --text-column twice), or give it a retrieval set."
            raise PressError("labels-not-used", reason, hint)
        return plain_numbers(labels)

    def labels_note(self, reason: str = "") -> str:
        return f"The labels were not used. {reason}"

    def comparison(self) -> Comparison:
        return EmbeddingComparison()

    def examine(self, sample: Callable[[int], list[Feed]]) -> Task:
        """The cosine of one number is its sign."""
        outputs = sample(1)[0]
        are_vectors = outputs and all(it.dtype.kind == "f" and it.size > 1 for it in outputs.values())
        return self if are_vectors or outputs.keys() & {*EMBEDDINGS, *TOKEN_VECTORS} else Tensors()

    def predict(self, calls: list[Feed], example: Example) -> Feed:
        each = [self._embedding(*call, example.context or 0) for call in zip(calls, example.feeds, strict=True)]
        if len(each) == 1:
            return each[0]
        if any(array.shape != each[1][name].shape for name, array in each[0].items()):
            raise PressError("not-measured", "Its outputs are not embeddings: their size depends on the text.", "")
        return {name: np.concatenate([np.atleast_1d(it[name])[:1] for it in each]) for name in each[0]}

    def _embedding(self, outputs: Feed, feed: Feed, skipped: int) -> Feed:
        if whole := {name: outputs[name] for name in EMBEDDINGS if name in outputs}:
            return whole
        tokens = feed.get("input_ids")
        vectors = next((outputs[name] for name in TOKEN_VECTORS if name in outputs), None)
        if tokens is None or vectors is None or vectors.shape[:-1] != tokens.shape:
            return outputs
        masks = feed.get("attention_mask", np.ones_like(tokens)) != 0
        own = [row[mask][skipped:] if mask.sum() > skipped else row for row, mask in zip(vectors, masks, strict=True)]
        return {EMBEDDINGS[0]: np.stack([self._modules.embed(row) for row in own])}

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return decoded

    def predictor(self, model: Description) -> Call:
        if model.input_kind != "text":
            return super().predictor(model)
        modules, output = self._modules, model.output_among(*EMBEDDINGS, *TOKEN_VECTORS)
        is_pooled_here, prompt = output in TOKEN_VECTORS, modules.prompts.get("text", "")
        steps = [
            call(dense_layer, file=File(it.name), has_tanh=it.has_tanh) if it else bound(normalised)
            for it in modules.steps
        ]
        return bound(
            embed_texts,
            encode=text_encoder(model.signature, model.assets, modules.longest_tokens),
            output=output,
            pooling=modules.pooling * is_pooled_here,
            steps=steps * is_pooled_here or (),
            prompt=prompt,
            prompt_tokens=self._skipped(prompt, model),
            is_lower_case=modules.is_lower_case,
            measure=modules.similarity,
        )

    def answerer(self, model: Description) -> Call:
        return bound(embedding, output=model.output_among(*EMBEDDINGS, "pooler_output"))

    def rows(self, model: Description) -> list[tuple[int, Any]]:
        if model.data_kind != "retrieval" or self._modules.prompts.get("text"):
            return super().rows(model)
        return [(at, [self._modules.prompts.get("query", "") + texts[0]]) for at, texts in super().rows(model)]

    def _skipped(self, prompt: str, model: Description) -> int:
        is_left_out = prompt and not self._modules.pools_prompt
        return len(model.assets.tokenizer(prompt)["input_ids"]) - 1 if is_left_out else 0


class Retrieval:
    """Holds one model's embeddings of the passages, and ranks them all for each query that follows."""

    def __init__(self, modules: SentenceModules) -> None:
        self._modules = modules
        self._passages: list[Array] = []

    @cached_property
    def _all(self) -> Array:
        return np.stack(self._passages)

    def ndcg(self, prediction: Feed, grades: Grades | None) -> float | None:
        vector = _vectors(prediction)[0].astype(np.float32)
        if grades is None:
            self._passages.append(vector)
            return None
        return ndcg(np.arange(len(self._all)), self._modules.similarities(vector, self._all), grades)


class EmbeddingComparison(Comparison):
    """What all embeddings have in common can give a constant one a high cosine."""

    def __init__(self) -> None:
        self._outputs = Outputs()
        self._names: set[str] = set()

    def add(self, row: int, own: Prediction, baseline: Prediction, label: Any) -> None:
        self._names |= own.outputs.keys()
        self._outputs.add(row, own.outputs, baseline.outputs)

    def finish(self, by_labels: bool) -> Evidence:
        outputs, evidence = self._outputs.finish(whole=self._names)
        evidence += held_to_limits(outputs.values(), only_gross=True)
        evidence.doubts = [] if by_labels else evidence.doubts
        evidence.doubts += [] if any(it.varies for it in outputs.values()) else [hardly_varies()]
        return evidence


def _vectors(prediction: Feed) -> Array:
    if (found := next(iter(prediction.values()))).ndim != 2:
        raise PressError("labels-not-used", "The model gives no single vector for a text.", "")
    return found


def _spearman(rows: Array) -> float:
    """A model that finds all pairs equally similar ranks nothing."""
    import pandas as pd

    return float(np.nan_to_num(pd.DataFrame(rows).corr("spearman").iat[0, 1]))


def _cosine(prediction: Feed, baseline: Feed) -> float:
    """Of the least similar embedding."""
    pairs = [(prediction[own], baseline[other]) for own, other in paired_names(prediction, baseline).items()]
    if not (found := [similarity(other, own) for own, other in pairs if own.size == other.size]):
        raise sizes_differ()
    return min(found)


def similarity(baseline: Array, candidate: Array) -> float:
    a, b = baseline.ravel().astype(np.float64), candidate.ravel().astype(np.float64)
    finite = np.isfinite(a)
    if not finite.any() or not np.array_equal(finite, np.isfinite(b)):
        return 0.0
    a, b = a[finite], b[finite]
    # Not np.dot: BLAS leaves threads spinning, which would disturb the timing that follows.
    lengths = float(np.sqrt(np.sum(a * a)) * np.sqrt(np.sum(b * b)))
    if lengths == 0:
        return float(np.array_equal(a, b))
    return float(np.clip(np.sum(a * b) / lengths, -1, 1))
