import json

import numpy as np
import pytest
from conftest import described, linear
from press_launcher import tasks
from press_launcher.failure import PressError
from press_launcher.inputs.labels import Label
from press_launcher.inputs.signature import Signature
from press_launcher.models.assets import Assets
from press_launcher.models.onnx_graph import Tensor

WEIGHTS = np.array([1.0, -2, 0.5, 1000])
RANDOM = np.random.default_rng(0)
# The last feature is always 1, so every number lies near 1,000.
ROWS = np.c_[RANDOM.standard_normal((200, 3)), np.ones(200)]
LABELS = ROWS @ WEIGHTS + RANDOM.standard_normal(200)


def description(folder, config, shape=("b", 1)):
    (folder / "config.json").write_text(json.dumps(config))
    signature = Signature([Tensor("input_ids", "int64", ("b", "s"))], {})
    outputs = [Tensor("logits", "float32", shape)] if shape else []
    return tasks.Description(Assets(described(folder / "a.onnx")), signature, outputs, [])


@pytest.mark.parametrize("column", [True, False])
def test_rmse_and_r2_are_those_of_their_definitions_on_the_same_resamples(tmp_path, measured, column):
    weights = [own[:, None] if column else own for own in (WEIGHTS, WEIGHTS + np.array([0.5, 0, 0, 0]))]
    models = [linear(tmp_path / name, own) for name, own in zip("ab", weights, strict=True)]
    task, *both = measured(*models, x=ROWS, labels=LABELS)
    assert (task, list(both[1])) == ("regression", ["rmse", "r2", "agreement"])
    first = np.random.RandomState(0).randint(200, size=200)
    for scores, own in zip(both, weights, strict=True):
        errors = ROWS @ own.ravel() - LABELS
        rmse = [np.linalg.norm(errors[rows]) / 200**0.5 for rows in (slice(None), first)]
        assert scores["rmse"]["values"][:2] == pytest.approx(rmse, abs=1e-4)
        r2 = 1 - np.sum(errors**2) / np.sum((LABELS - LABELS.mean()) ** 2)
        assert scores["r2"]["values"][0] == pytest.approx(r2, abs=1e-4)


@pytest.mark.parametrize(
    ("weights", "agreement"),
    [(WEIGHTS, 1), (WEIGHTS + np.array([0, 0, 0, 0.73]), 0.9), ([0, 0, 0, 1000], 0), ([np.nan] * 4, 0)],
)
def test_with_no_labels_an_offset_hides_no_damage(tmp_path, measured, weights, agreement):
    _, _, scores = measured(linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", weights), x=ROWS)
    assert scores["agreement"]["values"][0] == pytest.approx(agreement, abs=0.01)


def test_labels_on_another_scale_judge_nothing_since_a_constant_would_beat_the_baseline(tmp_path, measured, channel):
    sound, constant = linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", [0, 0, 0, 1000])
    _, before, after = measured(sound, constant, x=ROWS, labels=1000 + (LABELS - 1000) / 10)
    assert (before, after["agreement"]["values"][0]) == ({}, 0)
    assert "The baseline hardly predicts these labels" in channel.notes()[0]


def test_a_vector_is_scored_by_the_mean_r2_of_its_numbers(tmp_path, measured):
    weights = np.c_[WEIGHTS * 1e4, WEIGHTS[::-1] * [0, 1, 1, 1]]
    labels = ROWS @ weights + RANDOM.standard_normal((200, 2)) * [1e3, 0.1]
    sound, halved = linear(tmp_path / "a", weights), linear(tmp_path / "b", weights * [1, 0.5])
    task, before, after = measured(sound, halved, x=ROWS, labels=labels)
    errors = ROWS @ (weights * [1, 0.5]) - labels
    assert (task, before["r2"]["values"][0] > 0.99) == ("regression", True)
    assert after["r2"]["values"][0] == pytest.approx(1 - np.mean(np.mean(errors**2, 0) / labels.var(0)), abs=1e-3)


def test_what_cannot_be_scored_is_told(tmp_path, measured, channel):
    sound, broken = (linear(tmp_path / str(it[0]), it) for it in (WEIGHTS, [np.nan] * 4))
    assert list(measured(sound, broken, x=ROWS, labels=LABELS)[2]) == ["agreement"]
    assert list(measured(sound, sound, x=ROWS, labels=ROWS)[2]) == ["agreement"]
    two = 1000 + (LABELS > 1000) * 3
    assert list(measured(sound, sound, x=ROWS, labels=two)[2]) == ["agreement"]
    assert "rmse" in measured(sound, sound, "regression", x=ROWS * [0.6, 0.6, 0.6, 1.0015], labels=two)[2]
    assert list(dict.fromkeys(channel.notes())) == [
        "RMSE was not measured. The values do not vary, or some are not numbers.",
        "R² was not measured. The values do not vary, or some are not numbers.",
        "The labels were not used. They have 4 values for each input, and no output holds that or a score for each "
        "class.",
        "The labels were not used. They are only 1000 and 1003, which could be two classes or numbers to predict.",
    ]


@pytest.mark.parametrize("shape", [("b", 1), ("b", "n"), None])
def test_a_transformers_classifier_with_one_label_is_a_regression(tmp_path, shape):
    config = {"hf_task": "text-classification", "id2label": {"0": "LABEL_0"}}
    assert tasks.decide(description(tmp_path, config, shape)) == "regression"


def test_labels_are_read_as_spreadsheets_write_them_and_refused_where_they_could_mean_two_things(tmp_path):
    def read(*texts):
        model = description(tmp_path, {})
        return tasks.create("regression", model).read_labels([Label(text, 2) for text in texts], model)

    assert read("2.5", "\N{MINUS SIGN}1", "1e3") == read("2,5", "-1,000", "1000") == [2.5, -1, 1000]
    for texts in [("1,250", "800"), ("1,5", "2.5"), ("2.5", "high"), ("2.5", "NaN")]:
        with pytest.raises(PressError, match="on line 2 is not a plain number"):
            read(*texts)
