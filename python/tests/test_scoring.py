"""Scoring takes short cuts: batches, several callers, and outputs that were kept. None may change a score."""

import numpy as np
import onnx
import pytest
from conftest import ON, described, linear
from onnxruntime.quantization import quantize_dynamic
from press_launcher.backends.onnx_runtime import OnnxSession
from press_launcher.comparing.distance import Distance
from press_launcher.measuring import batching, loaded_models, output_cache, scoring, timing
from press_launcher.measuring.inference import Inference

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.standard_normal((8, 3))
# Their ranges differ, so a quantiser that takes one for a whole batch ruins the small ones.
ROWS = (RANDOM.standard_normal((200, 8)) * 10.0 ** RANDOM.integers(-3, 2, (200, 1))).astype(np.float32)
LABELS = (ROWS @ WEIGHTS).argmax(1)


@pytest.fixture
def batch_sizes(monkeypatch):
    """Of each call that scoring makes."""
    sizes, bind, timer = [], OnnxSession.bind, timing.time_together

    def untold(*arguments):
        before = len(sizes)
        found = timer(*arguments)
        del sizes[before:]
        return found

    monkeypatch.setattr(OnnxSession, "bind", lambda self, feed: sizes.append(len(feed["x"])) or bind(self, feed))
    monkeypatch.setattr(timing, "time_together", untold)
    return sizes


@pytest.fixture
def pair(tmp_path):
    original = linear(tmp_path / "original.onnx", WEIGHTS, "logits")
    quantize_dynamic(original["path"], tmp_path / "int8.onnx", reduce_range=True)
    return original, described(tmp_path / "int8.onnx")


def test_batches_and_several_callers_give_the_scores_of_single_calls(pair, measured, batch_sizes, monkeypatch):
    monkeypatch.setattr(loaded_models, "LEAST_BYTES", 0)
    quick = measured(*pair, how={"on": ON | {"threads": 2}}, x=ROWS, labels=LABELS)
    # The original's rows went in batches, and the quantised model's did not.
    assert max(batch_sizes) == 64
    assert 200 < len(batch_sizes) < 260
    monkeypatch.setattr(batching, "FEWEST_INPUTS", 10**9)
    slow = measured(*pair, x=ROWS, labels=LABELS)
    for one, other in zip(quick[1:], slow[1:], strict=True):
        assert {key: it["values"] for key, it in one.items()} == {key: it["values"] for key, it in other.items()}
    assert np.mean(quick[2]["accuracy"]["values"]) > 0.95


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x - x.mean(0),
        lambda x: x.sum(0, keepdims=True),
        lambda x: x.reshape(1, 8),
        lambda x: x * (len(x) < 10),
        lambda x: x * (np.nan if (x == ROWS[100, 0]).any() else 1),
    ],
)
def test_a_model_whose_rows_bear_on_each_other_is_not_batched(call):
    feeds = {number: {"x": row[None]} for number, row in enumerate(ROWS)}
    with pytest.raises(batching.BatchesDifferError):
        batching.run_in_batches(feeds, lambda each: [{"y": call(feed["x"])} for feed in each])


def test_outputs_are_kept_by_the_content_of_model_and_input(tmp_path, measured, batch_sizes, monkeypatch):
    monkeypatch.setattr(output_cache, "LEAST_SECONDS", 0)
    monkeypatch.setattr(batching, "FEWEST_INPUTS", 10**9)
    (kept := tmp_path / "kept").mkdir()

    def run(weights, rows, conditions="one machine"):
        """The accuracy, and about how many hundred calls it took."""
        batch_sizes.clear()
        both = linear(tmp_path / "a.onnx", WEIGHTS, "logits"), linear(tmp_path / "b.onnx", weights, "logits")
        how = {"outputs": {"folder": str(kept), "conditions": conditions}}
        scores = measured(*both, how=how, x=rows, labels=(rows @ WEIGHTS).argmax(1))[2]
        return np.mean(scores["accuracy"]["values"]), len(batch_sizes) // 100

    assert run(2 * WEIGHTS, ROWS[:100]) == (1, 2)
    assert run(2 * WEIGHTS, ROWS[99::-1]) == (1, 0)
    assert run(2 * WEIGHTS, ROWS) == (1, 2)
    assert run(-WEIGHTS, ROWS) == (0, 2)
    assert run(-WEIGHTS, ROWS, "another") == (0, 4)
    for file in kept.iterdir():
        whole = file.read_bytes()
        file.write_bytes(whole[:2000] + bytes(2000) + whole[4000:])
    assert run(-WEIGHTS, ROWS) == (0, 4)


