"""Which version of a Hugging Face model or data set a name stands for."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Names of the `datasets` package's own readers, which take local files.
READERS = {"json", "csv", "parquet", "text", "arrow", "imagefolder", "audiofolder", "webdataset", "pandas", "xml"}
HUB_NAME = re.compile(r"[\w.-]+(/[\w.-]+)?")


def snapshot(name: str, revision: str | None = None, marker: str = "config.json") -> Path:
    """The model's folder in the hub cache, named after its commit. With no network, the cached one."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, marker, revision=revision)).parent


def answers_for(name: str) -> bool:
    from huggingface_hub import model_info

    try:
        model_info(name, timeout=5)
    except Exception:
        return False
    return True


def remote_data_versions(settings: Any) -> Iterator[str]:
    """The commit of each data set in a pass's settings. What has no known version matches nothing."""
    if isinstance(settings, list):
        for item in settings:
            yield from remote_data_versions(item)
    elif isinstance(settings, dict):
        name = settings.get("data_name")
        if isinstance(name, str) and name not in READERS and HUB_NAME.fullmatch(name) and not Path(name).exists():
            yield _data_set_commit(name, settings.get("revision"))
        if "://" in str(settings.get("data_files")):
            yield uuid.uuid4().hex
        yield from remote_data_versions(list(settings.values()))


def _data_set_commit(name: str, revision: str | None) -> str:
    from huggingface_hub import dataset_info

    try:
        return str(dataset_info(name, revision=revision, timeout=10).sha)
    except Exception:
        return uuid.uuid4().hex
