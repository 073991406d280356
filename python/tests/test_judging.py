"""Labels of each kind, the user's metric, and the evidence that reaches the runner."""

import numpy as np
import onnx
import pytest
from conftest import described, linear
from onnx import TensorProto, helper
from press_launcher.inputs.labels import Label, several_classes
from press_launcher.measuring import scoring

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.standard_normal((300, 4))
WEIGHTS = RANDOM.standard_normal((4, 3))


def graph(path, nodes, outputs, weights=WEIGHTS):
    """`h` is the input times the weights."""
    start = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["b", 4])
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"]), *nodes]
    body = helper.make_graph(nodes, "g", [start], outputs, [onnx.numpy_helper.from_array(np.float32(weights), "w")])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=9), path)
    return described(path)


def floats(name, width):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["b", width])


def found(scores, kind):
    return [it["message"] for score in scores.values() for it in score["evidence"][kind]]


@pytest.mark.parametrize("operator", ["Sigmoid", "Identity"])
@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), (False, True), ("no", "Yes")])
def test_one_probability_or_logit_is_a_binary_classifier(tmp_path, measured, operator, classes):
    models = [
        graph(tmp_path / str(at), [helper.make_node(operator, ["h"], ["y"])], [floats("y", 1)], WEIGHTS[:, at : at + 1])
        for at in (0, 1)
    ]
    is_positive = ROWS @ WEIGHTS > 0
    _, before, after = measured(*models, x=ROWS, labels=np.array(classes)[is_positive[:, 0].astype(int)])
    assert np.mean(before["accuracy"]["values"]) == 1
    assert np.mean(after["accuracy"]["values"]) == np.mean(is_positive[:, 0] == is_positive[:, 1])


def test_several_labels_at_once_are_scored_by_f1_and_a_lost_one_is_named(tmp_path, measured):
    sound, lacking = linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", WEIGHTS * [1, 1, 0])
    labels = ROWS @ WEIGHTS > 0
    task, before, after = measured(sound, lacking, x=ROWS, labels=labels)
    kept, lost = labels[:, :2].sum(), labels[:, 2].sum()
    assert (task, before["f1"]["values"][0]) == ("multi-label-classification", 1)
    assert after["f1"]["values"][0] == pytest.approx(2 * kept / (2 * kept + lost))
    assert f"the original gives class 2 {lost} times, and the model agrees on none of them" in found(after, "damage")
    names = {0: "toxic", 1: "insult", 2: "threat"}
    written = ["Threat; toxic", "['insult']", "[0, 1, 1]", "[]"]
    assert [several_classes(Label(text, 2), names) for text in written] == [[2, 0], [1], [1, 2], []]


