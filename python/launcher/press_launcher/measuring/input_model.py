"""Loads and runs a recipe's ONNX input by itself, before a pass or its output is blamed."""

from __future__ import annotations

from .. import backends, models
from ..channel import Channel
from ..failure import PressError, brief, recognise
from ..messages import ModelToMeasure, TryInput
from .prepare import first_example


def try_input(request: TryInput, channel: Channel) -> None:
    """Fails where the fault is surely the input's."""
    source = request["source"]
    model = models.describe({"type": source["type"], "config": models.settings_of(source)})
    try:
        session = backends.load(model, request["on"])
    except PressError:
        # The provider is at fault.
        return
    except Exception as error:
        message = f"The input model itself does not load on {request['on']['target']['provider']}. {brief(error)}"
        hint = "Changing the passes will not help. Export the model again, with an opset and operators that it has."
        raise recognise(error, "The input model") or PressError("input-does-not-load", message, hint) from error

    named: ModelToMeasure = {
        **model,
        "name": "The input model",
        "job": None,
        "source": source,
        "folder": ".",
        "calibrated_on": None,
    }
    try:
        feed = first_example(named, request["data"], request["task"], channel).feeds[0]
    except PressError:
        return
    try:
        session.bind(feed)()
    except Exception as error:
        if request["data"]:
            message = f"The input model itself fails on your data. {brief(error)}"
            raise PressError(
                "invalid-data", message, "Give it inputs of the types and shapes that it takes."
            ) from error
        message = f"The input model itself fails on the inputs that were made up for it. {brief(error)}"
        channel.note(
            "needs-data",
            message,
            "Either the model or those inputs may be at fault. Real inputs (--data) will tell which.",
        )
