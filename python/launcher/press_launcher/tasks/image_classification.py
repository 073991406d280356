"""One class for a picture."""

from __future__ import annotations

from . import _classifier
from ._task import Description, Fit, Task


def fit(model: Description) -> Fit:
    takes_pictures = any(len(item.shape) == 4 for item in model.signature.inputs) and not model.takes_tokens
    return _classifier.fit(model) if takes_pictures or "image" in model.assets.recipe_task else Fit.NO


def create(model: Description) -> Task:
    return _classifier.Classifier(model)
