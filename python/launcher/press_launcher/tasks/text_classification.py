"""One class for a text, or for a pair of texts."""

from __future__ import annotations

from . import _classifier
from ._task import Description, Fit, Task


def fit(model: Description) -> Fit:
    return _classifier.fit(model) if model.takes_tokens and "image" not in model.assets.recipe_task else Fit.NO


def create(model: Description) -> Task:
    return _classifier.Classifier(model)
