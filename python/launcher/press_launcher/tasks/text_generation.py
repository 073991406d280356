"""A language model, which predicts the next token of a text."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Channel, Json
from ..comparing.evidence import Array
from ..failure import PressError
from ..inputs.encoders import pretrained
from ..inputs.examples import Examples, one_call_each
from ..inputs.labels import Label
from ..inputs.signature import Signature
from ..inputs.text import token_shape
from ..models.assets import Assets
from ..models.generation import decoding_of
from ..predicting.decoding import Decoding
from ..predicting.plan import Call, bound
from ..predicting.writing import continue_text
from ._classifier import top_classes
from ._comparison import Comparison
from ._score import Score, sizes_differ
from ._task import Description, Fit, Task
from ._writing import planned

# Papers on quantisation stop at the first. A short text gets shorter windows, so that there are enough for an interval.
LONGEST_WINDOW, SHORTEST_WINDOW, FEWEST_WINDOWS = 2048, 128, 8
# Of one window, for its whole vocabulary. Several such arrays are held at once.
MOST_LOGITS = 1 << 27
MOST_TOKENS, MOST_TOKENS_A_ROUND = 1 << 19, 1 << 14
# Of the windows on which a search only chooses. Its check has the whole ones.
CHOOSING_WINDOW = 512
# Of the logits that are worked on at once, which then stay in the processor's cache.
LOGITS_AT_ONCE = 1 << 19
# The loss of a token that a model gives no chance, or no number: a perplexity of 5e21, which JSON can still carry.
WORST_LOSS = 50.0
# Of the text that a predictor writes, and of the prompts that are made from the data.
NEW_TOKENS, PROMPT_WORDS, MOST_PROMPTS = 64, 24, 16


def fit(model: Description) -> Fit:
    assets, logits = model.assets, _logits({output.name: output for output in model.outputs})
    if not model.takes_tokens or (logits and len(logits.shape) not in (0, 3)):
        return Fit.NO
    if assets.recipe_task.startswith("text-generation"):
        return Fit.RECIPE
    is_causal = not assets.recipe_task and assets.has_architecture("CausalLM", "GPT2LMHeadModel")
    return Fit.CONFIG if is_causal or assets.file.with_name("genai_config.json").exists() else Fit.NO


def create(_model: Description) -> Task:
    return TextGeneration()


def _logits(outputs: dict[str, Any]) -> Any:
    return outputs.get("logits", next(iter(outputs.values()), None))


def _loss(prediction: Feed, _nothing: None) -> float:
    if "loss" not in prediction:
        raise PressError("not-measured", "The model gives no logits for the tokens before the last.", "")
    return float(prediction["loss"])


def _same_tokens(prediction: Feed, baseline: Feed) -> float:
    if prediction["tokens"].shape != baseline["tokens"].shape:
        raise sizes_differ()
    return float(np.mean(baseline["tokens"] == prediction["tokens"]))


def _divergence(prediction: Feed, baseline: Feed) -> float:
    """Of the model's next-token distribution from the baseline's, in nats, on average over the places in a text."""
    own, other = prediction["logarithms"], baseline["logarithms"]
    # One runtime pads the vocabulary, and another does not.
    shared = min(own.shape[-1], other.shape[-1])
    if own.shape[:-1] != other.shape[:-1]:
        raise sizes_differ()
    pieces = zip(_pieces(own[:, :shared]), _pieces(other[:, :shared]), strict=True)
    return max(sum(float(np.sum(np.exp(base) * (base - it), dtype=np.float64)) for it, base in pieces) / len(own), 0)


def _pieces(rows: Array) -> list[Array]:
    """Views of a few rows each."""
    return np.array_split(rows, rows.size // LOGITS_AT_ONCE + 1)


class TextGeneration(Task):
    fewest_inputs = FEWEST_WINDOWS
    optimum_class, fields = "CausalLM", ("Prompt",)

    def scores(self) -> list[Score]:
        return [
            Score(
                "perplexity",
                "Perplexity",
                "data",
                _loss,
                "geometric_mean",
                higher_is_better=False,
                unit="percent",
                format="number",
                phrase="perplexity {value}",
                limit=5,
            ),
            # The tokens of one text are not independent, so it is the texts that are counted.
            Score(
                "agreement",
                "Same next token",
                "baseline",
                _same_tokens,
                "mean",
                format="percent",
                heading="Same token",
                phrase="same next token at {value} of places in the {inputs}",
            ),
            Score(
                "kl_divergence",
                "KL divergence",
                "baseline",
                _divergence,
                "mean",
                higher_is_better=False,
                heading="KL",
                limit=10,
            ),
        ]

    def comparison(self) -> Comparison:
        return Comparison()

    def compared(self, outputs: Feed, decoded: Feed) -> Feed:
        return {}

    def encode(self, data: Json, model: Description, channel: Channel) -> Examples:
        if data.get("kind", "text") != "text":
            return super().encode(data, model, channel)
        text = data.get("running_text") or "\n".join(text for row in data["rows"] for text in row["texts"])
        feeds = _windows(text, model.signature, model.assets, channel)
        size = feeds[0]["input_ids"].shape[1]
        most = max(MOST_TOKENS_A_ROUND // size, FEWEST_WINDOWS)
        return Examples("file", data["name"], one_call_each(feeds), method=f"windows of {size}", most_in_a_part=most)

    def shorten(self, examples: Examples, model: Description) -> None:
        if examples.most_in_a_part and token_shape(model.signature)[1] is None:
            random, windows = np.random.default_rng(0), [it["input_ids"][:, :CHOOSING_WINDOW] for it in examples.feeds]
            examples.each = one_call_each(model.signature.complete({"input_ids": it}, random) for it in windows)
            examples.method = f"windows of {windows[0].shape[1]}"

    def read_labels(self, labels: list[Label], model: Description) -> None:
        """The text is its own label."""

    def align(self, own: Examples, reference: Examples) -> None:
        if not np.array_equal(own.feeds[0].get("input_ids", []), reference.feeds[0].get("input_ids", [])):
            reason = "a language model is compared only with one that has its tokenizer"
            raise PressError("not-compared", f"The models cannot be compared: {reason}.", "")

    def predictor(self, model: Description) -> Call:
        if model.input_kind != "text":
            return super().predictor(model)
        lengths = [model.assets.config.get(key) for key in ("n_positions", "max_position_embeddings")]
        how = Decoding([], next(filter(None, lengths), LONGEST_WINDOW), ends=decoding_of(model.assets).ends)
        return bound(continue_text, tokenizer=pretrained("AutoTokenizer"), how=planned(how), new_tokens=NEW_TOKENS)

    def rows(self, model: Description) -> list[tuple[int, Any]]:
        """The starts of a few rows, since each takes a whole generation."""
        starts = [(at, " ".join(texts).split()[:PROMPT_WORDS]) for at, texts in super().rows(model)]
        chosen = [it for it in starts if len(it[1]) == PROMPT_WORDS] or [it for it in starts if it[1]]
        return [(at, [" ".join(words)]) for at, words in chosen[:: -(-len(chosen) // MOST_PROMPTS) or 1]]

    def decode(self, outputs: Feed, feed: Feed) -> Feed:
        tokens, logits = feed.get("input_ids"), _logits(outputs)
        if tokens is None or logits is None or logits.ndim != 3:
            raise PressError("not-measured", "The model takes no tokens, or gives no logits for the next one.", "")
        if logits.shape[:-1] != tokens.shape:
            return {"tokens": top_classes(logits), "logarithms": log_softmax(logits.reshape(-1, logits.shape[-1]))}
        real = feed.get("attention_mask", np.ones_like(tokens))[:, -tokens.shape[1] :] != 0
        logits = logits.reshape(real.size, -1) if real.all() else logits[real]
        found = {"tokens": top_classes(logits), "logarithms": log_softmax(logits)}
        # The places whose next token is known, counted among the real ones.
        has_next = real[:, :-1] & real[:, 1:]
        places = (np.cumsum(real).reshape(real.shape) - 1)[:, :-1][has_next]
        loss = -found["logarithms"][places, tokens[:, 1:][has_next]]
        return found | ({"loss": np.asarray(loss.mean(dtype=np.float64))} if loss.size else {})


def log_softmax(logits: Array) -> Array:
    """The logarithm of the chance that each row of scores gives each token."""
    with np.errstate(all="ignore"):
        shifted = logits.astype(np.float32)
        for piece in _pieces(shifted) if shifted.ndim > 1 else [shifted]:
            piece -= piece.max(axis=-1, keepdims=True, initial=-np.inf)
            piece -= np.log(np.exp(piece).sum(axis=-1, keepdims=True, dtype=np.float64)).astype(np.float32)
            np.fmax(piece, -WORST_LOSS, out=piece)
    return shifted


def _windows(text: str, signature: Signature, assets: Assets, channel: Channel) -> list[Feed]:
    """Equal pieces, so that each weighs the same in the perplexity."""
    batch, length = token_shape(signature)
    ids = assets.tokenizer(text, verbose=False)["input_ids"]
    size = length or min(_longest_window(assets), max(len(ids) // FEWEST_WINDOWS, SHORTEST_WINDOW), len(ids))
    if not 2 <= size <= len(ids):
        raise PressError("data-not-used", f"It has {len(ids)} tokens, which is too few for this model.", "")
    if len(ids) > MOST_TOKENS:
        channel.note("data-sampled", f"Only the first {MOST_TOKENS:,} of its {len(ids):,} tokens were used.")
    random, starts = np.random.default_rng(0), range(0, min(len(ids), MOST_TOKENS) - size + 1, size)
    return [signature.complete({"input_ids": np.array([ids[at : at + size]] * batch)}, random) for at in starts]


def _longest_window(assets: Assets) -> int:
    lengths = [assets.config.get(key) for key in ("n_positions", "max_position_embeddings")]
    fitting = 1 << (MOST_LOGITS // len(assets.tokenizer)).bit_length() - 1
    return int(min(*filter(None, lengths), assets.tokenizer.model_max_length, fitting, LONGEST_WINDOW))
