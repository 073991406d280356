"""Olive finds a model's class through the pipeline of its task, and Transformers 5 has dropped that of one task."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from ..channel import Json

DROPPED = "question-answering"


@contextmanager
def loadable(model: Json) -> Iterator[None]:
    """While Olive loads this model."""
    if model["config"].get("task") != DROPPED:
        yield
        return
    from transformers import AutoModelForQuestionAnswering, pipelines

    usual = pipelines.check_task

    def check_task(task: str) -> Any:
        return (task, {"pt": (AutoModelForQuestionAnswering,)}, None) if task == DROPPED else usual(task)

    with patch.object(pipelines, "check_task", check_task):
        yield
