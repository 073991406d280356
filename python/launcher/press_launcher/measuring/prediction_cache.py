"""What models have predicted, kept while one search measures them several times."""

from __future__ import annotations

import pickle
from pathlib import Path

from ..backends.session import Feed
from ..models.content import digest_of

MOST_BYTES = 64 << 20


class PredictionCache:
    """For one model and one set of inputs. The folder is the job's own. With none, nothing is kept."""

    def __init__(self, folder: str | None, model: str, inputs: str) -> None:
        self._file = Path(folder, digest_of([model, inputs])[:24]) if folder else None
        self.predictions: dict[int, Feed] = (
            pickle.loads(self._file.read_bytes()) if self._file and self._file.exists() else {}
        )
        self._room = MOST_BYTES - sum(array.nbytes for feed in self.predictions.values() for array in feed.values())

    def add(self, number: int, prediction: Feed) -> None:
        self._room -= sum(array.nbytes for array in prediction.values())
        if self._file and self._room > 0:
            self.predictions[number] = prediction

    def save(self) -> None:
        if self._file:
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_bytes(pickle.dumps(self.predictions))
