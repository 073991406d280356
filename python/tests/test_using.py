"""Saving and trying models that take arrays, and the parts of a server. The end-to-end tests have the other tasks."""

import json
import runpy
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from conftest import ON, linear
from press_launcher.models.onnx_graph import Interface, Tensor
from press_launcher.predicting.spans import entities_of
from press_launcher.serving import open_inference
from press_launcher.serving.joining import joining_for
from press_launcher.using import answers, disagreements, saving, trying
from seqeval.metrics.sequence_labeling import get_entities

RANDOM = np.random.default_rng(0)
ROWS, WEIGHTS = RANDOM.standard_normal((80, 6)).astype(np.float32), RANDOM.standard_normal((6, 3))


def in_use(folder, model, labels):
    np.savez(folder / "data.npz", x=ROWS, labels=labels)
    data = {"name": "data", "kind": "arrays", "rows": [], "file": str(folder / "data.npz"), "label_array": "labels"}
    (folder / "data.json").write_text(json.dumps(data))
    return {"model": model, "on": ON, "data": folder / "data.json", "task": None, "commit": None, "runs_here": True}


def saved(folder, of, channel, restores_names=True):
    shutil.copytree(folder / "output", folder / "saved/model")
    request = {"of": of, "output": folder / "output", "folder": folder / "saved", "private": [str(folder)]}
    found = saving.package(request | {"restores_names": restores_names}, channel)
    return found, runpy.run_path(str(folder / "saved/predict.py"))["load"]()


@pytest.mark.parametrize(
    ("task", "weights", "labels", "key"),
    [
        ("tensors", WEIGHTS, (ROWS @ WEIGHTS).argmax(1), "label"),
        ("tensors", WEIGHTS[:, :1], (ROWS @ WEIGHTS[:, 0] > 0).astype(int), "label"),
        ("multi-label-classification", WEIGHTS, (ROWS @ WEIGHTS > 0).astype(int), "labels"),
        ("regression", WEIGHTS, ROWS @ WEIGHTS, "values"),
    ],
)
def test_a_saved_script_gives_each_rows_label(tmp_path, channel, task, weights, labels, key):
    (tmp_path / "output").mkdir()
    found, predict = saved(tmp_path, in_use(tmp_path, linear(tmp_path / "output/a.onnx", weights), labels), channel)
    assert (found["intake"]["task"], found["checked_rows"], channel.notes()) == (task, 4, [])
    rows = [it[key] for it in predict(str(tmp_path / "data.npz"))["rows"]]
    if key == "labels":
        rows = [[str(at) in row for at in range(3)] for row in rows]
    assert np.allclose(np.array(rows, float), labels, atol=1e-5)
    assert predict(json.dumps(ROWS[0].tolist()))[key] == predict(ROWS[:2].tolist())["rows"][0][key]
    with pytest.raises(ValueError, match="`x` has the shape"):
        predict("[1, 2]")


@pytest.mark.parametrize("name", ["logits", "logits_Q4"])
def test_a_saved_graph_loses_its_paths_and_its_script_runs_with_either_name(tmp_path, channel, name):
    (tmp_path / "output").mkdir()
    model = linear(file := tmp_path / "output/a.onnx", WEIGHTS, "logits_Q4")
    (graph := onnx.load(file)).graph.node[0].doc_string = f"{tmp_path}/train.py, line 3"
    onnx.save(graph, file)
    _, predict = saved(tmp_path, in_use(tmp_path, model, (ROWS @ WEIGHTS).argmax(1)), channel, name == "logits")
    graph = onnx.load(tmp_path / "saved/model/a.onnx").graph
    assert (graph.output[0].name, graph.node[0].doc_string) == (name, "")
    assert predict(ROWS[0].tolist())["label"] == str((ROWS[0] @ WEIGHTS).argmax())


def test_a_script_reads_lines_as_windows_saves_them(tmp_path, channel):
    (tmp_path / "output").mkdir()
    labels = (ROWS @ WEIGHTS).argmax(1)
    saved(tmp_path, in_use(tmp_path, linear(tmp_path / "output/a.onnx", WEIGHTS), labels), channel)
    lines = "".join(f"{row}\r\n" for row in ROWS[:2].tolist()).encode("utf-8-sig")
    printed = subprocess.check_output([sys.executable, tmp_path / "saved/predict.py"], input=lines)
    assert [int(json.loads(line)["label"]) for line in printed.splitlines()] == labels[:2].tolist()


