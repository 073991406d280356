"""How an encoder with a decoder writes its answer, as its own generation settings say."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from ..channel import Json
from ..predicting.calling import Feed
from ..predicting.decoding import CHOSEN, Decoding
from .assets import Assets

# The input that carries the settings to a backend.
DECODING = "decoding"
# Transformers gives a model that states no limit one of 20 tokens, which cuts sentences short.
UNSTATED_LENGTH, USUAL_LENGTH = 20, 256


def as_input(how: Decoding) -> Feed:
    return {DECODING: np.array(json.dumps(asdict(how)))}


def decoding_in(feed: Feed) -> Decoding:
    return Decoding(**json.loads(str(feed[DECODING])))


def decoding_of(assets: Assets, for_the_task: Json | None = None) -> Decoding:
    """`for_the_task` is one of the config's `task_specific_params`."""
    layers = (assets.config, assets.own_json("generation_config.json") or {}, for_the_task or {})
    own = {key: value for layer in layers for key, value in layer.items() if value is not None}
    prompt, choices = _prompt(own)
    stated = own["max_length"] if own.get("max_length", 0) > UNSTATED_LENGTH else USUAL_LENGTH
    positions = own.get("max_target_positions") or own.get("max_position_embeddings") or 1 << 30
    return Decoding(
        prompt,
        longest=min(len(prompt) + own["max_new_tokens"] if "max_new_tokens" in own else stated, positions),
        shortest=own.get("min_length", 0),
        choices=choices,
        ends=np.ravel(own.get("eos_token_id", [])).tolist(),
        forced_end=own.get("forced_eos_token_id"),
        never=[*own.get("suppress_tokens", []), *(word[0] for word in own.get("bad_words_ids", []) if len(word) == 1)],
        never_first=own.get("begin_suppress_tokens", []),
        no_repeat_ngram=own.get("no_repeat_ngram_size", 0),
        repetition_penalty=own.get("repetition_penalty", 1.0),
    )


def _prompt(own: Json) -> tuple[list[int], list[int]]:
    prompt: list[Any] = [own.get("decoder_start_token_id", own.get("bos_token_id", 0))]
    if "no_timestamps_token_id" not in own:
        forced = [token for _, token in own.get("forced_decoder_ids", [])] or [own.get("forced_bos_token_id")]
        return prompt + [token for token in forced if token is not None], []
    languages = own.get("lang_to_id", {}) if own.get("is_multilingual") else {}
    if languages:
        from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

        stated = own.get("language", "").strip("<|>").lower()
        language = languages.get(f"<|{TO_LANGUAGE_CODE.get(stated, stated)}|>", CHOSEN)
        prompt += [language, own["task_to_id"][own.get("task", "transcribe")]]
    return [*prompt, own["no_timestamps_token_id"]], sorted(languages.values())
