from collections import Counter

import numpy as np
import pytest
from conftest import ON, model, signature
from onnx import TensorProto
from press_launcher import backends
from press_launcher.backends import pinning
from press_launcher.building import verify
from press_launcher.failure import PressError
from press_launcher.inputs.examples import Examples, one_call_each
from press_launcher.inputs.labels import Label, class_numbers
from press_launcher.measuring import timing
from press_launcher.measuring.input_set import InputSet
from press_launcher.measuring.loaded_models import LoadedModels

RANDOM = np.random.default_rng(0)


def test_inputs_fit_both_models_and_follow_the_tokens(tmp_path):
    free = {
        "input_ids": (TensorProto.INT64, ["b", "s"]),
        "attention_mask": (TensorProto.INT64, ["b", "total"]),
        "position_ids": (TensorProto.INT64, ["b", "s"]),
        "past_key_values.0.key": (TensorProto.FLOAT, ["b", 3, "past", 8]),
    }
    feed = signature(model(tmp_path / "a", free)).complete({"input_ids": np.array([[5, 6, 7]])}, RANDOM)
    assert feed["attention_mask"].tolist() == [[1, 1, 1]]
    assert feed["position_ids"].tolist() == [[0, 1, 2]]
    assert feed["past_key_values.0.key"].shape == (1, 3, 0, 8)

    baseline = model(tmp_path / "b", {"x": (TensorProto.FLOAT, ["b", 3, "h", "w"])})
    renamed = model(tmp_path / "c", {"image": (TensorProto.FLOAT16, [2, 3, 64, 64])})
    feed = signature(renamed, baseline).complete({}, RANDOM)
    assert feed["x"] is feed["image"]
    assert (feed["x"].shape, feed["x"].dtype) == ((2, 3, 64, 64), np.float32)
    with pytest.raises(PressError, match="different inputs"):
        signature(model(tmp_path / "d", {"x": (TensorProto.FLOAT, [1, 64, 64, 3])}), baseline)


def test_labels_are_names_in_any_case_or_numbers_as_spreadsheets_write_them():
    rows = [Label(label, line) for line, label in enumerate(["positive", "Negative", "1.0", "0,00"], 2)]
    assert class_numbers(rows, {0: "NEGATIVE", 1: "POSITIVE"}) == [1, 0, 1, 0]
    # A model whose class names are numbers means them as names.
    assert class_numbers([Label("1", 2)], {0: "1", 1: "2"}) == [0]
    with pytest.raises(PressError, match="“2” on line 9"):
        class_numbers([Label("2", 9)], {0: "NEGATIVE", 1: "POSITIVE"})


def test_imagenets_synonyms_and_ids_are_labels_and_a_name_of_two_classes_is_not():
    classes = {0: "tench, Tinca tinca", 1: "crane", 2: "crane", 3: "golden retriever"}

    def numbers(*labels):
        return class_numbers([Label(label, 0) for label in labels], classes)

    assert numbers("tinca tinca", "Golden_Retriever") == [0, 3]
    assert numbers("n03000000", "n01440764", "n02000000", "n04000000") == [2, 0, 1, 3]
    with pytest.raises(PressError, match="names the classes 1, 2"):
        numbers("crane")


@pytest.fixture
def noting(monkeypatch):
    """Models that only note their calls, and how many of them were in memory."""
    calls, alive = [], set()

    class Noting:
        threads = 1

        def __init__(self, described, _on, _pinned):
            self.name = described["path"]
            alive.add(self.name)

        def __del__(self):
            alive.discard(self.name)

        def bind(self, feed):
            return lambda: calls.append((self.name, feed["x"].size, len(alive)))

    def models(names, together):
        feeds = ({"x": np.zeros(size)} for size in range(12))
        inputs = dict.fromkeys(names, InputSet(None, Examples("file", "", one_call_each(feeds))))
        return LoadedModels([{"path": name, "format": "onnx"} for name in names], inputs, ON, together, False), calls

    monkeypatch.setattr(backends, "load", Noting)
    monkeypatch.setattr(timing, "_warm_up", lambda *_: timing.VISIT_SECONDS / 3.5)
    for name in ("PAUSE_SECONDS", "WAKING_SECONDS", "ASKING_SECONDS", "SETTLED_SECONDS"):
        monkeypatch.setattr(timing, name, 0)
    monkeypatch.setattr(timing.OtherLoad, "cores", lambda _: 0)
    return models


