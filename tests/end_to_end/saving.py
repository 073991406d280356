"""Scores the answers of `saved/predict.py`, in an environment that holds only its requirements and has no network.

Each case reads the data that tasks.py or exported_tasks.py has written, and gives the scores that the job must have.
"""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from filelock import FileLock

CASE, ENVIRONMENTS, MEASURED, DISAGREEMENTS = json.loads(Path("arguments.json").read_text(encoding="utf-8"))
MEASURED, DISAGREEMENTS = json.loads(MEASURED), json.loads(DISAGREEMENTS)
OFFLINE = (
    "import importlib.util, runpy, socket\nsocket.socket.connect = None\nassert not importlib.util.find_spec('torch')\n"
)


def new_environment():
    """Tests that have the same requirements share one."""
    folder = Path(ENVIRONMENTS, hashlib.sha256(Path("saved/requirements.txt").read_bytes()).hexdigest()[:8])
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    uv = shutil.which("uv", path=os.pathsep.join([str(folder.parents[1] / "uv/bin"), os.environ["PATH"]]))
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        subprocess.run([uv, "venv", "-q", "--allow-existing", "--python", sys.executable, folder], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", python, "-r", "saved/requirements.txt"], check=True)
    return python


def predicted(inputs, script="runpy.run_path('saved/predict.py', run_name='__main__')"):
    lines = "".join(f"{json.dumps(it) if isinstance(it, list) else it}\n" for it in inputs)
    command = [new_environment(), "-I", "-X", "utf8", "-c", OFFLINE + script]
    printed = subprocess.run(command, input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    answers = list(map(json.loads, printed.splitlines()))
    assert len(answers) == len(inputs)
    return answers


def table(file, delimiter=","):
    return list(csv.reader(Path(file).read_text(encoding="utf-8").splitlines(), delimiter=delimiter))


def as_optimum_loads_it():
    """By the lines of its model card."""
    exec(
        re.search(r"```python\n(.*?)```", Path("saved/README.md").read_text("utf-8"), re.S)[1].replace(
            '"model"', '"saved/model"'
        ),
        own := {},
    )
    return own["model"]


def first_output_in_optimum(*texts):
    import tokenizers
    import torch

    tokens = tokenizers.Tokenizer.from_file("saved/model/tokenizer.json").encode(*texts)
    rows = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    return as_optimum_loads_it()(**{name: torch.tensor([row]) for name, row in rows.items()})[0][0]


def classes():
    texts, labels = zip(*table("data/test.tsv", "\t")[1:], strict=True)
    answers = predicted(texts)
    assert abs(first_output_in_optimum(texts[0]).softmax(0).max() - answers[0]["score"]) < 1e-5
    effects = [row["effect"] for row in DISAGREEMENTS["found"]]
    assert len(effects) == round(len(texts) * (1 - MEASURED["agreement"]["value"])) > 0
    assert effects.count("worse") - effects.count("better") == round(MEASURED["accuracy"]["drop"] * len(texts) / 100)
    assert effects == sorted(effects, reverse=True)
    for row in DISAGREEMENTS["found"]:
        assert (row["input"], row["label"]) == (texts[row["row"] - 1], labels[row["line"] - 2])
        assert row["result"].startswith(answers[row["row"] - 1]["label"])
    return {"accuracy": np.mean([it["label"] == label for it, label in zip(answers, labels, strict=True)])}


def entities():
    sentences = [[line.split() for line in it.splitlines()] for it in Path("data/test.conll").read_text().split("\n\n")]
    counts = np.zeros(3)
    for rows, answer in zip(sentences, predicted([[word for word, _ in it] for it in sentences]), strict=True):
        right, start, before = [], 0, "O"
        for word, tag in rows:
            if tag[0] == "I" and before[2:] == tag[2:]:
                right[-1] = (*right[-1][:2], start + len(word))
            elif tag != "O":
                right.append((tag[2:], start, start + len(word)))
            start, before = start + len(word) + 1, tag
        found = {(it["label"], it["start"], it["end"]) for it in answer["entities"]}
        counts += len(found & set(right)), len(found), len(right)
    assert first_output_in_optimum("bi").shape == (3, 5)
    return {"f1": 2 * counts[0] / (counts[1] + counts[2])}


def answers():
    from torchmetrics.functional.text import squad

    rows = json.loads(Path("data/dev.json").read_text())["data"][0]["paragraphs"]
    found = predicted([[it["qas"][0]["question"], it["context"]] for it in rows])
    assert all(row["context"][it["start"] : it["end"]] == it["answer"] for row, it in zip(rows, found, strict=True))
    assert first_output_in_optimum("bi", "du").shape == (5,)
    right = [
        {"id": at, "answers": {"text": [it["text"] for it in row["qas"][0]["answers"]]}} for at, row in enumerate(rows)
    ]
    scores = squad([{"id": at, "prediction_text": it["answer"]} for at, it in enumerate(found)], right)
    return {key: value / 100 for key, value in scores.items()}


def similarity():
    rows = table("data/test.csv")
    found = np.array([it["similarity"] for it in predicted([row[:2] for row in rows])])
    assert first_output_in_optimum("bi").shape == (3, 32)
    return {
        "spearman": np.corrcoef(found.argsort().argsort(), np.argsort([float(it[2]) for it in rows]).argsort())[0, 1]
    }


def reranking():
    texts, judged, values = dict(table("data/corpus.tsv", "\t") + table("data/queries.tsv", "\t")), {}, []
    for query, _, passage, grade in table("data/qrels.txt", " "):
        judged.setdefault(query, {})[passage] = int(grade)
    found = predicted([[texts[query], *map(texts.get, own)] for query, own in judged.items()])
    for answer, grades in zip(found, (np.array([*it.values()]) for it in judged.values()), strict=True):
        own, best = (
            np.sum(it[:10] / np.log2(np.arange(2, 12))) for it in (grades[answer["ranking"]], -np.sort(-grades))
        )
        values.append(own / best)
    assert first_output_in_optimum("bi", "du").shape == (1,)
    return {"ndcg_at_10": np.mean(values)}


def speech():
    import jiwer

    files, right = zip(*table("data/metadata.csv")[1:], strict=True)
    said = [" ".join(it["text"].lower().split()) for it in predicted([f"data/{file}" for file in files])]
    as_optimum_loads_it()
    return {"wer": jiwer.wer([it.lower().rstrip(".") for it in right], said)}


def written_in_optimum(text, **settings):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained("saved/model")
    tokens = as_optimum_loads_it().generate(**tokenizer(text, return_tensors="pt"), **settings)[0]
    return tokenizer.decode(tokens, skip_special_tokens=True)


def translation():
    import sacrebleu

    rows = [json.loads(line)["translation"] for line in Path("data/test.jsonl").read_text().splitlines()]
    written = [it["text"] for it in predicted([row["en"] for row in rows])]
    assert written_in_optimum(f"translate: {rows[0]['en']}", max_length=22) == written[0]
    return {"chrf": sacrebleu.corpus_chrf(written, [[row["de"] for row in rows]]).score / 100}


def summaries():
    from torchmetrics.functional.text import rouge_score

    texts, right = zip(*table("data/test.csv")[1:], strict=True)
    found = rouge_score([it["text"] for it in predicted(texts)], list(right), rouge_keys="rougeL")
    return {"rouge_l": found["rougeL_fmeasure"]}


def language():
    """What was measured is the chance of each next token, which the script's greedy text follows from."""
    prompt = " ".join(Path("data/test.txt").read_text().split()[:9])
    assert f"{prompt} {predicted([prompt])[0]['text']}" == written_in_optimum(prompt, max_new_tokens=64)
    return {}


def pictures():
    files = sorted(Path("data").glob("*/*.png"))
    as_optimum_loads_it()
    files = np.delete(files, np.random.default_rng(0).permutation(len(files))[: len(files) // 8])
    return {
        "accuracy": np.mean([it["label"] == file.parent.name for it, file in zip(predicted(files), files, strict=True)])
    }


def boxes():
    """mAP counts the boxes under the script's threshold too."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    right, found = COCO("data/annotations/instances_val.json"), []
    kinds = {it["name"].lower(): number for number, it in right.cats.items()}
    script = (
        "own = runpy.run_path('saved/predict.py')\nown['main'](lambda: own['partial'](own['load'](), threshold=1e-9))"
    )
    for number, answer in enumerate(predicted([f"data/val/{at}.png" for at in range(len(right.imgs))], script)):
        for it in answer["boxes"]:
            box = [*it["box"][:2], *np.subtract(it["box"][2:], it["box"][:2])]
            found.append({"image_id": number, "category_id": kinds[it["label"]], "bbox": box, "score": it["score"]})
    if Path("saved/model/preprocessor_config.json").exists():
        as_optimum_loads_it()
    scoring = COCOeval(right, right.loadRes(found), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return {"map": scoring.stats[0]}


for key, value in globals()[CASE]().items():
    assert abs(float(value) - MEASURED[key]["value"]) < 1e-4, (key, value, MEASURED[key]["value"])
