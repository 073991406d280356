"""What the tasks do with long texts, odd labels and damage. The end-to-end tests hold their figures to PyTorch's."""

import json

import numpy as np
import pytest
from conftest import described
from press_launcher import tasks
from press_launcher.failure import PressError
from press_launcher.inputs.labels import labels_in
from press_launcher.inputs.parts import part_of
from press_launcher.inputs.signature import Signature
from press_launcher.measuring.scorers import Scorers
from press_launcher.models.assets import Assets
from press_launcher.models.onnx_graph import Tensor
from press_launcher.models.sentence_modules import SentenceModules

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "ada", "##s", "rome", "who", *map(str, range(100))]
TAGS = ["O", "B-PER", "B-LOC"]


@pytest.fixture
def encoded(tmp_path, channel):
    """A task and its examples, for a model that takes 16 tokens."""
    from transformers import BertTokenizer

    BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)}, model_max_length=16).save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(TAGS))}))

    def encoded(name, kind, rows, shape=("b", "s"), **more):
        rows = [{"line": at + 1, "texts": texts, "label": label} for at, (texts, label) in enumerate(rows)]
        data = {"name": "data", "kind": kind, "rows": rows, **more}
        signature = Signature([Tensor(it, "int64", shape) for it in ("input_ids", "attention_mask")], {})
        model = tasks.Description(Assets(described(tmp_path / "a.onnx")), signature, [], labels_in(data), kind)
        examples = (task := tasks.create(name, model)).encode(data, model, channel)
        if model.labels:
            labels = task.read_labels(model.labels, model)
            examples.labels = [None if row is None else labels[row] for row in examples.rows or range(len(labels))]
        return task, examples

    return encoded


def is_word(feed, word):
    return (feed["input_ids"] == WORDS.index(word)) * 9.0


def tagger(feed, knows_places=True):
    """It takes the second piece of `adas` for a place, which must not count."""
    places = is_word(feed, "rome") * knows_places + is_word(feed, "##s")
    return {"logits": np.stack([np.ones_like(places), is_word(feed, "ada"), places], axis=-1)}


def judged(task, examples, baseline, model, channel):
    """The model's scores by their keys, and the codes of its damage and doubts."""
    scorers = Scorers([("original", task, examples), ("model", task, examples)], True, False, None, channel)
    first, second = scorers.each
    for number, example in enumerate(examples.each):
        first.add(number, original := first.predict([baseline(feed) for feed in example.feeds], number), None)
        second.add(number, second.predict([model(feed) for feed in example.feeds], number), original)
    scorers.finish()
    evidence = next(it["evidence"] for it in second.scores if it["is_agreement"])
    codes = [it["code"] for it in evidence["damage"] + evidence["doubts"]]
    return {it["key"]: it["values"] for it in second.scores}, codes


@pytest.mark.parametrize("shape", [("b", "s"), (2, 12)])
def test_every_word_of_a_long_sentence_is_tagged_by_its_first_piece(encoded, shape):
    words = np.random.default_rng(0).choice(["the", "adas", "rome", "\N{ZERO WIDTH SPACE}"], 300).tolist()
    task, examples = encoded("token-classification", "entities", [(words, None)], shape)
    (example,) = examples.each
    tags = task.predict([tagger(feed) for feed in example.feeds], example)["tags"].tolist()
    assert len(example.feeds) > 20
    assert tags == [{"adas": "B-PER", "rome": "B-LOC"}.get(word, "O") for word in words]


def test_tags_of_any_scheme_give_seqevals_f1_and_other_types_are_refused(encoded, channel):
    from seqeval.metrics import f1_score

    words, predicted = ["ada", "the", "rome", "the"], ["B-PER", "O", "B-LOC", "O"]
    for tags in ("I-PER O I-LOC I-LOC", "B-PER O B-LOC I-LOC", "U-PER O B-LOC L-LOC", "per O loc loc"):
        task, examples = encoded("token-classification", "entities", [(words, tags)] * 3)
        scores, _ = judged(task, examples, tagger, tagger, channel)
        assert scores["f1"][0] == f1_score([["B-PER", "O", "B-LOC", "I-LOC"]], [predicted]) == 0.5
    with pytest.raises(PressError, match=r"types of entity are PERSON\. The model's are LOC, PER"):
        encoded("token-classification", "entities", [(words, "B-PERSON O O O")])