@pytest.mark.parametrize("classes", [[3, 7, -9], ["setosa", "versicolor", "virginica"]])
def test_a_label_beside_probabilities_is_the_prediction(tmp_path, measured, classes):
    is_text = isinstance(classes[0], str)
    kind = TensorProto.STRING if is_text else TensorProto.INT64

    def model(name, weights):
        named = {"classlabels_strings" if is_text else "classlabels_int64s": classes, "domain": "ai.onnx.ml"}
        settings = {"coefficients": weights.ravel().tolist(), "intercepts": [0.0] * 3, "post_transform": "SOFTMAX"}
        linear_named = {key.replace("int64s", "ints"): value for key, value in named.items()}
        nodes = [
            helper.make_node("LinearClassifier", ["h"], ["output_label", "p"], **settings, **linear_named),
            helper.make_node("ZipMap", ["p"], ["output_probability"], **named),
        ]
        maps = helper.make_map_type_proto(kind, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
        maps = helper.make_value_info("output_probability", helper.make_sequence_type_proto(maps))
        return graph(tmp_path / name, nodes, [helper.make_tensor_value_info("output_label", kind, ["b"]), maps])

    labels = np.array(classes)[(ROWS @ WEIGHTS).argmax(1)]
    _, before, after = measured(model("a", np.eye(3)), model("b", np.eye(3) * 1e-4), x=ROWS, labels=labels)
    assert np.mean(before["accuracy"]["values"]) == np.mean(after["accuracy"]["values"]) == 1
    assert "output `output_probability`" in found(after, "damage")[0]


def test_a_rare_class_that_is_lost_and_labels_that_tell_nothing_are_found(tmp_path, measured):
    rows = np.c_[ROWS[:, :3], np.ones(300)]
    rare = np.array([[0, 1], [0, 0], [0, 0], [0, -1.6]])
    sound, never = linear(tmp_path / "a", rare, "logits"), linear(tmp_path / "b", rare * [[0], [0], [0], [1]], "logits")
    damage = found(measured(sound, never, x=rows, labels=(rows[:, 0] > 1.6).astype(int))[2], "damage")
    assert damage[0].startswith("the original rightly gives class 1 ")
    one, other = (
        linear(tmp_path / "c", WEIGHTS, "logits"),
        linear(tmp_path / "d", WEIGHTS + 0.9 * np.eye(4, 3), "logits"),
    )
    useless = np.where(np.arange(300) % 3, 0, 1)
    assert "the labels cannot judge that" in " ".join(found(measured(one, other, x=ROWS, labels=useless)[2], "damage"))


def test_a_classifiers_other_outputs_count(tmp_path, measured):
    def model(name, operator):
        nodes = [helper.make_node("Softmax", ["h"], ["scores"]), helper.make_node(operator, ["x", "x"], ["box"])]
        return graph(tmp_path / name, nodes, [floats("scores", 3), floats("box", 4)])

    after = measured(model("a", "Add"), model("b", "Sub"), x=ROWS, labels=(ROWS @ WEIGHTS).argmax(1))[2]
    assert found(after, "damage") == ["output `box`: every value is now 0"]


def test_too_few_different_inputs_and_answers_that_hardly_vary_leave_doubt(tmp_path, measured):
    one, other = (linear(tmp_path / name, WEIGHTS, "logits") for name in "ab")
    repeated = np.tile(ROWS[:30], (10, 1))
    assert found(measured(one, other, x=repeated)[2], "doubts") == [
        "30 different inputs are too few to rule out damage"
    ]
    alike = ROWS[0] + ROWS / 1000
    assert found(measured(one, other, x=alike)[2], "doubts") == ["the original's answers hardly vary over these inputs"]


def test_an_original_that_gives_only_nan_has_no_score_and_is_told(tmp_path, measured, channel):
    one, other = (linear(tmp_path / name, WEIGHTS * np.nan) for name in "ab")
    assert measured(one, other, x=ROWS)[2] == {}
    assert channel.notes()[0] == (
        "The original gives NaN or infinity: output `y`: 900 values are NaN, on 300 of 300 inputs (rows 1 to 300)."
    )


@pytest.mark.parametrize(("scale", "is_in_doubt"), [(0.02, False), (1.0, True)])
def test_a_random_original_sets_the_floor(tmp_path, measured, channel, scale, is_in_doubt):
    nodes = [
        helper.make_node("RandomNormalLike", ["h"], ["n"], scale=scale),
        helper.make_node("Add", ["h", "n"], ["y"]),
    ]
    after = measured(*(graph(tmp_path / name, nodes, [floats("y", 3)]) for name in "ab"), x=ROWS)[2]
    assert after["agreement"]["floor"] == pytest.approx(after["agreement"]["values"][0], abs=0.3 * scale)
    assert (bool(found(after, "doubts")), found(after, "damage")) == (is_in_doubt, [])
    assert channel.notes()[0].startswith("The original is random")


def test_models_that_are_loaded_in_turn_score_the_same(tmp_path, measured, monkeypatch):
    models = linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", WEIGHTS + 0.1)
    together = measured(*models, x=ROWS)
    monkeypatch.setattr(scoring, "MOST_ON_DISK", 10_000)
    assert measured(*models, how={"together": False}, x=ROWS) == together


HEAD = "NAME = 'Mean error'\nHIGHER_IS_BETTER = False\n"


def test_the_users_metric_comes_first_and_takes_the_same_resamples(tmp_path, measured):
    models, labels = (linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", WEIGHTS * 2)), ROWS @ WEIGHTS + 1
    source = HEAD + "def metric(predictions, labels):\n    return abs(predictions - labels).mean()"
    _, before, after = measured(*models, metric=source, x=ROWS, labels=labels)
    errors = abs(ROWS @ WEIGHTS - 1).mean(1)
    first = np.random.RandomState(0).randint(300, size=300)
    assert after["mean_error"]["values"][:2] == pytest.approx([errors.mean(), errors[first].mean()], 1e-5)
    assert (next(iter(after)), before["mean_error"]["values"][0]) == ("mean_error", pytest.approx(1, 1e-5))
    # It may count decisions, so its interval is widened by the number of inputs. The task's own scores are continuous.
    assert {key: it["inputs"] for key, it in after.items() if it["inputs"]} == {"mean_error": 300}


def test_a_metric_that_is_0_for_the_baseline_drops_in_points(tmp_path, measured):
    source = HEAD + "def metric(predictions, labels):\n    return (predictions > 50).mean()"
    both = measured(linear(tmp_path / "a", WEIGHTS), linear(tmp_path / "b", WEIGHTS * 99), metric=source, x=ROWS)[1:]
    assert [it["mean_error"]["unit"] for it in both] == ["points", "points"]


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (HEAD + "def metric(p, l):\n    x = 1\n    return x / 0", "own.py, line 5: ZeroDivisionError"),
        (
            HEAD + "def metric(p, l):\n    if l is None:\n        return float('nan')\n    return 1",
            "line 5: `metric` gave nan",
        ),
        (HEAD + "def metric(p, l):\n    return None", "own.py, line 4: TypeError"),
        (HEAD + "def metric(p, l:\n", "own.py, line 3: SyntaxError"),
        (HEAD + "raise SystemExit(3)", "own.py, line 3: SystemExit"),
        ("NAME = 'a'\ndef metric(p, l):\n    return 1", "own.py has no HIGHER_IS_BETTER"),
    ],
)
def test_a_metric_that_fails_is_told_with_its_line_and_leaves_doubt(tmp_path, measured, source, fault):
    after = measured(*(linear(tmp_path / name, WEIGHTS) for name in "ab"), metric=source, x=ROWS)[2]
    assert list(after) == ["agreement"]
    assert [fault in doubt for doubt in found(after, "doubts")] == [True]
