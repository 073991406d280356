"""The task of a model that nothing is known of, and how the others find their output."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

import numpy as np

from ..backends.session import Feed
from ..failure import PressError
from ..inputs.labels import Label, kind_of
from ..models.onnx_graph import Tensor
from ._comparison import Comparison, OutputComparison, output_agreement
from ._score import Score
from ._task import Description, Task

EMBEDDINGS = ("sentence_embedding", "text_embeds", "image_embeds")
NAMES_SCORES = re.compile(r"logit|prob|score|softmax|class", re.IGNORECASE)
USE_A_METRIC = "Judge it with a function of your own (--metric)."


class Tensors(Task):
    def scores(self) -> list[Score]:
        return [output_agreement()]

    def comparison(self) -> Comparison:
        return OutputComparison()

    def read_labels(self, labels: list[Label], model: Description) -> None:
        width, fitting = labels[0].width, outputs_of_width(model, labels[0].width)
        if len(fitting) > 1:
            names = " and ".join(f"`{output.name}`" for output in fitting[:3])
            raise PressError("labels-ambiguous", f"They fit the outputs {names} alike.", USE_A_METRIC)
        if fitting and kind_of(labels) == "shares":
            hint = "For numbers give --task regression, and for classes give the number of each row's class."
            raise PressError(
                "labels-ambiguous", "They could be the probabilities of classes, or numbers to predict.", hint
            )
        if fitting and len(values := sorted({label.text for label in labels})) == 2:
            message = f"They are only {values[0]} and {values[1]}, which could be two classes or numbers to predict."
            raise PressError(
                "labels-ambiguous", message, "For numbers give --task regression. Write classes as 0 and 1."
            )
        each = "one value" if width == 1 else f"{width} values"
        message = f"They have {each} for each input, and no output holds that or a score for each class."
        raise PressError("labels-not-used", message, f"Name the task (--task). Or else: {USE_A_METRIC.lower()}")

    def labels_note(self, reason: str = "No output fits them.") -> str:
        return f"The labels were not used. {reason}"


def outputs_of_width(model: Description, width: int) -> list[Tensor]:
    """Those that give this many numbers for each input, as far as the graph says."""
    floats = [output for output in model.outputs if "float" in output.dtype]
    floats = [output for output in floats if output.name == "logits"] or floats
    sizes = [[size for size in output.shape[1:] if isinstance(size, int)] for output in floats]
    is_known = [bool(it.shape) and len(known) == len(it.shape) - 1 for it, known in zip(floats, sizes, strict=True)]
    fitting = [
        it for it, known, sure in zip(floats, sizes, is_known, strict=True) if sure and math.prod(known) == width
    ]
    return fitting or (floats if is_known == [False] and len(floats[0].shape) < 3 else [])


def output_of_width(outputs: Feed, width: int) -> str:
    """The name of the one that has this many numbers for each row. A fixed batch repeats its row."""
    names = [
        name
        for name, it in outputs.items()
        if it.dtype.kind == "f" and it.size and width in (it.size, it.size // len(np.atleast_1d(it)))
    ]
    if len(names := ["logits"] if "logits" in names else names) != 1:
        each = "one number" if width == 1 else f"{width} numbers"
        many = "Several outputs have" if names else "No output has"
        raise PressError("labels-not-used", f"{many} {each} for each row.", USE_A_METRIC)
    return names[0]


def threshold_of(name: str, sample: Callable[[int], list[Feed]]) -> float:
    """A half for probabilities, and 0 for logits."""
    values = np.concatenate([outputs[name].ravel() for outputs in sample(32)])
    return 0.0 if "logit" in name.lower() or (abs(values - 0.5) > 0.501).any() else 0.5
