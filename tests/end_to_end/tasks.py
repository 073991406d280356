"""Writes a tiny model of one task with random weights, and data for it. Prints what plain PyTorch scores on that data.

The labels are the model's own answers with some noise, so that they can judge another model.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import save_file

RANDOM = np.random.default_rng(0)
SYLLABLES = [consonant + vowel for consonant in "bdgklmprst" for vowel in "eiou"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *SYLLABLES, *(f"##{it}" for it in SYLLABLES)]
TOKENIZER = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(VOCABULARY)}, model_max_length=96)
torch.manual_seed(0)
torch.set_grad_enabled(False)


def bert(head, **settings):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(VOCABULARY), initializer_range=0.2, **sizes, **settings)
    model = getattr(transformers, head)(config).eval()
    model.save_pretrained("model")
    TOKENIZER.save_pretrained("model")
    return model


def words(count):
    return ["".join(RANDOM.choice(SYLLABLES, RANDOM.integers(1, 3))) for _ in range(count)]


def text(count):
    return " ".join(words(count))


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def classes():
    model = bert("BertForSequenceClassification", id2label={0: "dull", 1: "fun", 2: "odd"})
    texts = [text(RANDOM.integers(2, 30)) for _ in range(200)]
    logits = torch.cat([model(**TOKENIZER(it, return_tensors="pt")).logits for it in texts])
    model.classifier.bias -= logits.mean(0)
    model.save_pretrained("model")
    found = (logits - logits.mean(0)).argmax(1).tolist()
    labels = [it if RANDOM.random() < 0.8 else int(RANDOM.integers(3)) for it in found]
    rows = (f"{it}\t{model.config.id2label[label]}\n" for it, label in zip(texts, labels, strict=True))
    write("data/test.tsv", "".join(["text\tlabel\n", *rows]))
    write("model/README.md", "---\nlicense: other\nlicense_name: 'ours: 1'\n---\n# A model\n")
    return {"accuracy": np.mean(np.equal(found, labels))}


def entities():
    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    model, lines, counts = bert("BertForTokenClassification", id2label=dict(enumerate(tags))), [], np.zeros(3)

    def spans(row):
        found = []
        for at, tag in enumerate(row):
            if tag[0] == "I" and found and found[-1][0] == tag[2:] and found[-1][2] == at:
                found[-1] = (*found[-1][:2], at + 1)
            elif tag != "O":
                found.append((tag[2:], at, at + 1))
        return set(found)

    for _ in range(150):
        encoded = TOKENIZER(sentence := words(8), is_split_into_words=True, return_tensors="pt")
        classes = model(**encoded).logits[0].argmax(-1)
        predicted = [tags[classes[encoded.word_ids().index(at)]] for at in range(len(sentence))]
        labels = [tag if RANDOM.random() < 0.8 else RANDOM.choice(tags) for tag in predicted]
        lines += [*(f"{word} {tag}" for word, tag in zip(sentence, labels, strict=True)), ""]
        counts += len(spans(predicted) & spans(labels)), len(spans(predicted)), len(spans(labels))
    write("data/test.conll", "\n".join(lines))
    return {"f1": 2 * counts[0] / (counts[1] + counts[2])}


def answers():
    model, paragraphs, scores = bert("BertForQuestionAnswering"), [], []
    for _ in range(100):
        question, context = text(4), text(20)
        encoded = TOKENIZER(question, context, return_tensors="pt")
        found, own = model(**encoded), [at for at, side in enumerate(encoded.sequence_ids()) if side == 1]
        spans = [(first, last) for first in own for last in own if 0 <= last - first < 30]
        first, last = max(spans, key=lambda it: found.start_logits[0, it[0]] + found.end_logits[0, it[1]])
        answer = context[encoded.token_to_chars(first).start : encoded.token_to_chars(last).end]
        more = int(RANDOM.integers(3))
        right = [{"text": "nothing"}, {"text": f"The {answer.upper()}.{' other' * more}"}]
        paragraphs.append({"context": context, "qas": [{"question": question, "answers": right}]})
        scores.append((2 * len(answer.split()) / (2 * len(answer.split()) + more), more == 0))
    write("data/dev.json", {"version": "1.1", "data": [{"title": "Syllables", "paragraphs": paragraphs}]})
    return dict(zip(["f1", "exact_match"], np.mean(scores, axis=0), strict=True))


def embedder():
    """It takes its first token, has a dense layer and prompts, and cuts its texts short."""
    model, dense = bert("BertModel"), torch.nn.Linear(32, 16)
    kinds = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3_Normalize": "Normalize"}
    write(
        "model/modules.json", [{"path": at, "type": f"sentence_transformers.models.{it}"} for at, it in kinds.items()]
    )
    write("model/1_Pooling/config.json", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    write("model/2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh"})
    save_file({"linear.weight": dense.weight, "linear.bias": dense.bias}, "model/2_Dense/model.safetensors")
    write("model/sentence_bert_config.json", {"max_seq_length": 12})
    write("model/config_sentence_transformers.json", {"prompts": {"query": "be ", "document": "do "}})

    def embed(sentence):
        tokens = model(**TOKENIZER(sentence, truncation=True, max_length=12, return_tensors="pt")).last_hidden_state
        return torch.nn.functional.normalize(dense(tokens[0, 0]).tanh().double(), dim=0)

    return embed


def similarity():
    embed, pairs = embedder(), [(text(7), text(7)) for _ in range(150)]
    cosines = np.array([float(embed(one) @ embed(other)) for one, other in pairs])
    labels = cosines + RANDOM.normal(0, cosines.std(), len(pairs))
    Path("data").mkdir()
    with Path("data/test.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows((*pair, label) for pair, label in zip(pairs, labels, strict=True))
    return {"spearman": np.corrcoef(cosines.argsort().argsort(), labels.argsort().argsort())[0, 1]}


def ranking(score, candidates):
    passages, queries, qrels, values = [text(6) for _ in range(40)], [text(3) for _ in range(30)], [], []
    for number, query in enumerate(queries):
        ranked = sorted(RANDOM.permutation(40)[:candidates], key=lambda at: -score(query, passages[at]))
        grades = [int(RANDOM.integers(3)) if rank < 12 else 0 for rank in range(candidates)]
        qrels += [f"q{number} Q0 d{at} {grade}" for at, grade in zip(ranked, grades, strict=True)]
        own, best = (np.sum(it[:10] / np.log2(np.arange(2, 12))) for it in (grades, sorted(grades, reverse=True)))
        values.append(own / best)
    write("data/corpus.tsv", "\n".join(f"d{at}\t{passage}" for at, passage in enumerate(passages)))
    write("data/queries.tsv", "\n".join(f"q{at}\t{query}" for at, query in enumerate(queries)))
    write("data/qrels.txt", "\n".join(qrels))
    return {"ndcg_at_10": np.mean(values)}


def retrieval():
    embed = embedder()
    return ranking(lambda query, passage: float(embed(f"be {query}") @ embed(f"do {passage}")), 40)


def reranking():
    model = bert("BertForSequenceClassification", num_labels=1)
    return ranking(lambda *texts: float(model(**TOKENIZER(*texts, return_tensors="pt")).logits), 15)


print(json.dumps({key: float(value) for key, value in globals()[sys.argv[1]]().items()}))
