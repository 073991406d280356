"""Scores a classifier's variants on seeded samples of SST-2, split into rounds as a search splits them.

Arguments: the model's name, the data, the original's file and the variants' files. Prints a JSON line for each sample.
"""

import csv
import json
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime
import tokenizers

sys.path.extend(str(Path(__file__).parents[2] / "python" / folder) for folder in ("tests", "launcher"))
from known_damage import scored
from press_launcher.inputs.parts import rows_of

SEEDS, SIZES = 20, (120, 872)


def main(name, data, *files):
    tokenizer = tokenizers.BertWordPieceTokenizer(huggingface_hub.hf_hub_download(name, "vocab.txt"))
    with open(data, encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    texts = [np.array([tokenizer.encode(row["sentence"]).ids]) for row in rows]
    labels = np.array([int(row["label"]) for row in rows])
    original, *variants = (
        [{"logits": session.run(None, {"input_ids": it, "attention_mask": np.ones_like(it)})[0]} for it in texts]
        for session in map(onnxruntime.InferenceSession, files)
    )

    def scores(chosen):
        sides = [[outputs[at] for at in chosen] for outputs in (original, *variants)]
        return [scored(chosen[:, None], sides[0], own, labels[chosen]) for own in sides[1:]]

    for size in SIZES:
        for seed in range(SEEDS):
            sample = np.random.default_rng(seed).permutation(len(rows))[:size]
            rounds = {part: scores(sample[rows_of(part, size)]) for part in ("selection", "check")}
            print(json.dumps({"size": size, **rounds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
