"""How a model of sentence-transformers makes one embedding of a text, as its own files say."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..channel import Json
from ..failure import PressError
from ..predicting.calling import Array
from ..predicting.embeddings import dense_layer, normalised, pooled, similarities
from .assets import Assets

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
    # As the model's own files name it, and where that is.
    name: str
    file: Path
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
        vector = pooled(tokens, self.pooling)
        for step in self.steps:
            vector = normalised(vector) if step is None else _layer(step)(vector)
        return vector

    def similarities(self, one: Array, others: Array) -> Array:
        """Not by BLAS, which leaves threads spinning that would disturb the timing."""
        return similarities(one, others, self.similarity)


@cache
def _layer(dense: Dense) -> Callable[[Array], Array]:
    return dense_layer(dense.file, dense.has_tanh)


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
    activation = _settings(assets, folder).get("activation_function", "Tanh").rpartition(".")[2]
    name = f"{folder}/model.safetensors"
    if not (file := assets.own_file(name)) or activation not in ("Tanh", "Identity"):
        raise _unknown(f"the layer in {folder}")
    return Dense(name, file.absolute(), activation == "Tanh")


def _unknown(what: str) -> PressError:
    message = f"The model makes its embeddings with {what}, so they cannot be worked out here."
    return PressError("data-not-used", message, "Judge its outputs as they are (--task tensors).")
