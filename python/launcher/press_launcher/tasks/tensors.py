"""Arrays in and arrays out: any model that no other task fits."""

from __future__ import annotations

from . import _classifier
from ._task import Description, Fit, Task
from ._tensors import Tensors


def fit(_model: Description) -> Fit:
    return Fit.ANY_MODEL


def create(model: Description) -> Task:
    """A model that gives one score for each class is judged by its top class, whatever it is given."""
    return _classifier.Classifier(model, is_anything=True) if _classifier.fit(model) else Tensors()
