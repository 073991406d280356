"""Writes a plan as a script that stands alone, from the source of just those functions that it uses."""

from __future__ import annotations

import ast
import inspect
import json
import re
import sys
import textwrap
from importlib import import_module
from types import ModuleType
from typing import Any

from ..predicting import calling
from ..predicting.plan import Call, File

WIDTH = 120
INDENT = "    "
LOCAL_IMPORT = re.compile(r"(?m)^ +((?:from \S+ )?import .+)\n\n?")


class Script:
    def __init__(self, plan: Call, about: str, folder: str) -> None:
        """`folder` leads from the script to the model's files."""
        self._imports = {"from collections.abc import Callable", "from pathlib import Path", "from typing import Any"}
        self._constants: list[str] = []
        self._definitions: list[str] = []
        self._taken: dict[str, tuple[str, int]] = {}
        names = [name for name, value in plan.keywords.items() if isinstance(value, Call)]
        lines = [f"{name} = {self._written(plan.keywords[name], 1, len(name) + 3)}" for name in names]
        rest = Call(plan.function, plan.keywords | {name: _Name(name) for name in names}, True)
        body = textwrap.indent("\n".join([*lines, f"return {self._written(rest, 1, 7)}"]), INDENT)
        load = f'def load() -> Callable[[Any], Answer]:\n{INDENT}"""The function that answers one input."""\n{body}'
        self._take(calling, "main")
        place = f"FOLDER = Path(__file__).parent / {json.dumps(folder)}"
        parts = [load, *self._definitions, f'if __name__ == "__main__":\n{INDENT}sys.exit(main(load))']
        head = [f'"""{about}\n"""', "from __future__ import annotations", *self._import_groups()]
        self.text = "\n\n\n".join(["\n\n".join([*head, "\n".join([place, *self._constants])]), *parts]) + "\n"

    @property
    def libraries(self) -> set[str]:
        """The modules that it imports, other than Python's own."""
        return {line.split()[1].partition(".")[0] for line in self._imports} - sys.stdlib_module_names

    def _import_groups(self) -> list[str]:
        names: dict[str, list[str]] = {}
        for line in sorted(self._imports, key=lambda it: (it.startswith("from"), it)):
            start, _, name = line.rpartition("import ")
            names.setdefault(f"{start}import " if start else line, []).extend([name] if start else [])
        lines = [start + ", ".join(own) for start, own in names.items()]
        others = [line for line in lines if line.split()[1].partition(".")[0] in self.libraries]
        return ["\n".join(line for line in lines if line not in others), "\n".join(others)]

    def _written(self, part: Any, depth: int, used: int = 0) -> str:
        """On one line if it fits, after the columns that are `used`."""
        if isinstance(part, File):
            return f"FOLDER / {json.dumps(part.name)}" if part.name else "FOLDER"
        if isinstance(part, Call):
            name = part.function.__name__
            self._take(sys.modules[part.function.__module__], name)
            items = [f"{key}={self._written(it, depth + 1, len(key) + 2)}" for key, it in part.keywords.items()]
            if part.is_partial and not items:
                return name
            self._imports |= {"from functools import partial"} if part.is_partial else set()
            start, items, end = ("partial(", [name, *items], ")") if part.is_partial else (f"{name}(", items, ")")
        elif isinstance(part, dict):
            items = [f"{self._written(key, 0)}: {self._written(it, depth + 1)}" for key, it in part.items()]
            start, end = "{", "}"
        elif isinstance(part, list | tuple):
            start, end = "[]" if isinstance(part, list) else "()"
            items = [self._written(it, depth + 1) for it in part]
        else:
            return json.dumps(part) if type(part) is str else str(part)
        line, room = start + ", ".join(items) + end, WIDTH - len(INDENT) * (depth + 1)
        if "\n" not in line and len(line) + used <= room + len(INDENT):
            return line
        lines = (
            textwrap.wrap(", ".join(items) + ",", room) if all(map(str.isdigit, items)) else [f"{it}," for it in items]
        )
        return "\n".join([start, textwrap.indent("\n".join(lines), INDENT), end])

    def _take(self, module: ModuleType, name: str) -> None:
        """The statement of that module which gives the name its meaning, after those that it needs itself."""
        source = inspect.getsource(module)
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in (it for it in node.names if (it.asname or it.name) == name):
                    if isinstance(node, ast.Import):
                        self._imports.add(ast.unparse(ast.Import([alias])))
                    elif node.level:
                        self._take(import_module("." * node.level + str(node.module), module.__package__), name)
                    else:
                        self._imports.add(f"from {node.module} import {name}")
            elif name in (defined := _names_defined_by(node)):
                place = (module.__name__, node.lineno)
                if name in self._taken:
                    assert self._taken[name] == place, f"two modules define {name}"
                    return
                self._taken |= dict.fromkeys(defined, place)
                used = dict.fromkeys(it.id for it in ast.walk(node) if isinstance(it, ast.Name))
                for other in [it for it in used if it not in defined and it not in _local_names(node)]:
                    self._take(module, other)
                self._add(
                    node,
                    source.splitlines(),
                    needs_a_class=any(
                        inspect.isclass(own := getattr(module, it, None)) and own.__module__ == module.__name__
                        for it in used
                    ),
                )

    def _add(self, node: ast.stmt, lines: list[str], needs_a_class: bool) -> None:
        first = min(it.lineno for it in [node, *getattr(node, "decorator_list", [])]) - 1
        while lines[first - 1].startswith("#"):
            first -= 1
        text = "\n".join(lines[first : node.end_lineno]) + "\n"
        self._imports.update(LOCAL_IMPORT.findall(text))
        is_constant = isinstance(node, ast.Assign) and not needs_a_class
        (self._constants if is_constant else self._definitions).append(LOCAL_IMPORT.sub("", text).rstrip())


class _Name(str):
    """A variable of the script."""


def _names_defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign):
        return [it.id for target in node.targets for it in ast.walk(target) if isinstance(it, ast.Name)]
    return [node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else []


def _local_names(node: ast.stmt) -> set[str]:
    stored = {it.id for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    return stored | {it.arg for it in ast.walk(node) if isinstance(it, ast.arg)}
