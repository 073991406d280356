"""What models are for. Each file whose name does not start with `_` is the task of that name. A task knows no backend.

Such a file has two functions of a `Description`: `fit`, which gives a `Fit`, and `create`, which gives a `Task`.
"""

from __future__ import annotations

import importlib
import pkgutil

from ..failure import PressError
from ._comparison import Prediction
from ._score import Score, Statistics
from ._task import SET_THE_TASK, Description, Task
from ._tensors import Tensors

__all__ = ["SET_THE_TASK", "Description", "Prediction", "Score", "Statistics", "Task", "Tensors", "create", "decide"]

MODULES = {
    found.name.replace("_", "-"): importlib.import_module(f"{__name__}.{found.name}")
    for found in pkgutil.iter_modules(__path__)
    if not found.name.startswith("_")
}


def decide(model: Description) -> str:
    """Of those that fit equally well, the first by name."""
    return max(sorted(MODULES), key=lambda name: MODULES[name].fit(model))


def create(name: str, model: Description) -> Task:
    if name not in MODULES:
        raise PressError("unknown-task", f"There is no task `{name}`.", f"There are: {', '.join(MODULES)}.")
    task: Task = MODULES[name].create(model)
    return task
