import json

import numpy as np
import pytest
from conftest import described, linear
from press_launcher import tasks
from press_launcher.failure import PressError
from press_launcher.inputs.examples import Example, Examples
from press_launcher.inputs.signature import Signature
from press_launcher.models.assets import Assets
from press_launcher.models.onnx_graph import Tensor
from press_launcher.tasks import text_generation
from press_launcher.tasks._classifier import Classifier
from press_launcher.tasks.feature_extraction import similarity

RANDOM = np.random.default_rng(0)
TOKENS, PICTURE, ROW = ("input_ids", ("b", "s")), ("pixels", ("b", 3, 8, 8)), ("x", ("b", 4))


@pytest.mark.parametrize(
    ("task", "takes", "gives", "says"),
    [
        ("text-classification", TOKENS, {"y": ("b", 2)}, {"hf_task": "text-classification"}),
        ("text-classification", TOKENS, {}, {"hf_task": "text-classification"}),
        ("text-classification", TOKENS, {"y": ("b", "n")}, {"architectures": ["BertForSequenceClassification"]}),
        ("text-classification", TOKENS, {"logits": ("b", 2), "last_hidden_state": ("b", "s", 8)}, {}),
        ("image-classification", PICTURE, {"prob": ()}, {}),
        ("image-classification", TOKENS, {}, {"hf_task": "image-classification"}),
        ("feature-extraction", TOKENS, {"y": ("b", "s", 8)}, {"hf_task": "feature-extraction"}),
        ("feature-extraction", TOKENS, {"last_hidden_state": ("b", "s", 8), "pooled": ("b", 8)}, {}),
        ("feature-extraction", PICTURE, {"logits_per_image": ("b", "n"), "image_embeds": ("b", 8)}, {}),
        ("text-generation", TOKENS, {"logits": ("b", "s", 9)}, {"hf_task": "text-generation-with-past"}),
        ("text-generation", TOKENS, {"logits": ()}, {"architectures": ["LlamaForCausalLM"]}),
        ("token-classification", TOKENS, {"logits": ("b", "s", 9)}, {"hf_task": "token-classification"}),
        ("token-classification", TOKENS, {"y": ()}, {"architectures": ["RobertaForTokenClassification"]}),
        ("tensors", TOKENS, {"logits": ("b", "s", 9)}, {"hf_task": "fill-mask"}),
        ("question-answering", TOKENS, {"start_logits": ("b", "s"), "end_logits": ("b", "s")}, {}),
        ("tensors", PICTURE, {"boxes": ("b", 84, 100)}, {}),
        ("tensors", ROW, {"logits": ("b", 8)}, {}),
    ],
)
def test_the_task_follows_from_the_recipe_the_config_or_the_graph(tmp_path, task, takes, gives, says):
    (tmp_path / "config.json").write_text(json.dumps(says))
    signature = Signature([Tensor(takes[0], "float32", takes[1])], {})
    outputs = [Tensor(name, "float32", shape) for name, shape in gives.items()]
    assert tasks.decide(tasks.Description(Assets(described(tmp_path / "a.onnx")), signature, outputs, [])) == task


def test_labels_make_a_classifier_of_a_model_whose_output_has_no_telling_name(tmp_path, measured):
    baseline, swapped = linear(tmp_path / "a", np.eye(3)), linear(tmp_path / "b", np.eye(3)[[0, 2, 1]])
    task, before, after = measured(baseline, swapped, x=np.eye(3), labels=np.array([0, 1, 1]))
    assert (task, list(before), before["accuracy"]["values"]) == ("tensors", ["accuracy"], [1, 1, 0])
    assert (after["accuracy"]["values"], after["agreement"]["values"]) == ([1, 0, 1], [1, 0, 0])
    assert measured(baseline, swapped, x=np.eye(3))[2]["agreement"]["label"] == "Agreement"


