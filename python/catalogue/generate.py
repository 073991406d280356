"""Prints the pass catalogue of the installed Olive. `scripts/catalogue` saves it in crates/recipe."""

import collections.abc
import enum
import importlib.metadata
import inspect
import json
import os
import pathlib
import re
import sys
import types
import typing
from typing import Any

PLAIN_KINDS: dict[object, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    pathlib.Path: "string",
    dict: "object",
}


def shapes_of(annotation: Any) -> list[dict[str, Any]]:
    """The forms that JSON can give a value of this type."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        shapes = [shape for argument in arguments if argument is not type(None) for shape in shapes_of(argument)]
        return [shape for place, shape in enumerate(shapes) if shape not in shapes[:place]]
    if origin is collections.abc.Callable:
        return []
    if origin is list:
        return [{"kind": "list", "items": shapes_of(arguments[0]) if arguments else [{"kind": "any"}]}]
    if origin in PLAIN_KINDS:
        return [{"kind": PLAIN_KINDS[origin]}]
    if origin is Any or not inspect.isclass(origin):
        return [{"kind": "any"}]
    if issubclass(origin, enum.Enum):
        any_case = any(base.__name__ == "CaseInsensitiveEnum" for base in origin.__mro__)
        return [{"kind": "choice", "choices": [member.value for member in origin], "any_case": any_case}]
    return [{"kind": "data" if origin.__name__ == "DataConfig" else "object"}]


def plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value if isinstance(value, bool | int | float | str) else None


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def describe_parameter(name: str, parameter: Any) -> dict[str, Any]:
    from olive.search.search_parameter import Categorical, SearchParameter

    searched = parameter.search_defaults
    return {
        "name": name,
        "accepts": shapes_of(parameter.type_),
        "required": parameter.required,
        "default": plain(parameter.default_value),
        "default_varies": isinstance(parameter.default_value, SearchParameter),
        "searchable": searched is not None,
        "usual": plain(searched.get_support()) if isinstance(searched, Categorical) else [],
        "is_path": parameter.category.value == "path",
        "help": one_line(parameter.description),
    }


def formats_of(annotation: Any) -> list[str]:
    names = re.findall(r"(\w+?)ModelHandler", str(annotation))
    return sorted({name.lower() for name in names} - {"olive"})


def describe_pass(name: str, module: dict[str, Any], kind: Any) -> dict[str, Any]:
    from olive.hardware.accelerator import DEFAULT_CPU_ACCELERATOR

    signature = inspect.signature(kind._run_for_config)
    parameters = kind.default_config(DEFAULT_CPU_ACCELERATOR)
    return {
        "name": name,
        "group": module["module_path"].split(".")[2],
        "help": one_line((inspect.getdoc(kind) or "").split("\n\n")[0]),
        "takes": formats_of(signature.parameters["model"].annotation),
        "gives": formats_of(signature.return_annotation),
        "providers": [provider for provider in module["supported_providers"] if provider != "*"],
        "parameters": [describe_parameter(*item) for item in parameters.items()],
    }


def describe_model(name: str, handler: Any) -> dict[str, Any]:
    arguments = inspect.signature(handler).parameters.values()
    return {
        "name": handler.__name__.removesuffix("Handler") if handler.__name__.lower() == f"{name}handler" else name,
        "keys": [argument.name for argument in arguments],
        "required": [argument.name for argument in arguments if argument.default is argument.empty],
    }


def catalogue() -> dict[str, Any]:
    # Nothing else stops Olive's telemetry at import.
    os.environ["CI"] = "true"
    from olive.data.registry import Registry
    from olive.evaluator.metric import MetricType
    from olive.model.config.registry import REGISTRY
    from olive.package_config import OlivePackageConfig
    from olive.passes.onnx.graph_surgeries import Surgeon
    from olive.workflows.run.config import RunConfig, RunEngineConfig

    package = OlivePackageConfig.load_default_config()
    modules = json.loads(pathlib.Path(package.get_default_config_path()).read_text("utf-8"))["passes"]
    passes = [describe_pass(name, modules[name], package.import_pass_module(name)) for name in sorted(modules)]
    return {
        "credit": "Generated from Microsoft Olive (MIT licence, Copyright Microsoft Corporation). The help is Olive's.",
        "olive": importlib.metadata.version("olive-ai"),
        "recipe_keys": list(RunConfig.model_fields),
        "engine": [
            {"name": name, "accepts": shapes_of(field.annotation), "help": one_line(field.description)}
            for name, field in RunEngineConfig.model_fields.items()
        ],
        "models": [describe_model(name, REGISTRY[name]) for name in sorted(REGISTRY)],
        "metric_types": [member.value for member in MetricType],
        "data_containers": sorted(kind.__name__ for kind in Registry._REGISTRY["data_container"].values()),
        "surgeons": sorted(kind.__name__ for kind in Surgeon.registry.values()),
        "passes": passes,
    }


def render(whole: dict[str, Any]) -> str:
    """One parameter a line, so that a new Olive gives a diff that can be read."""

    def lines(value: Any) -> str:
        if isinstance(value, dict) and ("passes" in value or "parameters" in value):
            return "{" + ",\n".join(f"{json.dumps(key)}: {lines(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(lines(item) for item in value) + "\n]"
        return json.dumps(value)

    return lines(whole) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(render(catalogue()).encode())
