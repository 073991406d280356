"""Keeps a model and its baseline loaded, and gives the answers of both."""

from __future__ import annotations

import base64
import io
import json
import tempfile
import traceback
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..channel import Channel
from ..failure import PressError, brief
from ..measuring.output_cache import unchanged_digest
from ..messages import Intake, LoadPair, Tried, TryOne
from ..models.content import Digests
from ..predicting.calling import Answer
from ..predicting.pictures import open_picture
from ..predicting.texts import texts_of
from . import answers
from .assets import write_assets
from .loaded import LoadedModel
from .predictor import Predictor, predictor_for

PREVIEW_SIDE = 640


@dataclass
class Pair:
    request: LoadPair
    predictor: Predictor
    folder: Path
    # The result, and then its baseline if there is one. Each has the function that answers an input.
    sides: list[tuple[LoadedModel, Any]]


# For the requests that follow in this process.
loaded: list[Pair] = []


def load_pair(request: LoadPair, channel: Channel) -> Intake:
    of, folder = request["of"], Path(tempfile.mkdtemp())
    models, others = [LoadedModel(of["model"], of["on"])], list(filter(None, [request["baseline"]]))
    channel.say("Loading the models")
    try:
        predictor = predictor_for(of, models[0], others, channel)
    except PressError as reason:
        if reason.code != "not-compared":
            raise
        channel.note(reason.code, f"The original is left out. {reason.message}")
        predictor, others = predictor_for(of, models[0], [], channel), []
    write_assets(predictor.model, predictor.has_tokenizer, folder)
    models[0].load(writes := predictor.plan.takes("write"))
    for baseline in others:
        try:
            unchanged_digest(baseline, Digests(Path(request["digests"])))
            (own := LoadedModel(baseline, of["on"])).load(writes)
        except Exception as error:
            traceback.print_exception(error)
            channel.note("not-compared", f"The original is left out. {brief(error)}")
        else:
            own.signature = predictor.model.signature
            models.append(own)
    for model in [] if writes else models:
        # A first call takes several times as long as any other.
        with suppress(Exception):
            model.run(predictor.examples[0].feeds[0])
    loaded[:] = [Pair(request, predictor, folder, [(it, predictor.on(it, folder)) for it in models])]
    return predictor.intake()


def try_one(request: TryOne, _channel: Channel) -> Tried:
    given, pair = request["input"], loaded[0]
    kind = pair.predictor.model.input_kind
    try:
        (result, result_ms), *others = (_timed(*side, given) for side in pair.sides)
    except Exception as error:
        traceback.print_exception(error)
        raise PressError("invalid-input", f"The model cannot take this input. {reason_of(error)}", "") from None
    baseline, baseline_ms = others[0] if others else (None, None)
    return {
        "input": given,
        "baseline": baseline and as_json(baseline),
        "result": as_json(result),
        "baseline_ms": baseline_ms,
        "result_ms": result_ms,
        "baseline_in_words": answers.in_words(baseline) if baseline else None,
        "result_in_words": answers.in_words(result, baseline),
        "differ": answers.differ(result, baseline) if baseline else None,
        "distance": answers.distance(result, baseline) if baseline else None,
        "texts": texts_of(given) if kind == "text" else [],
        "picture": _preview(given) if kind == "picture" and request["preview"] else None,
    }


def _timed(model: LoadedModel, answer_to: Any, given: Any) -> tuple[Answer, float]:
    before = model.seconds
    return answer_to(given), (model.seconds - before) * 1000


def reason_of(error: Exception) -> str:
    """A predictor says in plain words what is wrong with an input."""
    return str(error) if isinstance(error, OSError | ValueError) else brief(error)


def as_json(answer: Answer) -> Any:
    """JSON has no NaN and no infinity, which become null."""
    return json.loads(json.dumps(answer), parse_constant=lambda _: None)


def _preview(file: str) -> str:
    picture, written = open_picture(file), io.BytesIO()
    picture.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    picture.convert("RGB").save(written, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(written.getvalue()).decode()}"