@pytest.mark.parametrize("together", [True, False])
def test_predictions_that_do_not_fit_in_memory_are_scored_in_parts(pair, measured, monkeypatch, together):
    whole = measured(*pair, x=ROWS, labels=LABELS)
    monkeypatch.setattr(scoring, "MOST_IN_MEMORY", 3000)
    monkeypatch.setattr(scoring, "MOST_ON_DISK", 20_000)
    assert measured(*pair, how={"together": together}, x=ROWS, labels=LABELS) == whole


def test_with_no_time_left_a_few_rows_are_scored_and_they_are_called_too_few(pair, measured):
    _, baseline, own = measured(*pair, how={"scoring_seconds": 1e-9}, x=ROWS, labels=LABELS)
    assert len(baseline["accuracy"]["values"]) == len(own["accuracy"]["values"]) == scoring.FEWEST_IN_A_HURRY
    assert own["agreement"]["evidence"]["doubts"][0]["code"] == "too-few-rows"


def test_a_failing_input_is_named_when_its_batch_fails(tmp_path, measured):
    table = onnx.numpy_helper.from_array(WEIGHTS.astype(np.float32), "table")
    ends = [[onnx.helper.make_tensor_value_info(*it)] for it in (("x", 7, ["b"]), ("logits", 1, ["b", 3]))]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Gather", ["table", "x"], ["logits"])], "g", *ends, [table])
    opsets = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=9), file := tmp_path / "m.onnx")
    with pytest.raises(Exception, match="fails on input 77 of your data"):
        measured(described(file), described(file), x=np.where(np.arange(100) == 76, 99, 1))


def expected(logits, changed):
    distance = Distance()
    for own, baseline in zip(changed, logits, strict=True):
        distance.add(own[None], baseline[None])
    turned = np.sum(changed.argmax(1) != logits.argmax(1))
    return distance.expected_drop(turned, of_accuracy=True), distance.expected_drop(turned, of_accuracy=False)


def test_the_distance_between_probabilities_foretells_the_drop_of_a_calibrated_model():
    logits = RANDOM.standard_normal((30_000, 3)) * 4
    changed = logits + RANDOM.standard_normal(logits.shape) * 0.6
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    lost = 100 * np.mean(chances.max(1) - chances[np.arange(len(logits)), changed.argmax(1)])
    turned = 100 * np.mean(logits.argmax(1) != changed.argmax(1))
    assert expected(logits[:2000], changed[:2000]) == pytest.approx((lost, turned), rel=0.25)
    # Scores that are no logits say nothing of how many answers change.
    assert expected(logits[:2000] / 1000, changed[:2000] / 1000) == (None, None)


def test_progress_moves_while_a_model_runs_and_not_only_afterwards(tmp_path, measured, channel, monkeypatch):
    monkeypatch.setattr("press_launcher.channel.PROGRESS_INTERVAL_SECONDS", 0)
    call, seen = Inference._call, set()

    def watched(self, feed):
        seen.update(it["fraction"] for it in channel.events("progress")[-1:] if "model 2" in it["detail"])
        return call(self, feed)

    monkeypatch.setattr(Inference, "_call", watched)
    monkeypatch.setattr(Inference, "_in_batches", lambda *_: {})
    monkeypatch.setattr("press_launcher.measuring.loaded_models.LoadedModels.callers", lambda *_: 1)
    measured(*(linear(tmp_path / name, np.eye(3), "y") for name in "ab"), x=np.random.default_rng(0).random((40, 3)))
    assert len(seen) >= 38
    assert 0.5 < min(seen) < max(seen) < 1
