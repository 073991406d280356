"""Says which of these functions a model needs, and with which settings. That can be run here, or written as source."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class File:
    """A path in the folder that holds the model's files."""

    name: str = ""


@dataclass(frozen=True)
class Call:
    function: Callable[..., Any]
    # Plain values, files, other calls, and lists of those.
    keywords: dict[str, Any]
    # The function is only given these, and is called later with the rest.
    is_partial: bool

    def given(self, **more: Any) -> Call:
        return replace(self, keywords=more | self.keywords)

    def takes(self, parameter: str) -> bool:
        return parameter in inspect.signature(self.function).parameters


def call(function: Callable[..., Any], **keywords: Any) -> Call:
    """A keyword that only repeats its default is left out."""
    usual = {name: it.default for name, it in inspect.signature(function).parameters.items()}
    own = {name: value for name, value in keywords.items() if name not in usual or value != usual[name]}
    return Call(function, own, False)


def bound(function: Callable[..., Any], **keywords: Any) -> Call:
    return replace(call(function, **keywords), is_partial=True)


def carry_out(part: Any, folder: Path) -> Any:
    if isinstance(part, Call):
        keywords = {name: carry_out(value, folder) for name, value in part.keywords.items()}
        return partial(part.function, **keywords) if part.is_partial else part.function(**keywords)
    if isinstance(part, list):
        return [carry_out(item, folder) for item in part]
    return folder / part.name if isinstance(part, File) else part
