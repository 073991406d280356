"""Greedy decoding and the settings behind it. The end-to-end tests hold whole models to PyTorch's answers."""

import json

import numpy as np
import pytest
from conftest import described
from press_launcher import tasks
from press_launcher.backends import greedy
from press_launcher.failure import PressError
from press_launcher.inputs.labels import labels_in
from press_launcher.inputs.signature import Signature
from press_launcher.models.assets import Assets
from press_launcher.models.generation import decoding_of
from press_launcher.models.onnx_graph import Tensor
from press_launcher.predicting.decoding import generate, optimum_name

ENGLISH = ["Two men are sitting on the grass in the park.", "A brown dog is running through the water."]
FRENCH = ["Deux hommes sont assis sur l'herbe dans le parc.", "Un chien brun court dans l'eau."]
SPANISH = ["Dos hombres están sentados en la hierba del parque.", "Un perro marrón corre por el agua."]
T5 = {"translation_en_to_de": {"prefix": "de: "}, "translation_en_to_fr": {"prefix": "fr: "}, "summarization": {}}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"min_length": 12, "no_repeat_ngram_size": 2, "forced_bos_token_id": 5, "forced_eos_token_id": 2},
        {"repetition_penalty": 1.6, "bad_words_ids": [[7]], "suppress_tokens": [4, 9], "begin_suppress_tokens": [6]},
        {"max_new_tokens": 5, "eos_token_id": [2, 11], "no_repeat_ngram_size": 1},
    ],
)
def test_the_settings_give_what_they_give_in_transformers(tmp_path, settings):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in (("layers", 1), ("ffn_dim", 16))}
    model = transformers.BartForConditionalGeneration(
        transformers.BartConfig(vocab_size=16, d_model=32, init_std=0.5, **sizes)
    )
    usual = {"decoder_start_token_id": 2, "eos_token_id": 2, "pad_token_id": 1, "max_length": 24}
    model.eval().generation_config = transformers.GenerationConfig(**usual | settings)
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "generation_config.json").write_text(json.dumps(usual | settings))
    how, answers = decoding_of(Assets(described(tmp_path / "a.onnx"))), set()
    for text in torch.randint(3, 16, (6, 1, 7)):

        def step(tokens, text=text):
            return model(text, decoder_input_ids=torch.tensor([tokens])).logits[0, -1].detach().numpy()

        answers.add(own := (*how.prompt, *(token for token, _ in generate(step, how))))
        assert list(own) == model.generate(text)[0].tolist()
    assert len(answers) > 1


def description(folder, sources, targets, columns):
    (folder / "config.json").write_text(json.dumps({"task_specific_params": T5}))
    rows = [{"line": 1, "texts": [source], "label": target} for source, target in zip(sources, targets, strict=True)]
    data, signature = {"rows": rows, "columns": columns}, Signature([Tensor("input_ids", "int64", (1, "s"))], {})
    outputs = [Tensor(greedy.SEQUENCES, "int64", (1, "s"))]
    return tasks.Description(
        Assets(described(folder / "a.onnx")), signature, outputs, labels_in(data), "parallel", data
    )


@pytest.mark.parametrize(
    ("sources", "targets", "columns", "prefix"),
    [
        (ENGLISH, FRENCH, ["1", "2"], "fr: "),
        (FRENCH, ENGLISH, ["source", "target"], "fr: "),
        (FRENCH, ENGLISH, ["de-DE", "en_US"], "de: "),
    ],
)
def test_the_direction_follows_from_the_columns_or_their_texts(tmp_path, sources, targets, columns, prefix):
    model = description(tmp_path, sources, targets, columns)
    texts = tasks.create(tasks.decide(model), model).arrange(sources, targets, model)
    assert (texts.sources, texts.targets, texts.settings["prefix"]) == (ENGLISH, FRENCH, prefix)


def test_a_language_that_the_model_lacks_is_named_and_short_targets_are_summaries(tmp_path):
    model = description(tmp_path, ENGLISH, SPANISH, ["1", "2"])
    with pytest.raises(PressError, match="are en and es, and the model translates en to de, en to fr"):
        tasks.create("translation", model).arrange(ENGLISH, SPANISH, model)
    assert tasks.decide(description(tmp_path, [text * 5 for text in ENGLISH], ENGLISH, ["1", "2"])) == "summarization"


def test_nan_scores_show_in_the_outputs():
    how = greedy.continuation_of({"input_ids": np.array([[1, 2]])})
    assert np.isnan(greedy.as_outputs(generate(lambda _: np.full(4, np.nan), how))["scores"]).all()


def test_the_tensors_of_model_builders_whisper_get_optimums_names():
    names = ["audio_features", "past_key_self_0", "present_value_self_11", "present_key_cross_2", "past_key_cross_2"]
    assert [optimum_name(name) for name in [*names, "logits"]] == [
        "input_features",
        "past_key_values.0.decoder.key",
        "present.11.decoder.value",
        "past_key_values.2.encoder.key",
        "past_key_values.2.encoder.key",
        "logits",
    ]
