"""Times language models as they generate text, through onnxruntime-genai."""

from __future__ import annotations

import json
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..channel import Channel
from ..messages import Generate, Generation, Model, Placement
from .providers import CPU

PROMPT = "Write a short story about a lighthouse keeper who finds a message in a bottle after a storm."
NEW_TOKENS = 48
RUNS = 6
# For the threads of the model before to stop spinning.
PAUSE_SECONDS = 0.1


def generate(request: Generate, channel: Channel) -> list[list[Generation]]:
    """For each model. They take turns, as in any other timing."""
    with channel.stage("measurement", "generate", alone=True):
        import onnxruntime_genai as genai

        loaded = [_load(genai, model, request["on"]) for model in request["models"]]
        runs: list[list[Generation]] = [[] for _ in loaded]
        for number in range(RUNS + 1):
            channel.progress(number, RUNS + 1, f"{NEW_TOKENS} tokens, run {number + 1} of {RUNS + 1}")
            for at in range(len(loaded))[:: 1 if number % 2 else -1]:
                runs[at].append(_run(genai, *loaded[at]))
    # The first run is the warm-up.
    return [own[1:] for own in runs]


def _load(genai: Any, described: Model, on: Placement) -> tuple[Any, Any]:
    settings = genai.Config(str(Path(described["path"]).parent))
    options = {"intra_op_num_threads": on["threads"]}
    settings.overlay(json.dumps({"model": {"decoder": {"session_options": options}}}))
    model = genai.Model(settings)
    if on["target"]["provider"] != CPU and model.device_type == "CPU":
        raise RuntimeError("onnxruntime-genai placed the model on the CPU")
    return model, genai.Tokenizer(model).encode(PROMPT)


def _run(genai: Any, model: Any, prompt: Any) -> Generation:
    parameters = genai.GeneratorParams(model)
    length = len(prompt) + NEW_TOKENS
    parameters.set_search_options(min_length=length, max_length=length, do_sample=False)
    generator = genai.Generator(model, parameters)
    time.sleep(PAUSE_SECONDS)
    moments = [time.perf_counter_ns()]
    generator.append_tokens(prompt)
    while not generator.is_done():
        generator.generate_next_token()
        # Reading the token waits for the device.
        generator.get_next_tokens()
        moments.append(time.perf_counter_ns())
    first, *rest = (after - before for before, after in pairwise(moments))
    return {"first_token_ns": first, "token_ns": rest}
