"""Fetches a recipe's hub model into the user's own cache, as a stage with progress."""

from __future__ import annotations

import fnmatch
from concurrent.futures import ThreadPoolExecutor, wait
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, list_repo_tree, try_to_load_from_cache

from ..channel import PROGRESS_INTERVAL_SECONDS, Channel
from ..failure import PressError, explain
from ..messages import Download, Downloaded

LICENCES = ("LICENSE", "LICENSE.md", "LICENSE.txt", "NOTICE")
SMALL_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken", "*.spm", "*.py", "README.md", *LICENCES)
# In order of preference. Many repositories hold the same weights in several formats.
WEIGHTS = (("model.safetensors", "model-*.safetensors", "model.safetensors-*"), ("pytorch_model*.bin",))


def download(request: Download, channel: Channel) -> Downloaded:
    name, revision, marker = request["model"]["name"], request["model"]["revision"], request["model"]["marker"]
    with channel.stage("download", "download", name) as stage:
        try:
            listed = {
                entry.path: entry.size for entry in list_repo_tree(name, revision=revision) if hasattr(entry, "size")
            }
        except Exception as error:
            if _cached(name, marker, revision):
                print(f"Hugging Face did not answer ({type(error).__name__}), so the cached {name} is used.")
                stage.cached = True
                return {"offline": True}
            raise _refusal(name, error) from error
        files = wanted_files(listed)
        try:
            # This also moves the cached revision to the hub's latest commit.
            hf_hub_download(name, marker, revision=revision)
            lacking = {file: listed[file] for file in files if not _cached(name, file, revision)}
            stage.cached = not lacking
            _fetch(name, revision, lacking, channel)
        except Exception as error:
            raise _refusal(name, error) from error
    return {"offline": False}


def wanted_files(listed: dict[str, int]) -> list[str]:
    def matching(patterns: tuple[str, ...]) -> list[str]:
        return [file for file in listed if any(fnmatch.fnmatch(file, pattern) for pattern in patterns)]

    return matching(SMALL_FILES) + next(filter(None, map(matching, WEIGHTS)), [])


def _fetch(name: str, revision: str, sizes: dict[str, int], channel: Channel) -> None:
    # The client has no progress call that holds across its versions, but the cache grows in all of them.
    folder = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    before, total = _bytes_in(folder), sum(sizes.values())
    with ThreadPoolExecutor(4) as threads:
        fetches = [threads.submit(_fetch_file, name, revision, file) for file in sizes]
        while wait(fetches, PROGRESS_INTERVAL_SECONDS).not_done:
            done = min(max(_bytes_in(folder) - before, 0), total)
            channel.progress(done, total, f"{done / 1e6:.0f} of {total / 1e6:.0f} MB")
        for fetch in fetches:
            fetch.result()


def _fetch_file(name: str, revision: str, file: str) -> None:
    """A mirror may list a small file that it does not hold. Few are needed, and loading the model names one that is."""
    try:
        hf_hub_download(name, file, revision=revision)
    except Exception as error:
        answers = [getattr(cause, "response", None) for cause in (error, error.__cause__)]
        is_absent = any(answer is not None and answer.status_code == HTTPStatus.NOT_FOUND for answer in answers)
        if not (is_absent and any(fnmatch.fnmatch(file, pattern) for pattern in SMALL_FILES)):
            raise
        print(f"{name} lists {file}, which the server does not have. The model is loaded without it.")


def _bytes_in(folder: Path) -> int:
    def size(file: Any) -> int:
        try:
            return 0 if file.is_symlink() or file.is_dir() else int(file.stat().st_size)
        except OSError:
            return 0

    return sum(map(size, folder.rglob("*")))


def _cached(name: str, file: str, revision: str) -> bool:
    return isinstance(try_to_load_from_cache(name, file, revision=revision), str)


def _refusal(name: str, error: Exception) -> PressError:
    return explain(error, f"Downloading {name}", "download-failed")
