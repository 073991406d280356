"""Loads a model into its runtime."""

from __future__ import annotations

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from .calling import Feed, Run
from .decoding import PAST, Decoding, Write, cached_step, empty_cache, generate, optimum_name

NUMPY_NAMES = {"float": "float32", "double": "float64", "string": "object"}


def open_session(file: Path, providers: list[Any], options: dict[str, int], entries: Any = ()) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    for name, value in options.items():
        setattr(settings, name, type(getattr(settings, name))(value))
    for name, value in dict(entries).items():
        settings.add_session_config_entry(name, value)
    return onnxruntime.InferenceSession(file, settings, providers)


def on_its_provider(session: Any, provider: str) -> Any:
    """ONNX Runtime falls back to the CPU with no more than a warning."""
    if session.get_providers()[0] != provider:
        raise SystemExit(f"{provider} did not load. To run on the CPU, change the providers in load().")
    return session


def with_original_names(session: Any, originals: list[str]) -> Any:
    """A 4-bit pass has renamed outputs of this model, as in logits_Q4."""
    outputs = [SimpleNamespace(name=name) for name in originals]
    return SimpleNamespace(
        get_inputs=session.get_inputs, get_outputs=lambda: outputs, run=lambda _, feed: session.run(None, feed)
    )


def with_optimum_names(session: Any) -> Any:
    """For an encoder or a decoder that ModelBuilder made."""
    own = {optimum_name(it.name): it.name for it in session.get_inputs()}
    inputs = [SimpleNamespace(name=optimum_name(it.name), type=it.type, shape=it.shape) for it in session.get_inputs()]
    outputs = [SimpleNamespace(name=optimum_name(it.name)) for it in session.get_outputs()]
    return SimpleNamespace(
        get_inputs=lambda: inputs,
        get_outputs=lambda: outputs,
        run=lambda _, feed: session.run(None, {own[name]: array for name, array in feed.items()}),
    )


def with_cuda_libraries(providers: list[Any]) -> list[Any]:
    import onnxruntime

    onnxruntime.preload_dlls()
    return providers


def onnx_model(session: Any) -> Run:
    types = {item.name: item.type.removeprefix("tensor(").rstrip(")") for item in session.get_inputs()}
    names = [item.name for item in session.get_outputs()]

    def run(feed: Feed) -> Feed:
        inputs = {name: np.asarray(feed[name], NUMPY_NAMES.get(kind, kind)) for name, kind in types.items()}
        return dict(zip(names, session.run(names, inputs), strict=True))

    return run


def openvino_model(file: Path, device: str, settings: dict[str, Any]) -> Run:
    import openvino

    model = openvino.Core().compile_model(file, device, settings)
    request = model.create_infer_request()

    def run(feed: Feed) -> Feed:
        # A conversion may rename the inputs, which are then given in their order.
        named = [feed[name] for port in model.inputs for name in port.names if name in feed]
        outputs = request.infer(named or list(feed.values()))
        return {min(port.names, default=f"#{at}"): array for at, (port, array) in enumerate(outputs.items())}

    return run


def decoder_model(first: Any, later: Any = None) -> Write:
    """`later` is the session that takes the cache, unless the first does. The feed is what an encoder gave."""
    cache = empty_cache({item.name: item.shape for item in first.get_inputs()})
    has_cache = any(item.name.startswith(PAST) for item in (later or first).get_inputs())
    runs = onnx_model(first), onnx_model(later or first) if has_cache else None
    return lambda feed, how: [token for token, _ in generate(cached_step(*runs, cache | feed), how)]


def encoder_decoder_model(encoder: Run, decoder: Write) -> Write:
    def write(feed: Feed, how: Decoding) -> list[int]:
        outputs = encoder(feed)
        mask = {"encoder_attention_mask": feed["attention_mask"]} if "attention_mask" in feed else {}
        return decoder(mask | outputs | {"encoder_hidden_states": next(iter(outputs.values()))}, how)

    return write


def genai_model(folder: Path, threads: int) -> Write:
    import onnxruntime_genai

    config = onnxruntime_genai.Config(str(folder))
    config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": threads}}}}))
    model = onnxruntime_genai.Model(config)

    def write(_feed: Feed, how: Decoding) -> list[int]:
        parameters = onnxruntime_genai.GeneratorParams(model)
        parameters.set_search_options(max_length=how.longest, do_sample=False)
        generator = onnxruntime_genai.Generator(model, parameters)
        generator.append_tokens(how.prompt)
        while not generator.is_done():
            generator.generate_next_token()
        return list(generator.get_sequence(0).tolist()[len(how.prompt) :])

    return write
