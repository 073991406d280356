"""What a model has given for each input, kept among the passes' results, so that no later measurement runs it again."""

from __future__ import annotations

import gzip
import hashlib
import os
import pickle
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..backends.session import Feed
from ..building.pass_store import KEY_LENGTH
from ..failure import PressError
from ..messages import KeptOutputs, Model, ModelToMeasure, Placement
from ..models import weight_files
from ..models.content import Digests, digest_of

# They are held in memory: so much for one model, and for all models of a measurement together.
MOST_BYTES, MOST_BYTES_OF_ALL = 128 << 20, 512 << 20
# What took less is not worth a file.
LEAST_SECONDS = 0.25


class OutputCache:
    """`identity` is all that the outputs depend on beside the input. With no folder, nothing is kept."""

    def __init__(self, folder: str | None, identity: object, models: int = 1) -> None:
        # It is named like a result in the pass store, whose clean-up takes these too.
        self._file = Path(folder, digest_of(["outputs", identity])[:KEY_LENGTH]) if folder else None
        self._outputs: dict[bytes, list[Feed]] = {}
        if self._file:
            # The checksum finds a file that a power cut has spoilt.
            with suppress(OSError, EOFError, zlib.error):
                self._outputs = pickle.loads(gzip.decompress(self._file.read_bytes()))
                self._file.touch()
        self._known = len(self._outputs)
        self._room = min(MOST_BYTES, MOST_BYTES_OF_ALL // models) - sum(map(bytes_of, self._outputs.values()))

    def key(self, feeds: Sequence[Feed]) -> bytes:
        digest = hashlib.sha256()
        for feed in feeds if self._file else ():
            digest.update(repr([(name, array.dtype.str, array.shape) for name, array in feed.items()]).encode())
            for array in feed.values():
                digest.update(repr(array.tolist()).encode() if array.dtype == object else array.tobytes())
        return digest.digest()

    def get(self, key: bytes) -> list[Feed] | None:
        return _copy(self._outputs[key]) if key in self._outputs else None

    def add(self, key: bytes, calls: list[Feed]) -> None:
        if self._file and (size := bytes_of(calls)) <= self._room:
            self._outputs[key] = _copy(calls)
            self._room -= size

    def save(self, seconds_run: float) -> None:
        if self._file and len(self._outputs) > self._known and seconds_run >= LEAST_SECONDS:
            # A full disk costs the next measurement some time, and this one nothing.
            with suppress(OSError), tempfile.TemporaryDirectory() as folder:
                (whole := Path(folder, "outputs")).write_bytes(gzip.compress(pickle.dumps(self._outputs), 0))
                os.replace(whole, self._file)


def cache_of(model: Model, digest: str | None, kept: KeptOutputs | None, on: Placement, models: int) -> OutputCache:
    """Only for ONNX, whose files are all that there is to a model."""
    if not kept or not digest or not model["format"].startswith("onnx"):
        return OutputCache(None, None)
    return OutputCache(kept["folder"], [digest, kept["conditions"], on["target"], on["through_openvino"]], models)


def unchanged_digest(model: ModelToMeasure, digests: Digests) -> str | None:
    """The same for the same model, wherever it lies. Fails if it had another when it was last measured."""
    try:
        files = sorted(digests.of_file(file) for file in weight_files(model["olive"]))
    except OSError:
        files = []
    digest = digest_of([files, model["olive"]["config"].get("inference_settings")])[:16] if files else None
    if model.get("digest") not in (None, digest):
        message = f"{model['name']} has changed since it was last measured: {model['path']} holds another model."
        raise PressError("baseline-changed", message, "Rerun the job, or choose another baseline (--baseline).")
    return digest


def bytes_of(calls: Sequence[Feed]) -> int:
    return sum(array.nbytes for call in calls for array in call.values())


def _copy(calls: list[Feed]) -> list[Feed]:
    """A task may decode in place."""
    return [{name: array.copy() for name, array in call.items()} for call in calls]
