"""Sets two answers against each other, and puts one in a few words. It goes by their keys, and knows no task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from difflib import SequenceMatcher

import numpy as np

from ..predicting.calling import Answer, Array
from ..predicting.embeddings import similarities

# Numbers never agree to the last digit. They are said to differ from this share on.
LEAST_DIFFERENCE = 0.01
LEAST_OVERLAP = 0.5
TOP, MOST_SHOWN = 10, 6


def distance(answer: Answer, other: Answer) -> float:
    """0 for the same answer. The other may be a label in the shape of one."""
    if "rows" in answer:
        return float(
            np.mean([distance(*pair) for pair in zip(answer["rows"], other.get("rows", [other]), strict=False)])
        )
    if "labels" in other:
        return _unshared(answer["labels"], other["labels"])
    if "label" in other:
        return float(answer["label"].casefold() != other["label"].casefold())
    if "entities" in other:
        return _unshared(
            *([(it["label"], it["start"], it["end"]) for it in own["entities"]] for own in (answer, other))
        )
    if "answer" in other:
        return min(_unshared(_words(answer["answer"]), _words(it)) for it in other.get("answers", [other["answer"]]))
    if "text" in other:
        return 1 - SequenceMatcher(None, _words(answer["text"]), _words(other["text"]), autojunk=False).ratio()
    if "boxes" in other:
        return _unmatched(answer["boxes"], other["boxes"])
    if "ranking" in other:
        # With no grades, the other's order gives them.
        grades = np.array(other.get("grades") or 1 / (1 + np.argsort(other["ranking"])), float)
        own, best = (
            np.sum(grades[it["ranking"][:TOP]] / np.log2(2 + np.arange(len(grades))[:TOP])) for it in (answer, other)
        )
        return float(1 - own / best) if best else 0.0
    if "similarity" in other:
        return float(abs(answer["similarity"] - other["similarity"]))
    own, others = _numbers(answer), _numbers(other)
    if own.shape != others.shape or not np.array_equal(np.isfinite(own), finite := np.isfinite(others)):
        return float(np.finfo(np.float32).max)
    if "embedding" in other:
        return float(1 - similarities(own, others[None], "cosine")[0])
    return float(np.abs(own - others)[finite].max(initial=0))


def differ(answer: Answer, baseline: Answer) -> bool:
    if "rows" in answer:
        return any(map(differ, answer["rows"], baseline["rows"]))
    if baseline.keys() & {"values", "outputs"}:
        values = _numbers(baseline)
        return distance(answer, baseline) > LEAST_DIFFERENCE * float(np.abs(values[np.isfinite(values)]).max(initial=0))
    return distance(answer, baseline) > (LEAST_DIFFERENCE if baseline.keys() & {"embedding", "similarity"} else 0)


def in_words(answer: Answer, baseline: Answer | None = None) -> str:
    if baseline and "embedding" in answer:
        return f"a cosine of {1 - distance(answer, baseline):.4f} with the original"
    if "rows" in answer:
        return _listed(map(in_words, answer["rows"]))
    if "labels" in answer:
        return _listed(answer["labels"])
    if "label" in answer:
        return str(answer["label"]) + (f" ({answer['score']:.3f})" if answer.get("score") is not None else "")
    if "entities" in answer:
        return _listed((f"{it['text']} ({it['label']})" for it in answer["entities"]), 50)
    if "boxes" in answer:
        return _listed(
            f"{count} {name}" for name, count in Counter(it["label"] for it in answer["boxes"]).most_common()
        )
    if "ranking" in answer:
        return f"passages {_listed(str(at + 1) for at in answer['ranking'])}"
    if "similarity" in answer:
        return f"similarity {answer['similarity']:.4f}"
    if "answer" in answer or "text" in answer:
        return str(answer.get("answer") or answer.get("text") or "nothing")
    return _listed(map("{:.4g}".format, (values := _numbers(answer))[: MOST_SHOWN + 1])) + (
        f" ({len(values)} values)" * (len(values) > MOST_SHOWN)
    )


def _listed(items: Iterable[str], most: int = MOST_SHOWN) -> str:
    own = list(items)
    return ", ".join(own[:most] + ["…"] * (len(own) > most)) or "none"


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _numbers(answer: Answer) -> Array:
    parts = [np.ravel(it) for it in answer.get("outputs", answer).values()]
    return np.concatenate([[], *(it.astype(np.float64) for it in parts if it.dtype.kind in "fiub")])


def _unshared(own: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """One minus their F1."""
    first, second = Counter(own), Counter(other)
    return 1 - 2 * (first & second).total() / total if (total := first.total() + second.total()) else 0.0


def _unmatched(own: list[Answer], other: list[Answer]) -> float:
    left = list(other)
    for box in own:
        overlaps = [_overlap(box["box"], it["box"]) * (it["label"] == box["label"]) for it in left]
        if max(overlaps, default=0) >= LEAST_OVERLAP:
            del left[int(np.argmax(overlaps))]
    return 1 - 2 * (len(other) - len(left)) / (len(own) + len(other)) if own or other else 0.0


def _overlap(one: list[float], other: list[float]) -> float:
    shared = np.prod(np.maximum(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]), 0))
    areas = sum(np.prod(np.subtract(it[2:], it[:2])) for it in (one, other))
    return float(shared / (areas - shared)) if areas > shared else float(np.array_equal(one, other))
