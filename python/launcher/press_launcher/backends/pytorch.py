"""Runs a model in its own framework, as Olive loads it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..environment.gpu_libraries import NVIDIA_PROVIDERS
from ..messages import Model, Placement
from ..models.generation import DECODING, decoding_in
from ..models.pipelines import loadable
from ..predicting.decoding import Decoding, Step, Token, generate
from . import greedy
from .session import Feed

NAME, PACKAGE, IMPORTS = "PyTorch", "torch", ["olive.model"]


def interface(model: Model) -> None:
    """A module declares neither its inputs nor its outputs."""


def load(model: Model, on: Placement, pinned: bool) -> TorchSession:
    from olive.model import ModelConfig

    with loadable(model["olive"]):
        module = ModelConfig(**model["olive"]).create_model().load_model()
    is_language_model = type(module).__name__.endswith(("ForCausalLM", "LMHeadModel"))
    return (TorchLanguageModel if is_language_model else TorchSession)(module, on)


class Written(list[Token]):
    """What an encoder with a decoder gives, as against the list of tensors that another module may."""


class TorchSession:
    def __init__(self, module: Any, on: Placement) -> None:
        import torch

        self.threads: int = on["threads"]
        self._device = "cuda" if on["target"]["provider"] in NVIDIA_PROVIDERS else "cpu"
        torch.set_num_threads(self.threads)
        torch.set_grad_enabled(False)
        # As ONNX Runtime has it on CUDA.
        torch.backends.cuda.matmul.allow_tf32 = self._device == "cuda"
        self._module = module.eval().to(self._device)
        if self._device == "cpu":
            # Most CPUs emulate half precision, so a baseline left in it would flatter every result.
            self._module.float()
        self._float = next((weight.dtype for weight in self._module.parameters() if weight.is_floating_point()), None)
        try:
            self._parameters = set(inspect.signature(self._module.forward).parameters)
        except ValueError:
            # TorchScript has no Python signature.
            self._parameters = set()

    def bind(self, feed: Feed) -> Callable[[], Any]:
        import torch

        given = {name: torch.from_numpy(array.copy()) for name, array in feed.items() if name != DECODING}
        given = {name: item.to(self._float) if item.is_floating_point() else item for name, item in given.items()}
        named = {name: item for name, item in given.items() if name in self._parameters}
        if DECODING in feed:
            how = decoding_in(feed)
            return lambda: Written(self._generate(_moved(named, self._device), how))
        in_order = [] if named else list(given.values())
        if self._device == "cpu":
            return lambda: self._module(*in_order, **named)
        # Both copies count, as they do for ONNX Runtime. The second waits for the GPU.
        return lambda: _moved(self._module(*_moved(in_order, self._device), **_moved(named, self._device)), "cpu")

    def _generate(self, inputs: dict[str, Any], how: Decoding) -> Iterator[Token]:
        encoded = self._module.get_encoder()(**inputs)
        state = {"encoder_outputs": encoded, "attention_mask": inputs.get("attention_mask")}
        return generate(self._step("decoder_input_ids", state), how)

    def _step(self, tokens_name: str, state: dict[str, Any]) -> Step:
        import torch

        seen = 0

        def step(tokens: list[int]) -> Any:
            nonlocal seen
            new, seen = torch.tensor([tokens[seen:]], device=self._device), len(tokens)
            found = self._module(**{tokens_name: new}, use_cache=True, **state)
            state["past_key_values"] = found.past_key_values
            return found.logits[0, -1].float().cpu().numpy()

        return step

    def outputs(self, result: Any) -> Feed:
        import torch

        if isinstance(result, Written):
            return greedy.as_outputs(result)
        if not isinstance(result, Mapping):
            result = {
                f"#{at}": item for at, item in enumerate(result if isinstance(result, tuple | list) else [result])
            }
        return {
            name: (item.float() if item.is_floating_point() else item).cpu().numpy()
            for name, item in result.items()
            if isinstance(item, torch.Tensor)
        }


class TorchLanguageModel(TorchSession):
    def bind_generation(self, feed: Feed) -> Callable[[], Iterator[Token]]:
        how = greedy.continuation_of(feed)
        return lambda: generate(self._step("input_ids", {}), how)


def _moved(values: Any, device: str) -> Any:
    import torch

    if isinstance(values, Mapping):
        return {name: _moved(item, device) for name, item in values.items()}
    if isinstance(values, list | tuple):
        return [_moved(item, device) for item in values]
    return values.to(device) if isinstance(values, torch.Tensor) else values
