"""What models have predicted, kept while one search measures them several times."""

from __future__ import annotations

import pickle
from pathlib import Path

from ..models.content import digest_of
from ..tasks import Prediction

MOST_BYTES = 64 << 20


class PredictionCache:
    """For one model and one set of inputs. The folder is the job's own. With none, nothing is kept."""

    def __init__(self, folder: str | None, model: str, inputs: str) -> None:
        self._file = Path(folder, digest_of([model, inputs])[:24]) if folder else None
        self.predictions: dict[int, Prediction] = (
            pickle.loads(self._file.read_bytes()) if self._file and self._file.exists() else {}
        )
        self._room = MOST_BYTES - sum(prediction.size_bytes for prediction in self.predictions.values())

    def add(self, number: int, prediction: Prediction) -> None:
        self._room -= prediction.size_bytes
        if self._file and self._room > 0:
            self.predictions[number] = prediction

    def save(self) -> None:
        if self._file:
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_bytes(pickle.dumps(self.predictions))
