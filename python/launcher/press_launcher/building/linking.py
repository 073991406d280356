"""Olive hard-links files into results. This decides where that is safe, and clones or copies the rest."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from filelock import FileLock

FICLONE = 0x40049409
# Smaller files are copied in no time.
LINKED_FROM_BYTES = 1 << 20


@contextmanager
def linking_only_where_safe(store: Path, output: Path) -> Iterator[None]:
    """A user's file is never linked, and no two results share a file, since an edit to one would change the other.

    A result may share a file with the store, which builds an entry again when it sees that it was edited.
    """
    link, store, output = os.link, store.resolve(), output.resolve()

    def guarded(source: Any, target: Any, **options: Any) -> None:
        origin, place = Path(source).resolve(), Path(target).resolve()
        is_stored = origin.is_relative_to(store)
        if not place.is_relative_to(output) and (is_stored or not place.is_relative_to(store)):
            return link(source, target, **options)
        if _cloned(origin, place):
            return None
        if is_stored and origin.stat().st_size >= LINKED_FROM_BYTES and not _is_a_source(origin, store):
            with FileLock(store / "linking.lock"):
                if origin.stat().st_nlink == 1:
                    return link(source, target, **options)
        # Olive then copies it.
        raise OSError("This file must not be linked.")

    with patch.object(os, "link", guarded):
        yield


def _is_a_source(file: Path, store: Path) -> bool:
    """The store's copy of an input model is the baseline of other jobs."""
    return (store / file.relative_to(store).parts[0] / "source").exists()


def _cloned(origin: Path, place: Path) -> bool:
    """Btrfs and XFS share a clone's blocks until one of the two is written to."""
    if sys.platform != "linux":
        return False
    import fcntl

    with origin.open("rb") as source, place.open("xb") as clone:
        try:
            fcntl.ioctl(clone.fileno(), FICLONE, source.fileno())
        except OSError:
            place.unlink()
            return False
    return True
