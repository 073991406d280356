"""Runs ONNX files through ONNX Runtime."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ..channel import Json
from ..environment.gpu_libraries import TENSORRT
from ..messages import Model, Placement
from ..models.onnx_graph import Interface, original_name, read_graph
from ..predicting.decoding import Token, generate
from ..predicting.runtimes import NUMPY_NAMES
from . import greedy, pinning, tensorrt
from .onnx_cache import is_language_model, step_through
from .providers import nodes_by_provider, open_session, tuned_options
from .session import SPIN_SECONDS, Feed

NAME, PACKAGE, IMPORTS = "ONNX Runtime", "onnxruntime", ["onnxruntime"]
LIMITS_SPINNING_FROM = (1, 32)


def interface(model: Model) -> Interface:
    return read_graph(Path(model["path"])).interface


def load(model: Model, on: Placement, pinned: bool) -> OnnxSession | LanguageModelSession:
    session = OnnxSession(model, on, pinned)
    return LanguageModelSession(session) if is_language_model(session) else session


class OnnxSession:
    def __init__(
        self,
        model: Model,
        on: Placement,
        pinned: bool = False,
        profile: Path | None = None,
        named: Callable[[str], str] = str,
    ) -> None:
        """`profile` is how the name of a profile's file starts. `named` gives the caller's name for a tensor."""
        settings = model["olive"]["config"]
        folder = Path(model["path"]).parent
        tuned = (settings.get("inference_settings") or {}).get("session_options") or {}
        self.threads: int = (not on.get("threads_chosen") and tuned.get("intra_op_num_threads")) or on["threads"]
        options = _session_options(tuned, self.threads, pinned, on["spins"])
        if profile:
            options.enable_profiling, options.profile_file_prefix = True, str(profile)
        if settings.get("use_ort_extensions"):
            from onnxruntime_extensions import get_library_path

            options.register_custom_ops_library(get_library_path())
        # The session borrows these arrays, so they must live as long as it does.
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
            for name, array in _arrays(folder, settings.get("external_initializers_file_name")).items()
        }
        if self._weights:
            options.add_external_initializers(list(self._weights), list(self._weights.values()))
        self._constants = _arrays(folder, settings.get("constant_inputs_file_name"))

        wanted, threads = tuned_options(model, on["target"]["provider"]), self.threads

        def open_with(more: dict[str, str]) -> Any:
            return open_session(model["path"], options, on["target"], threads, wanted | more)

        self._open = open_with
        self._engines = tensorrt.Engines(model) if on["target"]["provider"] == TENSORRT else None
        self._session = self._engines.open(self._open) if self._engines else self._open({})
        self.longest_cache = 0 if self._engines else None
        self.nodes = nodes_by_provider(self._session)
        inputs = self._session.get_inputs()
        self._inputs = [(it.name, named(it.name), it.type.removeprefix("tensor(").rstrip(")")) for it in inputs]
        self.shapes: Mapping[str, Sequence[Any]] = {named(item.name): item.shape for item in inputs}
        self._names = [item.name for item in self._session.get_outputs()]
        self._original_names = [named(original_name(name)) for name in self._names]

    def bind(self, feed: Feed) -> Callable[[], Any]:
        given = {**feed, **self._constants}
        own = {name: np.asarray(given[key], NUMPY_NAMES.get(kind, kind), order="C") for name, key, kind in self._inputs}
        if self._engines and self._engines.may_build_for(own):
            if self._engines.has_outgrown_session():
                # First, so that the GPU need not hold two engines.
                del self._session
                self._session = self._engines.open(self._open)
            with self._engines.building():
                self._session.run(self._names, own)
        names = self._names
        return lambda: self._session.run(names, own)

    def outputs(self, result: Any) -> Feed:
        found: Feed = {}
        for name, value in zip(self._original_names, result, strict=True):
            if isinstance(value, np.ndarray):
                found[name] = value.astype(str) if value.dtype == object else value
            elif isinstance(value, list) and value and isinstance(value[0], dict):
                # scikit-learn's converter gives each row's probabilities as a map from the class.
                found[name] = np.array([list(row.values()) for row in value], np.float32)
            elif isinstance(value, list):
                found |= {f"{name}[{at}]": item for at, item in enumerate(value)}
        return found

    def end_profile(self) -> Path:
        return Path(self._session.end_profiling())


class LanguageModelSession:
    """It is scored by single calls like any model, and can also go on with a text."""

    def __init__(self, session: OnnxSession) -> None:
        self._session, self.threads, self.nodes = session, session.threads, session.nodes

    def bind(self, feed: Feed) -> Callable[[], Any]:
        return self._session.bind(feed)

    def outputs(self, result: Any) -> Feed:
        return self._session.outputs(result)

    def bind_generation(self, feed: Feed) -> Callable[[], Iterator[Token]]:
        how = greedy.continuation_of(feed)
        return lambda: generate(step_through(self._session, self._session, {}, how.longest), how)


def _session_options(tuned: Json, threads: int, is_pinned: bool, spins: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = tuned.get("inter_op_num_threads") or 0
    if tuned.get("execution_mode") == 1:
        options.execution_mode = onnxruntime.ExecutionMode.ORT_PARALLEL
    if (level := tuned.get("graph_optimization_level")) is not None:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(level)
    entries = {**(tuned.get("extra_session_config") or {})}
    if is_pinned and (places := pinning.for_pool(threads, pinning.cores())):
        entries.setdefault("session.intra_op_thread_affinities", places)
    if not spins:
        entries |= {f"session.{pool}.allow_spinning": "0" for pool in ("intra_op", "inter_op")}
    elif tuple(map(int, onnxruntime.__version__.split(".")[:2])) >= LIMITS_SPINNING_FROM:
        entries |= {
            f"session.{pool}.spin_duration_us": f"{SPIN_SECONDS * 1e6:.0f}" for pool in ("intra_op", "inter_op")
        }
    else:
        # Its threads then spin only within a call.
        entries["session.force_spinning_stop"] = "1"
    for key, value in entries.items():
        options.add_session_config_entry(key, value)
    return options


def _arrays(folder: Path, name: str | None) -> Feed:
    if not name:
        return {}
    from olive.common.utils import load_weights

    return dict(load_weights(folder / name))
