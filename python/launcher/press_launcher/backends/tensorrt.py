"""TensorRT's engines: the shapes that they are built for, their caches, and the time that building them takes.

An engine takes only the shapes in its profile, and another shape means another build. What is known of a model's
engines is kept beside them in the job's temporary folder, so that every process of the job loads the same ones.
"""

from __future__ import annotations

import json
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..environment.gpu_libraries import TENSORRT
from ..messages import Model, Placement
from ..models import describe, encoder_and_decoders
from ..models.content import digest_of
from ..models.onnx_graph import read_graph
from ..predicting.decoding import PAST
from .providers import tuned_options
from .session import Feed

# ONNX Runtime's words where a subgraph starts at a tensor inside the model, whose shapes we cannot know.
INCOMPLETE_PROFILE = "no associated shape profiles"
BOUNDS = ("min", "opt", "max")

Shapes = dict[str, list[int]]
Result = TypeVar("Result")

_builds = 0


class Engines:
    def __init__(self, model: Model) -> None:
        self._path, tuned = Path(model["path"]), tuned_options(model, TENSORRT)
        self._is_tuned = "trt_profile_min_shapes" in tuned
        # ONNX Runtime names an engine after its nodes and not its weights, so each model has a folder of its own.
        name = digest_of([model["path"], self._path.stat().st_mtime_ns, tuned])[:16]
        self._folder = Path(tempfile.gettempdir(), "tensorrt", name)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file, self._seconds = self._folder / "profile.json", self._folder / "seconds.txt"
        # With no "opt", ONNX Runtime makes the profile itself from the shapes that it meets.
        self._profile: dict[str, Shapes] = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        self._has_run, self._opened_with = False, dict[str, str]()

    def _options(self) -> dict[str, str]:
        caches = {
            "trt_engine_cache_enable": "True",
            "trt_engine_cache_path": str(self._folder),
            "trt_timing_cache_enable": "True",
            "trt_timing_cache_path": str(self._folder.parent),
        }
        names = self._profile.get("opt", {})
        written = {
            f"trt_profile_{bound}_shapes": ",".join(
                f"{it}:{'x'.join(map(str, self._profile[bound][it]))}" for it in names
            )
            for bound in (BOUNDS if names else ())
        }
        return caches | written

    def expect(self, feeds: Sequence[Feed]) -> None:
        """Sets the profile from these inputs, with their median as the shape to be fastest at."""
        inputs = read_graph(self._path).interface.inputs
        free = [it.name for it in inputs if not all(isinstance(size, int) for size in it.shape)]
        # A cache grows with each token, and a colon or a comma would end a name in the options.
        if self._is_tuned or any(it not in feeds[0] or re.search("[:,]", it) or it.startswith(PAST) for it in free):
            return
        if not self._file.exists():
            axes = {name: zip(*(feed[name].shape for feed in feeds), strict=True) for name in free}
            self._profile["opt"] = {name: list(map(statistics.median_low, own)) for name, own in axes.items()}
        for feed in feeds if self._profile.get("opt") else ():
            self._widen({name: feed[name] for name in free})
        self._save()

    def open(self, session_with: Callable[[dict[str, str]], Result]) -> Result:
        self._opened_with, before = self._options(), self._written()
        mark = self._folder / f"{digest_of(self._opened_with)[:16]}.built"
        try:
            with self.building():
                session = session_with(self._opened_with)
            # ONNX Runtime never finds its cache again if the profile names an input that TensorRT's part lacks.
            if not (self._profile.get("opt") and mark.exists() and self._written() != before):
                mark.touch()
                return session
            del session
            self._profile.pop("opt")
        except Exception as error:
            if INCOMPLETE_PROFILE not in str(error) or not self._profile.get("opt"):
                raise
            self._profile = {}
        self._save()
        return self.open(session_with)

    def has_outgrown_session(self) -> bool:
        """A session that was given a profile refuses every shape outside it."""
        return self._options() != self._opened_with

    def may_build_for(self, feed: Feed) -> bool:
        """True for a session's first inputs and for those outside the profile, which then takes them in."""
        is_first, self._has_run = not self._has_run, True
        if is_wider := self._widen({name: feed[name] for name in self._profile.get("opt") or feed}):
            self._save()
        return is_first or is_wider

    @contextmanager
    def building(self) -> Iterator[None]:
        """Its time counts as the build's if it writes an engine."""
        global _builds
        before, began = self._written(), time.monotonic()
        yield
        _builds += 1
        if self._written() != before:
            with self._seconds.open("a", encoding="ascii") as file:
                print(time.monotonic() - began, file=file)

    def seconds(self) -> float:
        return sum(map(float, self._seconds.read_bytes().split())) if self._seconds.exists() else 0

    def _written(self) -> set[tuple[str, int]]:
        return {(file.name, file.stat().st_mtime_ns) for file in self._folder.glob("*.engine")}

    def _widen(self, feed: Feed) -> bool:
        changed = False
        for bound, pick in (("min", np.minimum), ("max", np.maximum)):
            for name, array in feed.items():
                known = self._profile.setdefault(bound, {}).get(name)
                self._profile[bound][name] = pick(known or array.shape, array.shape).tolist()
                changed |= self._profile[bound][name] != known
        return changed

    def _save(self) -> None:
        # The sessions of a load test write at the same time.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self._folder, delete=False) as file:
            json.dump(self._profile, file)
        Path(file.name).replace(self._file)


def expect(model: Model, on: Placement, feeds: Callable[[], Sequence[Feed]]) -> None:
    """Call it before the model is loaded, so that one build serves all of these inputs."""
    if on["target"]["provider"] == TENSORRT and model["format"] == "onnx":
        Engines(model).expect(feeds())


def build_seconds(model: Model, on: Placement) -> float | None:
    """Of all engines that this job has built for it."""
    if on["target"]["provider"] != TENSORRT or not model["format"].startswith("onnx"):
        return None
    parts = [model] if model["format"] == "onnx" else map(describe, encoder_and_decoders(model["olive"]))
    return sum(Engines(part).seconds() for part in parts) or None


def free_of_builds(timed: Callable[[], Result]) -> Result:
    """A decoder or a server meets its shapes only as it runs, so a timing that met a new one is taken again."""
    while True:
        before, result = _builds, timed()
        if _builds == before:
            return result
