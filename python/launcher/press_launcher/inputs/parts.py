"""Splits inputs into those that calibrate, those that choose, and those that check the choice.

All that do not calibrate are held out.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..failure import PressError
from .examples import Examples

MOST_CALIBRATING = 64
MOST_SCREENING = 96
MOST_SELECTING = 2000
MOST_CHECKING = 10_000
FEWEST = 5


def rows_of(part: str, count: int) -> list[int]:
    """Shuffled first, since files are often sorted by label. Screening takes some of the selection's rows."""
    order = np.random.default_rng(0).permutation(count).tolist()
    if part == "sample":
        return sorted(order[:MOST_SCREENING])
    if count < FEWEST:
        message = f"A search needs at least {FEWEST} different inputs, and there are {count}."
        raise PressError("invalid-data", message, "Give it a few hundred inputs, or it cannot tell what was lost.")
    calibrating = min(MOST_CALIBRATING, max(count // 8, 1))
    rest = order[calibrating:]
    selecting = min(len(rest) // 2, MOST_SELECTING)
    parts = {
        "calibration": order[:calibrating],
        "held out": rest,
        "screening": rest[: min(selecting, MOST_SCREENING)],
        "selection": rest[:selecting],
        "check": rest[selecting:][:MOST_CHECKING],
    }
    # A round of a search that runs out of time has then had a fair sample.
    return sorted(parts[part]) if part in ("calibration", "held out") else parts[part]


def part_of(examples: Examples, part: str) -> Examples:
    shared = [at for at, example in enumerate(examples.each) if example.is_shared and part != "calibration"]
    own = [at for at, example in enumerate(examples.each) if not example.is_shared]
    chosen = rows_of(part, len(own))
    if examples.most_in_a_part and part != "held out":
        chosen = chosen[: int(examples.most_in_a_part * {"screening": 0.5, "selection": 2}.get(part, 1))]
    rows = shared + [own[at] for at in chosen]
    return replace(
        examples,
        name=f"{examples.name} ({part})",
        each=[examples.each[at] for at in rows],
        labels=examples.labels and [examples.labels[at] for at in rows],
        given_labels=examples.given_labels and [examples.given_labels[at] for at in rows],
        numbers=[at + 1 for at in rows],
    )
