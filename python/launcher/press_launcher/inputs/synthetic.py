"""Inputs made up from a fixed seed, for a job that has no data."""

from __future__ import annotations

import numpy as np

from ..models.assets import Assets
from .examples import Examples, one_call_each
from .signature import Signature
from .text import tokenise

SEED = 0
COUNT = 200
MOST_BYTES = 64 << 20

# Random tokens sit on every decision boundary, where even a sound model flips; sentences do not.
SUBJECTS = (
    "the film",
    "our hotel",
    "this phone",
    "her report",
    "the new bridge",
    "that meal",
    "his answer",
    "the game",
)
VERBS = ("was", "seemed", "turned out to be", "is", "has always been", "looked")
QUALITIES = (
    *("wonderful", "terrible", "a real pleasure", "a waste of time", "clear and useful", "slow and confusing"),
    *("better than we hoped", "badly broken", "beautiful", "dull", "very reliable", "a disappointment"),
)
ENDINGS = (
    *("", " from start to finish", " according to the people who were there", " in the spring of last year"),
    *(", and everyone in the city talked about it for the rest of the week", " for a family with three children"),
)


def synthesise(signature: Signature, assets: Assets) -> Examples:
    random = np.random.default_rng(SEED)
    if signature.find("input_ids") is not None and has_tokenizer(assets):
        name = f"sentences, seed {SEED}"
        feeds = tokenise([[text] for text in sentences()], signature, assets)
    else:
        name = f"random values, seed {SEED}"
        feeds = [signature.complete({}, random)]
        size = sum(array.nbytes for array in feeds[0].values())
        feeds += [signature.complete({}, random) for _ in range(min(COUNT, MOST_BYTES // max(size, 1)) - 1)]
    return Examples("synthesised", name, one_call_each(feeds))


def sentences() -> list[str]:
    random = np.random.default_rng(SEED)
    return [_sentence(random) for _ in range(COUNT)]


def has_tokenizer(assets: Assets) -> bool:
    try:
        return assets.tokenizer is not None
    except Exception:
        return False


def _sentence(random: np.random.Generator) -> str:
    subject, verb, quality, ending = (
        words[random.integers(len(words))] for words in (SUBJECTS, VERBS, QUALITIES, ENDINGS)
    )
    return f"{subject.capitalize()} {verb} {quality}{ending}."
