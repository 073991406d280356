"""TensorRT's profiles and builds. The provider is a stand-in that builds when ONNX Runtime's does."""

import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import linear, model
from press_launcher import backends
from press_launcher.backends import tensorrt
from press_launcher.backends.onnx_cache import step_through
from press_launcher.inputs.examples import Examples, one_call_each
from press_launcher.measuring import timing
from press_launcher.measuring.input_set import InputSet
from press_launcher.measuring.loaded_models import LoadedModels
from press_launcher.predicting.decoding import Decoding, generate

TENSORRT = "TensorrtExecutionProvider"
ON = {"target": {"provider": TENSORRT, "device": "gpu"}, "threads": 1, "through_openvino": False, "spins": True}
BUILD_SECONDS = 60


@pytest.fixture
def provider(monkeypatch, tmp_path):
    """Its clock moves by a minute for each build, and by a nanosecond for each call."""
    state = SimpleNamespace(options=[], builds=0, clock=0, is_partitioned=False, forgets=False, engines={})
    real = onnxruntime.InferenceSession

    def build(folder, rows):
        state.builds, state.clock, state.engines[folder] = state.builds + 1, state.clock + BUILD_SECONDS * 10**9, rows
        Path(folder, f"{state.builds}.engine").touch()

    def open_session(path, _options, providers, **_):
        state.options.append(options := providers[0][1])
        folder, session = options["trt_engine_cache_path"], real(path)
        bounds = [options.get(f"trt_profile_{bound}_shapes") for bound in ("min", "max")]
        profile = all(bounds) and tuple(int(it.split(":")[1].split("x")[0]) for it in bounds)
        if profile and state.is_partitioned:
            raise RuntimeError("Following input(s) has no associated shape profiles provided: /Range_output_0")
        if profile and (state.forgets or state.engines.get(folder) != profile):
            build(folder, profile)

        def run(names, feed):
            rows, known = len(*feed.values()), state.engines.get(folder)
            if not known or not known[0] <= rows <= known[1]:
                assert not profile, "a shape outside the profile"
                build(folder, (min(rows, *known or [rows]), max(rows, *known or [rows])))
            state.clock += 1
            return real.run(session, names, feed)

        session.run, session.get_providers, session.get_provider_graph_assignment_info = run, lambda: [TENSORRT], list
        return session

    monkeypatch.setattr(onnxruntime, "InferenceSession", open_session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [TENSORRT])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(time, "perf_counter_ns", lambda: state.clock)
    monkeypatch.setattr(tensorrt, "time", SimpleNamespace(monotonic=lambda: state.clock / 1e9))
    monkeypatch.setattr(timing, "MOST_ROUNDS", 48)
    return state


def rows(count, name="x"):
    return {name: np.ones((count, 2), np.float32)}


def loaded(models, feeds, together=True):
    inputs = InputSet(None, Examples("file", "data", one_call_each(feeds)))
    return LoadedModels(models, {one["path"]: inputs for one in models}, ON, together, False)


@pytest.mark.parametrize("together", [True, False])
def test_each_model_is_built_once_for_all_shapes_and_its_build_is_in_no_timing(provider, tmp_path, channel, together):
    both = [linear(tmp_path / f"{weight}.onnx", [[weight], [1]]) for weight in (1, 2)]
    timer = timing.time_together if together else timing.time_apart
    samples = timer(loaded(both, [rows(count) for count in (3, 9, 4, 2, 5)], together), 1, channel).latency_ns
    assert {sample for own in samples for sample in own} == {1}
    assert [provider.options[0][f"trt_profile_{it}_shapes"] for it in tensorrt.BOUNDS] == ["x:2x2", "x:4x2", "x:9x2"]
    assert provider.builds == 2
    assert [tensorrt.build_seconds(one, ON) for one in both] == pytest.approx([BUILD_SECONDS] * 2)


def test_a_shape_outside_the_profile_widens_it_before_the_call_and_for_the_next_process(provider, tmp_path):
    one = linear(tmp_path / "model.onnx", [[1], [1]])
    call = loaded([one], [rows(2)]).session(0).bind(rows(7))
    assert provider.builds == 2
    assert call()[0].shape == (7, 1)
    backends.load(one, ON).bind(rows(7))()
    assert provider.builds == 2
    assert tensorrt.build_seconds(one, ON) == pytest.approx(2 * BUILD_SECONDS)


@pytest.mark.parametrize("name", ["x", "input:0"])
def test_where_no_profile_can_be_given_no_timed_call_builds_either(provider, tmp_path, channel, name):
    provider.is_partitioned = name == "x"
    one = model(tmp_path / "model.onnx", {name: (onnx.TensorProto.FLOAT, ["b", 2])})
    models = loaded([one], [rows(count, name) for count in range(1, 30)], together=False)
    assert set(timing.time_apart(models, 1, channel).latency_ns[0]) == {1}
    assert "trt_profile_min_shapes" not in provider.options[-1]
    assert provider.builds == 2


def test_a_call_that_meets_a_new_shape_by_itself_is_timed_again(provider, tmp_path):
    session = backends.load(linear(tmp_path / "model.onnx", [[1], [1]]), ON)
    assert timing._timed([lambda: [session.bind(rows(count))() for count in (1, 2, 3)]]) == [3]


def test_a_profile_whose_engine_is_never_found_again_is_given_up(provider, tmp_path):
    provider.forgets, one = True, linear(tmp_path / "model.onnx", [[1], [1]])
    for _ in range(5):
        loaded([one], [rows(2), rows(5)]).session(0).bind(rows(5))()
    assert provider.builds == 2


def test_a_growing_cache_is_built_for_once_and_not_for_each_token():
    widths = []

    def bind(feed):
        past, new = feed["past_key_values.0.key"].shape[2], feed["input_ids"].shape[1]
        assert feed["attention_mask"].shape == (1, past + new)
        widths.append(past)
        return lambda: {"logits": np.zeros((1, new, 4)), "present.0.key": np.zeros((1, 2, past + new, 8))}

    shapes = {"past_key_values.0.key": ["b", 2, "past", 8]}
    decoder = SimpleNamespace(shapes=shapes, longest_cache=0, bind=bind, outputs=dict)
    assert len(list(generate(step_through(decoder, decoder, {}, 51), Decoding([1, 2, 3], 51)))) == 48
    assert sorted(set(np.maximum.accumulate(widths))) == [0, 3, 49]
    assert widths[-1] == 49
