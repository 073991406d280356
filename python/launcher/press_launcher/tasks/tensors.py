"""Arrays in and arrays out: any model that no other task fits."""

from __future__ import annotations

from . import _classifier
from ._score import Score
from ._task import Description, Fit, Task
from ._vectors import cosine


def fit(_model: Description) -> Fit:
    return Fit.ANY_MODEL


def create(model: Description) -> Task:
    """A model that gives one score for each class is judged by its top class, whatever it is given."""
    return _classifier.Classifier() if _classifier.fit(model) else Tensors()


class Tensors(Task):
    def scores(self) -> list[Score]:
        return [cosine()]
