from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from press_launcher import measure, quality, timing, verify
from press_launcher.failure import PressError
from press_launcher.input_set import InputSet
from press_launcher.inputs.signature import signature_of
from press_launcher.inputs.text import class_numbers

ON = {"target": {"provider": "CPUExecutionProvider", "device": "cpu"}, "threads": 1}
RANDOM = np.random.default_rng(0)


def model(path, inputs, operator="Identity"):
    values = [helper.make_tensor_value_info(name, kind, shape) for name, (kind, shape) in inputs.items()]
    node = helper.make_node(operator, [values[0].name] * (2 if operator == "MatMul" else 1), ["y"])
    graph = helper.make_graph([node], "g", values, [helper.make_empty_tensor_value_info("y")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return {"format": "onnx", "path": str(path), "olive": {"config": {}}}


def test_inputs_fit_both_models_and_follow_the_tokens(tmp_path):
    free = {
        "input_ids": (TensorProto.INT64, ["b", "s"]),
        "attention_mask": (TensorProto.INT64, ["b", "total"]),
        "position_ids": (TensorProto.INT64, ["b", "s"]),
        "past_key_values.0.key": (TensorProto.FLOAT, ["b", 3, "past", 8]),
    }
    feed = signature_of([model(tmp_path / "a", free)]).complete({"input_ids": np.array([[5, 6, 7]])}, RANDOM)
    assert feed["attention_mask"].tolist() == [[1, 1, 1]]
    assert feed["position_ids"].tolist() == [[0, 1, 2]]
    assert feed["past_key_values.0.key"].shape == (1, 3, 0, 8)

    baseline = model(tmp_path / "b", {"x": (TensorProto.FLOAT, ["b", 3, "h", "w"])})
    renamed = model(tmp_path / "c", {"image": (TensorProto.FLOAT16, [2, 3, 64, 64])})
    feed = signature_of([renamed, baseline]).complete({}, RANDOM)
    assert feed["x"] is feed["image"]
    assert (feed["x"].shape, feed["x"].dtype) == ((2, 3, 64, 64), np.float32)
    with pytest.raises(PressError, match="different inputs"):
        signature_of([model(tmp_path / "d", {"x": (TensorProto.FLOAT, [1, 64, 64, 3])}), baseline])


def test_labels_are_names_in_any_case_or_numbers_as_spreadsheets_write_them():
    rows = [{"label": label, "line": line} for line, label in enumerate(["positive", "Negative", "1.0", "0,00"], 2)]
    assert class_numbers(rows, {0: "NEGATIVE", 1: "POSITIVE"}) == [1, 0, 1, 0]
    # A model whose class names are numbers means them as names.
    assert class_numbers([{"label": "1", "line": 2}], {0: "1", 1: "2"}) == [0]
    with pytest.raises(PressError, match="“2” on line 9"):
        class_numbers([{"label": "2", "line": 9}], {0: "NEGATIVE", 1: "POSITIVE"})


def test_outputs_that_are_not_numbers_never_agree():
    sound, broken = np.array([[3.0, 1.0]]), np.array([[np.nan, np.nan]])
    assert quality.same_top_class(sound, broken) == quality.similarity(sound, broken) == 0
    assert quality.similarity(sound, np.zeros((1, 2))) == 0
    assert quality.similarity(np.array([1.0, 0, -np.inf]), np.array([1.0, 1, -np.inf])) == pytest.approx(0.5**0.5)


def test_each_round_gives_both_models_one_input_and_they_take_turns_to_go_first(channel, monkeypatch):
    monkeypatch.setattr(timing, "MOST_ROUNDS", 12)
    monkeypatch.setattr(timing, "WARM_UP_ROUNDS", 0)
    calls = []

    class Noting:
        def __init__(self, name):
            self.name = name

        def bind(self, feed):
            return lambda: calls.append((self.name, feed))

    samples = timing.time_interleaved([Noting("a"), Noting("b")], range(12), channel)
    assert [len(own) for own in samples] == [12, 12]
    assert "".join(name for name, _ in calls) == "abba" * 6
    assert [feed for _, feed in calls[::2]] == [feed for _, feed in calls[1::2]]
    assert {feed for _, feed in calls} == set(range(12))


def test_a_model_that_fails_where_its_baseline_runs_is_broken(tmp_path, channel):
    inputs = {"x": (TensorProto.FLOAT, ["a", "b"])}
    InputSet("synthesised", "", [{"x": np.ones((2, 3), np.float32)}], 2).save(tmp_path / "inputs")
    baseline, candidate = model(tmp_path / "a", inputs), model(tmp_path / "b", inputs, "MatMul")
    with pytest.raises(PressError) as failed:
        measure.measure({"file": tmp_path / "inputs", "baseline": baseline, "candidate": candidate, "on": ON}, channel)
    assert failed.value.code == "output-does-not-run"


def test_nodes_that_fell_back_to_the_cpu_are_told_and_a_whole_fall_back_fails(channel):
    cuda, cpu = "CUDAExecutionProvider", "CPUExecutionProvider"
    verify.check_placement(Counter({cuda: 7, cpu: 3}), cuda, channel)
    assert "3 of the model's 10 nodes" in channel.events("note")[0]["note"]["message"]
    with pytest.raises(PressError, match="took none"):
        verify.check_placement(Counter({cpu: 10}), cuda, channel)