def test_each_visit_gives_every_model_the_same_inputs_and_none_is_earlier_on_average(noting, channel, monkeypatch):
    monkeypatch.setattr(timing, "MOST_ROUNDS", 36)
    models, calls = noting("abc", together=True)
    timings = timing.time_together(models, 600, channel)
    assert (timings.calls_per_visit, [len(own) for own in timings.latency_ns]) == (3, [36, 36, 36])
    sizes = [[size for own, size, _ in calls if own == name] for name in "abc"]
    assert sizes[0] == sizes[1] == sizes[2]
    assert sorted(sizes[0][:12]) == list(range(12))
    orders = ["".join(name for name, *_ in calls[at : at + 9 : 3]) for at in range(0, len(calls), 9)]
    assert [order[::-1] for order in orders[::2]] == orders[1::2]
    assert len(set(orders)) > 2


def test_on_a_busy_machine_the_models_do_not_spin_and_take_turns_at_every_call(noting, channel, monkeypatch):
    monkeypatch.setattr(timing, "MOST_ROUNDS", 36)
    monkeypatch.setattr(timing.OtherLoad, "cores", lambda _: 10_000)
    models, calls = noting("ab", together=True)
    timings = timing.time_together(models, 600, channel)
    assert (timings.calls_per_visit, models.spins, len(timings.latency_ns[1])) == (1, False, 36)
    assert "".join(name for name, *_ in calls[-4:]) in ("abba", "baab")


def test_a_short_timing_has_the_lengths_of_the_whole_data():
    sizes = np.random.default_rng(0).lognormal(3, 0.6, 872).astype(int)
    inputs = InputSet(None, Examples("file", "", one_call_each({"x": np.zeros(size)} for size in sizes)))
    for rounds in (24, 50, 100):
        assert np.median(sizes[inputs.timing_order[:rounds]]) == pytest.approx(np.median(sizes), rel=0.06)


def test_a_model_leaves_the_timing_when_the_runner_says_that_it_has_enough(noting, channel, monkeypatch):
    def have_enough(samples, _calls):
        return [len(samples[0]) >= most for most in (120, 60, 120)]

    monkeypatch.setattr(channel, "have_enough", have_enough)
    timings = timing.time_together(noting("abc", together=True)[0], 600, channel)
    assert [len(own) for own in timings.latency_ns] == [120, 60, 120]


def test_models_that_do_not_fit_together_are_never_in_memory_together(noting, channel):
    models, calls = noting("ab", together=False)
    assert [len(own) for own in timing.time_apart(models, 0.1, channel).latency_ns] == [24, 24]
    assert {in_memory for *_, in_memory in calls} == {1}
    assert [feed for name, feed, _ in calls if name == "a"] == [feed for name, feed, _ in calls if name == "b"]
    assert "".join(name for name, *_ in calls[:8]) in ("aabbbbaa", "bbaaaabb")


@pytest.mark.parametrize("operator", ["MatMul", "NoSuchOperator"])
def test_a_model_that_fails_or_does_not_load_where_its_baseline_runs_is_broken(tmp_path, measured, operator):
    inputs = {"x": (TensorProto.FLOAT, ["a", "b"])}
    baseline, candidate = model(tmp_path / "a", inputs), model(tmp_path / "b", inputs, operator)
    with pytest.raises(PressError) as failed:
        measured(baseline, candidate, x=np.ones((2, 3), np.float32))
    assert failed.value.code == "output-does-not-run"


def test_nodes_that_fell_back_to_the_cpu_are_told_and_a_whole_fall_back_fails(channel):
    cuda, cpu = "CUDAExecutionProvider", "CPUExecutionProvider"
    verify.check_placement(Counter({cuda: 7, cpu: 3}), cuda, channel)
    assert "3 of the model's 10 nodes" in channel.events("note")[0]["note"]["message"]
    with pytest.raises(PressError, match="took none"):
        verify.check_placement(Counter({cpu: 10}), cuda, channel)


def test_each_thread_of_a_pool_gets_cores_of_its_own_and_the_caller_keeps_the_first():
    cores = [[0, 4], [1, 5], [2, 6], [3, 7]]
    assert pinning.for_pool(4, cores) == "2,6;3,7;4,8"
    assert pinning.for_pool(3, cores) == "2,6,4,8;3,7"
    assert pinning.for_pool(3, [[2, 3], [8]]) == "4;9"
    assert [pinning.for_pool(threads, cores) for threads in (1, 9)] == [None, None]