def test_the_users_task_holds_and_labels_that_it_cannot_use_are_told(tmp_path, measured, channel):
    one, other = (linear(tmp_path / name, np.eye(3), "logits") for name in "ab")
    task, _, after = measured(one, other, "feature-extraction", x=np.eye(3), labels=np.array([0, 1, 1]))
    assert (task, [score["label"] for score in after.values()]) == ("feature-extraction", ["Cosine similarity"])
    assert list(measured(one, other, x=np.eye(3), labels=np.array([0, 1, 3]))[2]) == ["agreement"]
    assert channel.notes()[:2] == [
        (
            "The labels were not used. "
            "A label can judge embeddings only as the similarity of two texts, and each row has one input."
        ),
        "Accuracy was not measured. The data has the label 3, and the model's classes are 0 to 2.",
    ]
    with pytest.raises(PressError, match="no task `poetry`"):
        measured(one, other, "poetry")


def test_outputs_that_do_not_fit_the_task_are_compared_as_they_are(tmp_path, measured, channel):
    one, other = (linear(tmp_path / name, np.ones(3)) for name in "ab")
    assert measured(one, other, "text-classification", x=np.eye(3))[2]["agreement"]["label"] == "Agreement"
    assert channel.notes()[0] == "The outputs do not fit the task, so they were compared as they are."
    assert measured(one, other, "text-generation", x=np.eye(3)) == ("text-generation", {}, {})
    assert channel.notes()[-1].startswith("The quality of b was not measured. The model takes no tokens")


def test_outputs_that_are_not_numbers_never_agree(tmp_path, measured):
    sound, broken = linear(tmp_path / "a", np.eye(2), "logits"), linear(tmp_path / "b", np.eye(2) * np.nan, "logits")
    for task in ("tensors", "feature-extraction"):
        assert measured(sound, broken, task, x=np.eye(2))[2]["agreement"]["values"] == [0, 0]
    assert similarity(np.ones(2), np.zeros(2)) == 0
    assert similarity(np.array([1.0, 0, -np.inf]), np.array([1.0, 1, -np.inf])) == pytest.approx(0.5**0.5)


def test_classes_that_two_models_number_differently_are_compared_by_their_names(tmp_path):
    model = tasks.Description(Assets(described(tmp_path / "a.onnx")), Signature([], {}), [], [])
    task, own = Classifier(model), Examples("file", "", [], labels=[1, 0, 0])
    task.align(own, Examples("file", "", [], labels=[0, 1, 1]))
    assert (own.labels, task.predicted_class(task.decode({"logits": np.array([[0.0, 9]])}, {}))) == ([0, 1, 1], 0)


def test_a_language_models_loss_and_divergence_are_torchs_and_an_embedding_is_the_mean_of_real_tokens(tmp_path):
    import torch

    logits, tokens = RANDOM.standard_normal((1, 6, 11), np.float32) * 30, RANDOM.integers(0, 11, (1, 6))
    feed = {"input_ids": tokens, "attention_mask": np.array([[1, 1, 1, 1, 0, 0]])}
    decode = text_generation.TextGeneration().decode
    found = decode({"logits": logits / 9}, feed)
    expected = torch.nn.functional.cross_entropy(torch.tensor(logits[0, :3] / 9), torch.tensor(tokens[0, 1:4]))
    assert float(found["loss"]) == pytest.approx(float(expected), rel=1e-5)
    assert found["tokens"].tolist() == logits[0, :4].argmax(axis=1).tolist()
    assert decode({"logits": logits * np.nan}, feed)["loss"] == text_generation.WORST_LOSS
    other = decode({"logits": logits / 7}, feed)
    sides = [torch.log_softmax(torch.tensor(logits[0, :4] / scale), -1) for scale in (7, 9)]
    expected = torch.nn.functional.kl_div(*sides, reduction="batchmean", log_target=True)
    assert text_generation.TextGeneration().scores()[2].of_input(other, found) == pytest.approx(float(expected), 1e-4)
    task = tasks.create(
        "feature-extraction", tasks.Description(Assets(described(tmp_path / "a")), Signature([], {}), [], [])
    )
    (pooled,) = task.predict([{"last_hidden_state": logits}], Example([feed])).values()
    assert pooled[0] == pytest.approx(logits[0, :4].mean(axis=0), abs=1e-4)