def test_a_rare_type_of_entity_that_is_lost_is_damage_though_the_f1_hardly_moves(encoded, channel):
    rows = [(["ada", str(at % 100), "ada", str(at // 100), "ada"], "B-PER O B-PER O B-PER") for at in range(400)]
    task, examples = encoded("token-classification", "entities", rows + [(["rome"], "B-LOC")] * 15)
    scores, codes = judged(task, examples, tagger, lambda feed: tagger(feed, knows_places=False), channel)
    assert scores["f1"][0] > 0.99
    assert codes == ["class-lost"]
    task, examples = encoded("token-classification", "text", [([f"the {at}"], None) for at in range(80)])
    assert judged(task, examples, tagger, tagger, channel)[1] == ["hardly-varies"]


def reader(feed):
    """It answers from `ada` to `rome`, in the question too, and else points at the first token."""
    first = is_word(feed, "[CLS]") * 0.7
    return {"start_logits": is_word(feed, "ada") + first, "end_logits": is_word(feed, "rome") + first}


@pytest.mark.parametrize("shape", [("b", "s"), (1, 14)])
def test_an_answer_is_found_anywhere_in_a_long_context_and_never_in_the_question(encoded, channel, shape):
    rows = [(["ada rome who" * 9, f"{'the ' * at}Ada {at} Rome{' the' * 9}"], f'["ada {at} rome"]') for at in range(70)]
    task, examples = encoded("question-answering", "questions", [*rows, (["who", "the the"], "[]")], shape)
    scores, codes = judged(task, examples, reader, reader, channel)
    assert (scores["exact_match"], codes) == ([1] * 71, [])


def test_answers_that_change_leave_doubt_unless_labels_judge_them(encoded, channel):
    def other(feed):
        return reader(feed) | ({"end_logits": is_word(feed, "ada")} if feed["input_ids"][0, 4] % 8 == 0 else {})

    task, examples = encoded("question-answering", "questions", [(["who", f"ada {at} rome"], None) for at in range(80)])
    scores, codes = judged(task, examples, reader, other, channel)
    assert (np.mean(scores["agreement"]), codes) == (1 - 0.5 / 8, ["large-error"])


def test_a_table_of_pairs_is_ranked_by_query(encoded, channel):
    rows = [([query, word], grade) for query in "123" for word, grade in [("the", "0"), ("ada", "0"), ("rome", "1")]]
    task, examples = encoded("reranking", "text", rows)

    def ranker(feed):
        return {"logits": (is_word(feed, "ada") * 2 + is_word(feed, "rome")).sum(axis=1, keepdims=True)}

    scores, codes = judged(task, examples, ranker, ranker, channel)
    assert (scores["ndcg_at_10"], codes) == (pytest.approx([1 / np.log2(3)] * 3), ["too-few-rows"])


def test_every_part_of_a_retrieval_set_keeps_the_whole_corpus(encoded):
    rows = [([str(at)], json.dumps({at % 3: 1})) for at in range(20)]
    _, examples = encoded("feature-extraction", "retrieval", rows, passages=["the", "ada", "rome"])
    assert [label is None for label in part_of(examples, "check").labels] == [True] * 3 + [False] * 9


@pytest.mark.parametrize(
    ("modes", "expected"),
    [(["cls", "max"], [1, 4, 3, 4]), (["weightedmean"], [7 / 3, 4 / 3]), (["lasttoken"], [3, 0]), (["mean"], [2, 2])],
)
def test_pooling(modes, expected):
    assert SentenceModules(modes).embed(np.array([[1, 4], [3, 0]])) == pytest.approx(expected)
