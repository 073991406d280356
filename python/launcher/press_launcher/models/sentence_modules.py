"""How a model of sentence-transformers makes one embedding of a text, as its own files say."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..channel import Json
from ..failure import PressError
from .assets import Assets

Array = NDArray[Any]

# In the order in which that library joins them.
POOLING = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Dense:
    weight: Array
    bias: Array | float
    has_tanh: bool


@dataclass
class SentenceModules:
    """The defaults are that library's, for a model that has no such files."""

    pooling: list[str] = field(default_factory=lambda: ["mean"])
    pools_prompt: bool = True
    # After the pooling. None normalises.
    steps: list[Dense | None] = field(default_factory=list)
    longest_tokens: int | None = None
    is_lower_case: bool = False
    # What goes before each kind of text: `query`, `passage`, or any other.
    prompts: dict[str, str] = field(default_factory=dict)
    similarity: str = "cosine"

    def embed(self, tokens: Array) -> Array:
        """From the vectors of a text's own tokens, without its padding."""
        tokens, places = tokens.astype(np.float64), np.arange(1, len(tokens) + 1)[:, None]
        pooled = {
            "cls": lambda: tokens[0],
            "max": lambda: tokens.max(axis=0),
            "mean": lambda: tokens.mean(axis=0),
            "mean_sqrt_len_tokens": lambda: tokens.sum(axis=0) / np.sqrt(len(tokens)),
            "weightedmean": lambda: (tokens * places).sum(axis=0) / places.sum(),
            "lasttoken": lambda: tokens[-1],
        }
        vector: Array = np.concatenate([pooled[mode]() for mode in self.pooling])
        for step in self.steps:
            if step is None:
                vector = normalised(vector)
            else:
                vector = np.einsum("oi,i->o", step.weight, vector) + step.bias
                vector = np.tanh(vector) if step.has_tanh else vector
        return vector

    def similarities(self, one: Array, others: Array) -> Array:
        """Not by BLAS, which leaves threads spinning that would disturb the timing."""
        if self.similarity in ("euclidean", "manhattan"):
            return np.asarray(-np.linalg.norm(others - one, 2 if self.similarity == "euclidean" else 1, axis=1))
        products = np.einsum("nd,d->n", others, one)
        if self.similarity == "dot":
            return np.asarray(products)
        lengths = np.sqrt(np.einsum("nd,nd->n", others, others) * np.einsum("d,d->", one, one))
        return np.asarray(products / np.maximum(lengths, 1e-12))


def normalised(vector: Array) -> Array:
    return np.asarray(vector / max(float(np.sqrt(np.sum(vector * vector))), 1e-12))


def read_modules(assets: Assets) -> SentenceModules:
    found = SentenceModules()
    if not (modules := assets.own_json("modules.json")):
        return found
    for module in modules:
        kind, folder = module["type"].rpartition(".")[2], module["path"]
        if kind == "Pooling":
            settings = _settings(assets, folder)
            modes = settings.get("pooling_mode") or [
                mode for mode, flag in POOLING.items() if settings.get(f"pooling_mode_{flag}")
            ]
            found.pooling = [modes] if isinstance(modes, str) else modes
            found.pools_prompt = settings.get("include_prompt", True)
        elif kind == "Dense":
            found.steps.append(_dense(assets, folder))
        elif kind == "Normalize":
            found.steps.append(None)
        elif kind not in ("Transformer", "Dropout"):
            raise _unknown(f"the module {kind}")
    if not found.pooling or not set(found.pooling) <= POOLING.keys():
        raise _unknown(f"the pooling {found.pooling}")

    text = assets.own_json("sentence_bert_config.json") or {}
    found.longest_tokens, found.is_lower_case = text.get("max_seq_length"), bool(text.get("do_lower_case"))
    whole = assets.own_json("config_sentence_transformers.json") or {}
    prompts, found.similarity = whole.get("prompts") or {}, whole.get("similarity_fn_name") or "cosine"
    usual = prompts.get(whole.get("default_prompt_name"), "")
    passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), usual)
    found.prompts = {"query": prompts.get("query") or usual, "passage": passage, "text": usual}
    return found


def _settings(assets: Assets, folder: str) -> Json:
    settings: Json | None = assets.own_json(f"{folder}/config.json")
    if settings is None:
        raise _unknown(f"the file {folder}/config.json, which is missing")
    return settings


def _dense(assets: Assets, folder: str) -> Dense:
    from safetensors.numpy import load_file

    activation = _settings(assets, folder).get("activation_function", "Tanh").rpartition(".")[2]
    if not (file := assets.own_file(f"{folder}/model.safetensors")) or activation not in ("Tanh", "Identity"):
        raise _unknown(f"the layer in {folder}")
    weights = load_file(file)
    return Dense(weights["linear.weight"], weights.get("linear.bias", 0.0), activation == "Tanh")


def _unknown(what: str) -> PressError:
    message = f"The model makes its embeddings with {what}, so they cannot be worked out here."
    return PressError("data-not-used", message, "Judge its outputs as they are (--task tensors).")
