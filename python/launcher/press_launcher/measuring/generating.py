"""Times each token of the models that generate. Those of onnxruntime-genai are timed by its own loop instead."""

from __future__ import annotations

import time
from itertools import pairwise
from pathlib import Path

from ..backends import tensorrt
from ..backends.session import Feed, Generates, Session
from ..channel import Channel
from ..failure import brief
from ..messages import Generation
from .loaded_models import LoadedModels
from .timing import PAUSE_SECONDS

RUNS = 6


def are_language_models(models: LoadedModels) -> bool:
    """One call of an encoder with its decoder is a whole generation already."""
    return all(
        it["format"] != "onnx_encoder_decoder" and isinstance(models.session(at), Generates)
        for at, it in enumerate(models.models)
    )


def time_tokens(models: LoadedModels, channel: Channel) -> list[list[Generation]]:
    """For each model. They take turns, if they fit in memory together. Each one's first run is its warm-up."""
    runs: list[list[Generation]] = [[] for _ in range(len(models))]
    places = [at for at in sorted(models.generating) if not _is_for_genai(models.models[at]["path"])]
    turns = [(at, run) for run in range(RUNS + 1) for at in places[:: 1 if run % 2 else -1]]
    failed: set[int] = set()
    for done, (at, run) in enumerate(turns if models.together else sorted(turns)):
        channel.progress(done, len(turns), f"tokens, run {done + 1} of {len(turns)}")
        feeds = models.inputs[at].timed
        try:
            runs[at] += [] if at in failed else _run(models.session(at), feeds[run * len(feeds) // (RUNS + 1)])
        except Exception as error:
            channel.note("not-measured", f"Generation was not measured for {models.models[at]['name']}. {brief(error)}")
            failed.add(at)
    return [[] if at in failed else own[1:] for at, own in enumerate(runs)]


def _run(session: Session, feed: Feed) -> list[Generation]:
    tokens = session.bind_generation(feed) if isinstance(session, Generates) else list
    time.sleep(PAUSE_SECONDS)
    moments = tensorrt.free_of_builds(lambda: [time.perf_counter_ns(), *(time.perf_counter_ns() for _ in tokens())])
    spans = [after - before for before, after in pairwise(moments)]
    return [{"first_token_ns": spans[0], "token_ns": spans[1:]}] if spans else []


def _is_for_genai(path: str) -> bool:
    return (Path(path).parent / "genai_config.json").exists()
