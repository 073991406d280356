"""Takes inputs from the recipe's own data, through Olive's loaders."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..backends.session import Feed
from ..channel import Json
from ..failure import PressError
from .examples import Examples, one_call_each
from .signature import DERIVED, Signature

MOST_BATCHES = 256
MOST_BYTES = 256 << 20
# Olive fills these with constants or noise, which says nothing about real inputs.
DUMMY = "dummy"


def from_recipe(recipe: Json, signature: Signature) -> Examples:
    """Labels are left aside: calibration rows are no fair test, and the recipe's evaluator reports its own accuracy."""
    from olive.workflows.run.config import RunConfig

    settings = RunConfig.parse_file_or_obj(copy.deepcopy(recipe))
    evaluators = (settings.evaluators or {}).values()
    evaluated = [metric.data_config for evaluator in evaluators for metric in evaluator.metrics if metric.data_config]
    real = [data for data in [*evaluated, *settings.data_configs] if not _is_dummy(data)]
    if not real:
        raise PressError("data-not-used", "It holds only dummy values.", "Give the job real data.")
    data = real[0]

    random = np.random.default_rng(0)
    feeds: list[Feed] = []
    size = 0
    for batch in itertools.islice(data.to_data_container().create_dataloader(), MOST_BATCHES):
        feeds.append(signature.complete(_by_name(batch, signature), random))
        size += sum(array.nbytes for array in feeds[-1].values())
        if size > MOST_BYTES:
            break
    if not feeds:
        raise PressError("data-not-used", f"`{data.name}` has no rows.", "")
    return Examples("recipe", data.name, one_call_each(feeds))


def _is_dummy(data: Any) -> bool:
    return DUMMY in f"{data.type} {data.load_dataset_config.type}".lower()


def _by_name(batch: Any, signature: Signature) -> Feed:
    # Olive's loaders yield the inputs alone, or a pair of inputs and labels.
    values = batch[0] if isinstance(batch, tuple | list) and len(batch) == 2 else batch
    if not isinstance(values, Mapping):
        in_order = values if isinstance(values, tuple | list) else [values]
        values = {item.name: value for item, value in zip(signature.inputs, in_order, strict=False)}
    named = {signature.aliases.get(name, name): value for name, value in values.items()}
    lacking = [item.name for item in signature.inputs if item.name not in named and not DERIVED.search(item.name)]
    if lacking:
        raise PressError("data-not-used", f"It has no values for the model's input `{lacking[0]}`.", "")
    return {item.name: np.asarray(named[item.name]) for item in signature.inputs if item.name in named}
