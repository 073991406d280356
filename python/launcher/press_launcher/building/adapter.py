"""The one place that knows Olive's private hooks. Before 0.12, Olive's objects have only pydantic 1's methods."""

from __future__ import annotations

import inspect
import logging
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ..channel import Channel, Json, Stage
from ..environment.gpu_libraries import TENSORRT
from ..failure import PressError, explain
from ..models import hub
from ..models.content import digest_of
from ..process import warm
from .pass_store import PassStore
from .trials import Trial

RUN_PASS_PARAMETERS = ["self", "pass_name", "input_model_config", "input_model_id", "accelerator_spec"]


@dataclass(frozen=True)
class Step:
    """One finished pass."""

    name: str
    parent_id: str
    model: Json
    kind: str
    settings: Json


@dataclass
class _RunningPass:
    subject: str
    stage: Stage
    parent_key: str | None
    key: str | None = None


def has_hooks() -> bool:
    try:
        from olive.engine import Engine
        from olive.model import ModelConfig
        from olive.systems.local import LocalSystem

        return (
            list(inspect.signature(Engine._run_pass).parameters) == RUN_PASS_PARAMETERS
            and hasattr(Engine, "_evaluate_model")
            and hasattr(LocalSystem, "run_pass")
            and hasattr(ModelConfig, "get_model_identifier")
        )
    except (ImportError, AttributeError):
        return False


class Adapter:
    """Reports each pass, serves it from the pass store, and keeps the failures that Olive swallows."""

    def __init__(
        self, channel: Channel, store: PassStore, source_key: str, salt: str, loaded: Callable[[], None]
    ) -> None:
        """`loaded` is called when Olive has read the recipe and turns to its first piece of work."""
        self.failure: PressError | None = None
        self.reads_remote_data = False
        self.input_metrics: Json = {}
        self.metrics: dict[str, Json] = {}
        self.trials: list[Trial] = []
        self._loaded = loaded
        self._channel = channel
        self._store = store
        self._source_key = source_key
        self._salt = salt
        self._engine: Any = None
        self._steps: dict[str, Step] = {}
        self._keys: dict[str, str | None] = {}
        self._running: _RunningPass | None = None

    @contextmanager
    def installed(self) -> Iterator[None]:
        from olive.engine import Engine
        from olive.model import ModelConfig
        from olive.systems.local import LocalSystem

        with ExitStack() as hooks:
            for owner, name, hook in [
                (Engine, "_run_pass", self._run_pass),
                (Engine, "_evaluate_model", self._evaluate_model),
                (LocalSystem, "run_pass", self._run_or_reuse),
            ]:
                hooks.enter_context(patch.object(owner, name, _around(getattr(owner, name), hook)))
            # Olive would hash the whole input again, and ask the hub even when everything is cached.
            hooks.enter_context(patch.object(ModelConfig, "get_model_identifier", lambda _: self._source_key))
            hooks.enter_context(_mending_custom_metrics())
            if sys.platform == "win32":
                hooks.enter_context(without_registering_tensorrt(os.environ.get("OLIVE_PRESS_PROVIDER")))
            yield

    def chain(self, model_id: str) -> list[Step]:
        """The passes that led to a model, first to last."""
        step = self._steps.get(model_id)
        return [*self.chain(step.parent_id), step] if step else []

    def save(self, model_id: str, folder: Path) -> None:
        """Olive leaves the model out of the output folder when it packages it."""
        if self._engine is not None:
            self._engine.cache.save_model(model_id=model_id, output_dir=folder, overwrite=True)

    def _run_pass(self, original: Any, engine: Any, name: str, model: Any, model_id: str, accelerator: Any) -> Any:
        self._loaded()
        self._engine = engine
        names = list(engine.computed_passes_configs)
        if engine.search_strategy and name == names[0]:
            chosen = engine.computed_passes_configs.items()
            self.trials.append(Trial({key: {"type": it.type, **it.config.to_json()} for key, it in chosen}))
        settings = engine.computed_passes_configs[name]
        subject = f"The pass `{name}`"
        kind = engine.olive_config.import_pass_module(settings.type)
        # Now, so that the parent imports it while this pass runs.
        warm.teach_parent()
        with self._channel.stage("pass", name, kind.__name__) as stage:
            self._running = _RunningPass(subject, stage, self._keys.get(model_id, self._source_key))
            try:
                output, output_id = original(engine, name, model, model_id, accelerator)
            except Exception as error:
                self.failure = explain(error, subject, "pass-failed")
                raise
            if output == "invalid-config":
                stage.failed = True
                self.failure = _refusal(subject, kind, settings.config, accelerator)
            elif isinstance(output, str):
                stage.failed = True
                self.failure = self.failure or PressError("pass-failed", f"{subject} produced no model.")
            elif output_id not in self._steps:
                self._keys[output_id] = self._running.key
                self._steps[output_id] = Step(name, model_id, output.to_json(), kind.__name__, dict(settings.config))
            else:
                stage.cached = True
        if self.trials and name == names[-1] and not stage.failed:
            self.trials[-1].model_id = output_id
        return output, output_id

    def _run_or_reuse(self, original: Any, system: Any, the_pass: Any, model: Any, path: str) -> Any:
        running = self._running
        try:
            # What follows a pass that ran on another system has no key, and stays in the job's own cache.
            if running is None or running.parent_key is None:
                return original(system, the_pass, model, path)
            key = self._key(running.parent_key, the_pass)
            entry = self._store.obtain(key, lambda folder: original(system, the_pass, model, str(folder)).to_json())
        except Exception as error:
            self.failure = explain(error, running.subject if running else type(the_pass).__name__, "pass-failed")
            raise
        self._channel.send({"event": "waited", "seconds": entry.waited_seconds})
        running.stage.cached, running.key = entry.reused, entry.build
        return type(model).from_json(entry.model)

    def _key(self, parent: str, the_pass: Any) -> str:
        settings = the_pass.config.to_json()
        accelerator, remote = the_pass.accelerator_spec, list(hub.remote_data_versions(settings))
        self.reads_remote_data |= bool(remote)
        return digest_of(
            [
                self._salt,
                parent,
                type(the_pass).__name__,
                self._store.digests.resolve(settings),
                remote,
                None if the_pass.is_accelerator_agnostic(accelerator) else repr(accelerator),
                str(the_pass.host_device),
            ]
        )

    def _evaluate_model(self, original: Any, engine: Any, model: Any, model_id: str, *rest: Any) -> Any:
        from olive.evaluator.metric_result import flatten_metric_result

        self._loaded()
        is_input = model_id not in self._steps
        which = "input" if is_input else "output"
        with self._channel.stage("evaluation", f"evaluate {which}", "The recipe's evaluator") as stage:
            try:
                result = original(engine, model, model_id, *rest)
            except Exception as error:
                failure = explain(error, f"The recipe's evaluator, on the {which} model,", "evaluation-failed")
                if engine.search_strategy or not engine.input_passes_configs:
                    self.failure = failure
                    raise
                # Olive would discard a good model here.
                traceback.print_exception(error)
                stage.failed = True
                self._channel.note("evaluation-failed", failure.message, failure.hint)
                return flatten_metric_result({})
        metrics = {
            name: {"value": float(metric.value), "higher_is_better": metric.higher_is_better}
            for name, metric in result.items()
            if isinstance(metric.value, int | float) and math.isfinite(metric.value)
        }
        if is_input:
            self.input_metrics = metrics
        else:
            self.metrics[model_id] = metrics
        return result


