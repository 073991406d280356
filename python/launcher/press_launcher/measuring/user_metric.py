"""The user's own function of the predictions and labels, as a score."""

from __future__ import annotations

import math
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PureWindowsPath
from types import ModuleType
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..comparing.evidence import Array
from ..failure import PressError
from ..messages import Metric, ScoreSamples
from ..tasks import Score

MOST_BYTES = 2_000_000_000
FORM = "It defines metric(predictions, labels), NAME and HIGHER_IS_BETTER."


class UserMetric:
    def __init__(self, given: Metric) -> None:
        # Only its name, since messages go into exports. The path may be of either system.
        self._path, self._returned_at, self._is_first = PureWindowsPath(given["path"]).name, 1, True
        module = sys.modules["olive_press_metric"] = ModuleType("olive_press_metric")
        with self._as_error():
            exec(compile(given["source"], self._path, "exec"), vars(module))
        found = vars(module)
        self._function, name, self._unit = found.get("metric"), found.get("NAME"), found.get("UNIT", "percent")
        self._higher_is_better, self._limit = found.get("HIGHER_IS_BETTER"), found.get("LIMIT")
        is_limit = self._limit is None or (isinstance(self._limit, int | float) and 0 <= self._limit < math.inf)
        for is_sound, lack in [
            (callable(self._function), "no function `metric`"),
            (isinstance(name, str) and name.strip(), "no NAME"),
            (isinstance(self._higher_is_better, bool), "no HIGHER_IS_BETTER that is True or False"),
            (self._unit in ("points", "percent"), 'a UNIT that is neither "points" nor "percent"'),
            (is_limit, "a LIMIT that is not a number of 0 or more"),
        ]:
            if not is_sound:
                raise PressError("metric-failed", f"{self._path} has {lack}.", FORM)
        self.name = " ".join(str(name).split())[:60]

    def samples(self, outputs: list[Feed], labels: list[Any] | None, taken: list[str]) -> ScoreSamples:
        """Its key is none of those that are `taken`."""
        columns = {name: _column([row[name] for row in outputs]) for name in outputs[0]}
        wanted = _stacked(labels[: len(outputs)]) if labels else None

        def total(rows: Array) -> float:
            at = rows.astype(int)
            own = {name: column[at] for name, column in columns.items()}
            predictions = next(iter(own.values())) if len(own) == 1 else own
            return float(self._function(predictions, None if wanted is None else wanted[at]))  # type: ignore[misc]

        def on_resample(rows: Array) -> float:
            """One may lack a class, which is no fault of the function's."""
            with suppress(Exception):
                return total(rows)
            return math.nan

        everything = np.arange(len(outputs))
        with self._as_error(), np.errstate(all="ignore"):
            value = self._on_all(total, everything)
        if not math.isfinite(value):
            raise PressError("metric-failed", f"{self._path}, line {self._returned_at}: `metric` gave {value}.", "")
        # No percentage can be taken of 0. The baseline comes first, so every model gets the same unit.
        self._unit = "points" if self._is_first and value == 0 else self._unit
        self._is_first = False
        key = re.sub(r"\W+", "_", self.name.casefold()).strip("_") or "metric"
        return Score(
            f"own_{key}" if key in taken else key,
            self.name,
            "label",
            None,
            "bootstrap",
            on_resample,
            higher_is_better=bool(self._higher_is_better),
            unit=self._unit,
            format="number",
            phrase=self.name.replace("{", "(").replace("}", ")") + " {value}",
            limit=self._limit,
        ).samples(everything, False)

    def _on_all(self, total: Any, rows: Array) -> float:
        """Notes the line at which the user's code returned last."""

        def watch(frame: Any, event: str, _value: Any) -> None:
            if event == "return" and frame.f_code.co_filename == self._path:
                self._returned_at = frame.f_lineno

        sys.setprofile(watch)
        try:
            return float(total(rows))
        finally:
            sys.setprofile(None)

    @contextmanager
    def _as_error(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            lines = [it.lineno for it in traceback.extract_tb(error.__traceback__) if it.filename == self._path]
            own = error.lineno if isinstance(error, SyntaxError) else self._returned_at
            cause = error.msg if isinstance(error, SyntaxError) else str(error)
            message = f"{self._path}, line {lines[-1] if lines else own}: {type(error).__name__}: {cause[:300]}"
            raise PressError("metric-failed", message, "") from error


def _column(rows: list[Array]) -> Array:
    """Without the axis of the batch, where it has one row."""
    return _stacked([row[0] for row in rows] if all(row.shape[:1] == (1,) for row in rows) else rows)


def _stacked(rows: list[Any]) -> Array:
    """An array of objects, where their shapes differ."""
    if len({np.shape(row) for row in rows}) == 1:
        return np.array(rows)
    return np.fromiter(rows, object, len(rows))
