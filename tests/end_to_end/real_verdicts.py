"""Quantises a real model in three ways, and scores each on public labels with nothing of Olive Press.

`real_verdicts.py KIND DATA` writes the models and their inputs into the folder KIND, and prints each model's score.
"""

import csv
import inspect
import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from onnxruntime import quantization

KIND, DATA = sys.argv[1], Path(sys.argv[2])


def padded(tokenizer, length, *texts, **more):
    return tokenizer(*texts, padding="max_length", truncation=True, max_length=length, return_tensors="np", **more)


def ranks(values):
    """Equal values share theirs."""
    return sum(np.searchsorted(np.sort(values), values, side) for side in ("left", "right"))


def embeddings(tokenizer, _config):
    """Spearman's correlation with the people's scores."""
    with (DATA / "sts/stsb-en-test.csv").open(encoding="utf-8") as file:
        pairs = list(csv.reader(file))[::9]
    inputs = padded(tokenizer, 32, [text for pair in pairs for text in pair[:2]])

    def score(states):
        vectors = (states * inputs["attention_mask"][..., None]).sum(1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.corrcoef(ranks((vectors[::2] * vectors[1::2]).sum(1)), ranks([float(it[2]) for it in pairs]))[0, 1]

    return inputs, score


def entities(tokenizer, config):
    """F1 over the words that belong to an entity, by each one's first piece."""
    blocks = (DATA / "ner/wikigold.conll.txt").read_text(encoding="utf-8").strip().split("\n\n")
    sentences = [[line.split() for line in block.splitlines()] for block in blocks if "DOCSTART" not in block][::11]
    inputs = padded(tokenizer, 32, [[word for word, _ in it] for it in sentences], is_split_into_words=True)

    def score(logits):
        pairs = [
            (config.id2label[logits[row, inputs.word_to_tokens(row, word).start].argmax()][2:], sentence[word][1][2:])
            for row, sentence in enumerate(sentences)
            for word in set(inputs.word_ids(row)) - {None}
        ]
        return 2 * sum(own == wanted != "" for own, wanted in pairs) / sum(bool(it) for pair in pairs for it in pair)

    return inputs, score


def answers(tokenizer, _config):
    """The share of questions whose answer is found word for word."""
    articles = json.loads((DATA / "qa/squad-dev-v1.1.json").read_text(encoding="utf-8"))["data"]
    short = [it for article in articles for it in article["paragraphs"] if len(it["context"]) < 300]
    asked = [(question, it["context"]) for it in short for question in it["qas"]][:150]
    inputs = padded(tokenizer, 80, [it["question"] for it, _ in asked], [text for _, text in asked])

    def score(starts, ends):
        right = 0
        for row, (question, text) in enumerate(asked):
            places = [at for at, part in enumerate(inputs.sequence_ids(row)) if part == 1]
            _, first, last = max((starts[row, a] + ends[row, b], a, b) for a in places for b in places if a <= b)
            found = text[inputs.token_to_chars(row, first).start : inputs.token_to_chars(row, last).end]
            right += found in [it["text"] for it in question["answers"]]
        return right / len(asked)

    return inputs, score


def reranking(tokenizer, _config):
    """nDCG at 10."""
    queries, passages = (
        dict(line.split("\t", 1) for line in (DATA / f"reranking/{name}.tsv").read_text(encoding="utf-8").splitlines())
        for name in ("queries", "corpus")
    )
    judged = [line.split() for line in (DATA / "reranking/qrels.txt").read_text(encoding="utf-8").splitlines()]
    inputs = padded(tokenizer, 96, [queries[it[0]] for it in judged], [passages[it[2]] for it in judged])
    gains, discounts = np.array([int(it[3]) for it in judged]).reshape(-1, 20), 1 / np.log2(np.arange(2, 12))

    def score(logits):
        ranked = np.take_along_axis(gains, np.argsort(-logits.reshape(-1, 20), axis=1, kind="stable"), axis=1)
        return np.mean((ranked[:, :10] @ discounts) / (-np.sort(-gains)[:, :10] @ discounts))

    return inputs, score


def language(tokenizer, _config):
    """Perplexity."""
    ids = tokenizer((DATA / "lm/wiki.test.raw").read_text(encoding="utf-8")[:20_000])["input_ids"]
    ids = np.reshape(ids[: 24 * 64], (24, 64))

    def score(logits):
        chances = np.take_along_axis(torch.tensor(logits[:, :-1]).log_softmax(-1).numpy(), ids[:, 1:, None], axis=-1)
        return np.exp(-chances.mean())

    return {"input_ids": ids, "attention_mask": np.ones_like(ids)}, score


MODELS = {
    "embeddings": ("sentence-transformers/all-MiniLM-L6-v2", "", ["last_hidden_state"]),
    "entities": ("dslim/bert-base-NER", "ForTokenClassification", ["logits"]),
    "answers": (
        "distilbert/distilbert-base-cased-distilled-squad",
        "ForQuestionAnswering",
        ["start_logits", "end_logits"],
    ),
    "reranking": ("cross-encoder/ms-marco-MiniLM-L6-v2", "ForSequenceClassification", ["logits"]),
    "language": ("distilbert/distilgpt2", "ForCausalLM", ["logits"]),
}
name, head, outputs = MODELS[KIND]
model = getattr(transformers, f"AutoModel{head}").from_pretrained(name, attn_implementation="eager").eval()
model.config.use_cache = False
encoded, score = globals()[KIND](transformers.AutoTokenizer.from_pretrained(name), model.config)
taken = inspect.signature(model.forward).parameters
inputs = {key: np.asarray(value, np.int64) for key, value in encoded.items() if key in taken}
feeds = [dict(zip(inputs, [row[None] for row in rows], strict=True)) for rows in zip(*inputs.values(), strict=True)]


class ByPosition(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.model = model

    def forward(self, *values):
        found = self.model(**dict(zip(inputs, values, strict=True)))
        return tuple(found[key] for key in outputs)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter(feeds[:8])

    def get_next(self):
        return next(self.feeds, None)


(folder := Path(KIND)).mkdir()
model.config.save_pretrained(folder)
np.savez(folder / "data.npz", **inputs)
example, original = tuple(map(torch.tensor, feeds[0].values())), folder / "original.onnx"
torch.onnx.export(ByPosition().eval(), example, original, input_names=[*inputs], output_names=outputs, dynamo=False)
careful = {"per_channel": True, "reduce_range": True, "op_types_to_quantize": ["MatMul"]}
quantization.quantize_dynamic(original, folder / "per-channel.onnx", **careful)
quantization.quantize_dynamic(original, folder / "per-tensor.onnx")
quantization.quantize_static(original, folder / "static.onnx", Calibration())
scores = {}
for stem in ("original", "per-channel", "per-tensor", "static"):
    session = onnxruntime.InferenceSession(folder / f"{stem}.onnx")
    found = zip(*(session.run(None, feed) for feed in feeds), strict=True)
    scores[stem] = float(np.nan_to_num(score(*map(np.concatenate, found))))
print(json.dumps(scores))