@contextmanager
def _mending_custom_metrics() -> Iterator[None]:
    """Olive 0.13.0 fails as it saves a custom metric, and drops each metric's user_config as it copies an evaluator."""
    from olive.evaluator import metric
    from olive.evaluator.olive_evaluator import OliveEvaluatorConfig
    from olive.workflows.run.config import RunEngineConfig

    if not hasattr(OliveEvaluatorConfig, "model_dump"):
        # Both faults came with pydantic 2.
        yield
        return
    dump = OliveEvaluatorConfig.model_dump

    def dump_whole(evaluator: Any, **options: Any) -> Any:
        dumped = dump(evaluator, **options)
        for own, copy in zip(evaluator.metrics, dumped.get("metrics", []), strict=False):
            copy["user_config"] = own.user_config and own.user_config.model_dump()
        return dumped

    def keeping_the_evaluator(original: Any, settings: Any, *rest: Any) -> Any:
        engine = original(settings, *rest)
        engine.evaluator_config = settings.evaluator
        return engine

    def serialise(self: Any, value: Any) -> Any:
        return value if value is None or isinstance(value, str) else value.model_dump()

    with ExitStack() as undo:
        hook = _around(RunEngineConfig.create_engine, keeping_the_evaluator)
        undo.enter_context(patch.object(RunEngineConfig, "create_engine", hook))
        undo.enter_context(patch.object(OliveEvaluatorConfig, "model_dump", dump_whole))
        for owner, name in [(metric.Metric, "serialize_backend"), (metric.SubMetric, "serialize_metric_config")]:
            # Pydantic holds on to the function itself, so it is the function's code that must change.
            faulty = getattr(owner, name, serialise)
            undo.callback(setattr, faulty, "__code__", faulty.__code__)
            faulty.__code__ = serialise.__code__
        yield


@contextmanager
def without_registering_tensorrt(provider: str | None) -> Iterator[None]:
    """On Windows Olive registers every provider library, and ONNX Runtime refuses TensorRT's, which aborts the run."""
    import onnxruntime
    from olive.common import ort_inference

    register = getattr(onnxruntime, "register_execution_provider_library", None)

    def guarded(name: str, library: str) -> None:
        if register and name != TENSORRT:
            register(name, library)

    with ExitStack() as undo:
        undo.enter_context(patch.object(onnxruntime, "register_execution_provider_library", guarded, create=True))
        if provider == TENSORRT:
            # Olive would offer only what is registered. This makes it name the provider, as it does on Linux.
            undo.enter_context(patch.object(ort_inference, "ort_supports_ep_devices", lambda: False, create=True))
        yield


def _around(original: Callable[..., Any], hook: Any) -> Callable[..., Any]:
    def method(*arguments: Any) -> Any:
        return hook(original, *arguments)

    return method


class _Reasons(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _refusal(subject: str, kind: Any, settings: Any, accelerator: Any) -> PressError:
    """A pass gives its reason only as a log record, which the recipe's log level may have silenced."""
    logger, reasons = logging.getLogger("olive"), _Reasons()
    level = logger.level
    with patch.object(logger, "handlers", [reasons]):
        logger.setLevel(logging.DEBUG)
        try:
            kind.validate_config(settings, accelerator)
        finally:
            logger.setLevel(level)
    reason = " ".join(reasons.messages) or "Olive gives no reason."
    return PressError(
        "pass-refused",
        f"{subject} ({kind.__name__}) refused its settings, so no model was made. {reason}",
        "Change that setting in the recipe, or choose a target that supports it.",
    )