def test_a_script_that_prepares_its_inputs_otherwise_is_reported(tmp_path, channel):
    (tmp_path / "output").mkdir()
    of = in_use(tmp_path, linear(tmp_path / "output/a.onnx", WEIGHTS), (ROWS @ WEIGHTS).argmax(1))
    saved(tmp_path, of, channel)
    script = tmp_path / "saved/predict.py"
    script.write_text(script.read_text().replace("samples = [array]", "array = array * 2"))
    assert (
        saving._check(
            script.parent, saving.predictor_for(of, saving.LoadedModel(of["model"], ON), [], channel), channel
        )
        == 0
    )
    assert "prepares row 1 of the data in another way" in channel.notes()[0]


def test_the_rows_that_became_wrong_come_first(tmp_path, channel):
    other = WEIGHTS + RANDOM.standard_normal(WEIGHTS.shape)
    before, after = ((ROWS @ it).argmax(1) for it in (WEIGHTS, other))
    labels = np.where(np.arange(len(ROWS)) % 3, before, after)
    of = in_use(tmp_path, linear(tmp_path / "a.onnx", other), labels)
    trying.load_pair(
        {"of": of, "baseline": linear(tmp_path / "b.onnx", WEIGHTS), "digests": tmp_path, "outputs": None}, channel
    )
    found = disagreements.find_disagreements({}, channel)["found"]
    assert sorted(it["row"] - 1 for it in found) == np.flatnonzero(before != after).tolist()
    assert [it["effect"] for it in found] == sorted(
        ("worse" if (it["row"] - 1) % 3 else "better" for it in found), reverse=True
    )
    assert (
        trying.try_one({"input": found[0]["to_try"], "preview": False}, channel)["result_in_words"]
        == found[0]["result"]
    )


def test_entities_are_those_that_seqeval_finds():
    for tags in RANDOM.choice(["O", *(f"{place}-{kind}" for place in "BIES" for kind in "AB")], (500, 7)).tolist():
        assert entities_of(tags) == get_entities(tags)


@pytest.mark.parametrize(
    ("answer", "near", "far"),
    [
        ({"text": "The cat sat."}, {"text": "the cat sat"}, {"text": "the hat sat"}),
        ({"embedding": [1, 0]}, {"embedding": [2, 0.1]}, {"embedding": [1, 0.3]}),
        ({"values": [100.0]}, {"values": [100.5]}, {"values": [float("nan")]}),
        ({"ranking": [1, 0]}, {"ranking": [1, 0]}, {"ranking": [0, 1]}),
        tuple({"boxes": [{"label": "cat", "box": [left, 0, left + 10, 10]}]} for left in (0, 1, 5)),
    ],
)
def test_answers_differ_only_by_what_matters(answer, near, far):
    assert [answers.differ(it, answer) for it in (near, far)] == [False, True]


def texts(*lengths):
    return [{"input_ids": RANDOM.random((1, it)), "attention_mask": np.ones((1, it))} for it in lengths]


@pytest.mark.parametrize(
    ("output", "groups"),
    [
        (lambda ids, mask: ids / mask.sum(1, keepdims=True), [[0, 1, 2]]),
        (lambda ids, mask: ids.mean(1), [[0, 2], [1]]),
        (lambda ids, mask: ids / ids.max(), None),
    ],
)
def test_requests_share_a_call_only_where_that_changes_no_answer(output, groups):
    joining = joining_for(lambda feed: {"y": output(*feed.values())}, texts(9, 4, 6, 7), is_exact=True)
    assert (joining and joining.groups(texts(3, 5, 3))) == groups


@pytest.mark.parametrize(
    ("dtype", "data"),
    [
        ("int32", [1.5]),
        ("int32", [2**31]),
        ("uint8", [-1]),
        ("float32", ["1"]),
        ("float32", [None]),
        ("bool", [1]),
        ("int64", [[1], [2, 3]]),
    ],
)
def test_values_that_do_not_fit_their_datatype_are_refused(dtype, data):
    request = {"inputs": [{"name": "x", "shape": [1], "datatype": open_inference.datatype(dtype), "data": data}]}
    with pytest.raises(ValueError, match="The input `x`"):
        open_inference.read_request(json.dumps(request).encode(), None, Interface([Tensor("x", dtype, ("n",))], []))


def test_texts_travel_in_binary_both_ways():
    model, array = Interface(*[[Tensor("x", "object", ("n",))]] * 2), np.array(["é", ""], object)
    body, length = open_inference.write_response("m", open_inference.Inference({}, {"x": True}, None), {"x": array})
    head = json.dumps({"inputs": json.loads(body[:length])["outputs"]}).encode()
    assert open_inference.read_request(head + body[length:], len(head), model).feed["x"].tolist() == ["é", ""]
