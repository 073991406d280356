"""What models have returned for inputs, kept while one search measures them several times."""

from __future__ import annotations

import pickle
from pathlib import Path

from .content import digest_of
from .sessions import Feed

MOST_BYTES = 64 << 20


class Remembered:
    """For one model and one set of inputs. The folder is the job's own. With none, nothing is kept."""

    def __init__(self, folder: str | None, model: str, inputs: str) -> None:
        self._file = Path(folder, digest_of([model, inputs])[:24]) if folder else None
        self.outputs: dict[int, Feed] = (
            pickle.loads(self._file.read_bytes()) if self._file and self._file.exists() else {}
        )
        self._room = MOST_BYTES - sum(array.nbytes for feed in self.outputs.values() for array in feed.values())

    def add(self, number: int, outputs: Feed) -> None:
        self._room -= sum(array.nbytes for array in outputs.values())
        if self._file and self._room > 0:
            self.outputs[number] = outputs

    def save(self) -> None:
        if self._file:
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_bytes(pickle.dumps(self.outputs))
