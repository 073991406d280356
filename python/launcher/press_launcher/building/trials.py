"""Lays a search's trials side by side."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from .. import messages
from ..channel import Json


@dataclass
class Trial:
    # By pass, then by parameter.
    settings: dict[str, Json] = field(default_factory=dict)
    # The model that it ended with, unless a pass refused or failed.
    model_id: str | None = None


def describe(trials: list[Trial], metrics: dict[str, Json], outputs: dict[str, str]) -> list[messages.Trial]:
    flat = [
        {f"{name}.{key}": value for name, settings in trial.settings.items() for key, value in settings.items()}
        for trial in trials
    ]
    keys = {key for settings in flat for key in settings}
    varying = {key for key in keys if len({json.dumps(settings.get(key), default=str) for settings in flat}) > 1}
    return [
        {
            "settings": {key: value for key, value in settings.items() if key in varying},
            "metrics": {name: metric["value"] for name, metric in metrics.get(trial.model_id or "", {}).items()},
            "output": outputs.get(trial.model_id or ""),
        }
        for trial, settings in zip(trials, flat, strict=True)
    ]
