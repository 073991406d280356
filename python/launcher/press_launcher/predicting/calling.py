"""From an input, through the model, to its answer."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Feed = dict[str, Array]
Answer = dict[str, Any]
Run = Callable[[Feed], Feed]


def predict(given: Any, run: Run, encode: Callable[[Any], Feed], decode: Callable[[Feed], Answer]) -> Answer:
    return decode(run(encode(given)))


def predict_rows(given: Any, run: Run, encode: Callable[[Any], list[Feed]], decode: Callable[[Feed], Answer]) -> Answer:
    answers = [decode(run(feed)) for feed in encode(given)]
    return answers[0] if len(answers) == 1 else {"rows": answers}


def with_other_inputs(run: Run, batch: int, others: dict[str, tuple[float | None, list[int] | None]]) -> Run:
    """Fills up a fixed batch, and adds the inputs that no data supplies.

    Each of those has a value, or None to count from 0, and a shape, or None for that of the first input.
    """

    def completed(given: Feed) -> Feed:
        feed = {name: array.repeat(batch, axis=0) for name, array in given.items()}
        for name, (value, own) in others.items():
            shape = own or next(iter(feed.values())).shape
            feed[name] = np.indices(shape)[-1] if value is None else np.full(shape, value)
        return run(feed)

    return completed


def main(load: Callable[[], Callable[[Any], Answer]]) -> int:
    """Answers each argument, or else each line of standard input."""
    answer_to, status = load(), 0
    for given in sys.argv[1:] or (line.rstrip("\n") for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")):
        try:
            print(json.dumps(answer_to(given)), flush=True)
        except (OSError, ValueError) as error:
            print(json.dumps({"error": str(error)}), flush=True)
            status = 1
    return status
