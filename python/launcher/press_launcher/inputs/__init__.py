"""Chooses and prepares the inputs that models are measured on."""

from __future__ import annotations

import json
import traceback
from collections.abc import Callable
from pathlib import Path

from ..channel import Channel, Json
from ..failure import PressError, brief
from ..input_set import InputSet
from .recipe_data import from_recipe
from .signature import Signature, signature_of
from .synthetic import synthesise
from .text import Vocabulary, from_rows


def prepare(request: Json, channel: Channel) -> Json:
    """The user's data, else the recipe's, else synthesised inputs. A step down that list is always reported."""
    with channel.stage("inputs", "prepare inputs"):
        baseline, candidate = request["baseline"], request["candidate"]
        try:
            signature, paired = signature_of([candidate, baseline] if baseline else [candidate]), baseline is not None
        except PressError as difference:
            channel.note("not-compared", f"The model was not compared with its baseline. {difference.message}")
            signature, paired = signature_of([candidate]), False
        inputs = _first_usable(request, signature, Vocabulary(request["recipe"], candidate), channel)
        inputs.save(Path(request["file"]))
    return {"inputs": inputs.describe(), "paired": paired}


def _first_usable(request: Json, signature: Signature, vocabulary: Vocabulary, channel: Channel) -> InputSet:
    def from_file() -> InputSet:
        data = json.loads(Path(request["data"]).read_text(encoding="utf-8"))
        return from_rows(data, signature, vocabulary, channel)

    choices: list[tuple[str, Callable[[], InputSet]]] = []
    if request["data"]:
        choices.append(("Your data", from_file))
    if request["recipe"].get("data_configs"):
        choices.append(("The recipe's data", lambda: from_recipe(request["recipe"], signature)))
    for subject, choice in choices:
        try:
            return choice()
        except Exception as error:
            if not isinstance(error, PressError):
                traceback.print_exception(error)
            hint = error.hint if isinstance(error, PressError) else ""
            channel.note("data-not-used", f"{subject} was not used for the measurement. {brief(error)}", hint)
    return synthesise(signature, vocabulary)
