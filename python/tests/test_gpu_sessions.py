"""What a GPU's sessions are given and how they are timed. The provider itself is a stand-in."""

import time
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import ON, linear
from press_launcher import backends
from press_launcher.backends.pytorch import TorchSession
from press_launcher.failure import explain
from press_launcher.measuring import timing

CUDA, TENSORRT = "CUDAExecutionProvider", "TensorrtExecutionProvider"


@pytest.fixture
def options_for(monkeypatch, tmp_path):
    """Loads a model, and gives the options that its provider got."""
    given, real = [], onnxruntime.InferenceSession

    def open_on_the_cpu(model, options, providers, **_):
        given.append(providers[0][1])
        session = real(model)
        session.get_providers = lambda: [providers[0][0]]
        session.get_provider_graph_assignment_info = list
        return session

    def options_for(model, provider):
        backends.load(model, ON | {"target": {"provider": provider, "device": "gpu"}})
        return given[-1]

    monkeypatch.setattr(onnxruntime, "InferenceSession", open_on_the_cpu)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, TENSORRT])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return options_for


@pytest.mark.parametrize("are_paired", [False, True])
def test_a_tuned_model_gets_its_own_providers_options(options_for, tmp_path, are_paired):
    names, options = [TENSORRT, CUDA], [{"trt_fp16_enable": True}, {"use_tf32": "0", "enable_cuda_graph": "1"}]
    paired = {"execution_provider": [list(pair) for pair in zip(names, options, strict=True)]}
    model = linear(tmp_path / "model.onnx", [[1]])
    apart = {"execution_provider": names, "provider_options": options}
    model["olive"]["config"]["inference_settings"] = paired if are_paired else apart
    assert options_for(model, TENSORRT)["trt_fp16_enable"] == "True"
    assert options_for(model, CUDA) == {"use_tf32": "0"}


def test_no_timed_call_on_a_gpu_meets_a_new_shape(channel, monkeypatch):
    feeds, met, clock = [{"x": np.zeros((1, length))} for length in range(1, 40)], set(), [0]

    def call(shape):
        clock[0] += 1 if shape in met else 1000
        met.add(shape)

    class Models(SimpleNamespace):
        def __len__(self):
            return 1

        def session(self, at):
            return SimpleNamespace(bind=lambda feed: lambda: call(feed["x"].shape))

    monkeypatch.setattr(time, "perf_counter_ns", lambda: clock[0])
    monkeypatch.setattr(timing, "MOST_ROUNDS", 48)
    models = Models(
        inputs=[SimpleNamespace(timed=feeds, timing_order=range(len(feeds)))],
        is_on_cpu=False,
        spins=True,
        load_seconds={},
    )
    assert set(timing.time_together(models, 100, channel).latency_ns[0]) == {1}


def test_pytorch_pays_for_both_copies_as_onnx_runtime_does(monkeypatch):
    session, copies = object.__new__(TorchSession), []
    vars(session).update(_device="cuda", _module=torch.neg, _float=torch.float32, _parameters=set())
    call = session.bind({"x": np.ones(2, np.float32)})
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, device: copies.append(device) or tensor)
    assert session.outputs(call())["#0"].tolist() == [-1, -1]
    assert copies == ["cuda", "cpu"]


@pytest.mark.parametrize(("provider", "code"), [(CUDA, "out-of-gpu-memory"), ("CPUExecutionProvider", "out-of-memory")])
def test_a_full_arena_is_the_targets_memory(provider, code, monkeypatch):
    monkeypatch.setenv("OLIVE_PRESS_PROVIDER", provider)
    assert explain(RuntimeError("bfc_arena.cc Failed to allocate memory for requested buffer of size 9")).code == code
