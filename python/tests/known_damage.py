"""Seeded small models with damage whose truth is known. `known_damage.py FIRST COUNT` prints each one's scores.

The outputs take the launcher's own road from the choice of the task on. tests/end_to_end/verdicts.rs judges them.
"""

import io
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "launcher"))

from press_launcher import tasks
from press_launcher.channel import Channel
from press_launcher.inputs.examples import Examples, one_call_each
from press_launcher.inputs.labels import Label
from press_launcher.inputs.signature import Signature
from press_launcher.measuring.scorers import Scorers
from press_launcher.models.assets import Assets
from press_launcher.models.onnx_graph import Tensor

FEATURES, HIDDEN = 12, 32
DAMAGE = ("dead channel", "constant", "swapped", "saturation", "offset", "rare overflow", "one row in twenty")
ROUNDING = ("half precision", "8-bit weights", "8-bit weights and activations")


def in_8_bits(values, axis=None):
    step = np.abs(values).max(axis=axis, keepdims=True) / 127
    return np.round(values / step) * step


class Network:
    """Two layers. Its outputs have a standard deviation of about 1."""

    def __init__(self, random, rows):
        self.random, self.inputs = random, random.standard_normal((rows, FEATURES))
        self.first = random.standard_normal((FEATURES, HIDDEN)) / FEATURES**0.5

    def head(self, *shape):
        last = self.random.standard_normal((HIDDEN, int(np.prod(shape)))) / 3.5

        def run(rounding):
            inputs, first, own = self.inputs, self.first, last
            if rounding == "half precision":
                inputs, first, own = (it.astype(np.float16).astype(float) for it in (inputs, first, own))
            elif rounding:
                first, own = in_8_bits(first), in_8_bits(own)
            hidden = np.tanh(inputs @ first)
            hidden = in_8_bits(hidden, axis=1) if rounding == ROUNDING[2] else hidden
            return (hidden @ own).reshape(-1, *shape)

        return run


@dataclass
class Model:
    # From a kind of rounding, or none, to the outputs for every input. Damage falls on the first.
    run: object
    # The axis of that output's channels, and those of them that carry something.
    axis: int = 1
    live: object = None
    labels: object = None
    # With labels: what the first output scores on them, from 0 to 1.
    score: object = None
    # From all inputs' values to one input's outputs.
    finish: object = field(default=lambda outputs, row: {name: it[row][None] for name, it in outputs.items()})


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def scale_and_offset(random, size=()):
    scale = 10 ** random.uniform(-3, 4, size)
    return scale, scale * random.choice([0, 0, 10, 1000], size)


def one_number(network, random):
    head, (scale, offset) = network.head(1), scale_and_offset(random)
    return Model(lambda rounding: {"y": head(rounding) * scale + offset})


def vector(network, random):
    width, (scale, offset) = random.integers(2, 65), scale_and_offset(random)
    head, scales = network.head(width), scale * np.exp(random.normal(0, 0.3, width))
    return Model(lambda rounding: {"y": head(rounding) * scales + offset})


def own_scales(network, random):
    width = random.integers(2, 9)
    head, scales = network.head(width), 10 ** random.uniform(-1, 5, width)
    offsets = scales * random.choice([0, 5], width)
    return Model(lambda rounding: {"y": head(rounding) * scales + offsets})


def near_constant(network, random):
    """The faint channels get as much error as the others, as under one scale for a whole tensor."""
    width, faint = random.integers(12, 65), random.integers(1, 4)
    head, levels = network.head(width), random.choice([0, 0.5, 30], faint)
    factors = np.r_[10 ** random.uniform(-7, -2.5, faint), np.ones(width - faint)]
    offsets = np.r_[levels, np.zeros(width - faint)]
    return Model(
        lambda rounding: {"y": head(None) * factors + offsets + head(rounding) - head(None)},
        live=np.arange(faint, width),
    )


def detector(network, random):
    classes, anchors, size = random.integers(1, 21), random.integers(8, 65), random.choice([320, 640])
    head, places = network.head(4 + classes, anchors), random.uniform(0, size, (4, anchors))
    is_transposed = random.random() < 0.5

    def run(rounding):
        raw = head(rounding)
        found = np.concatenate([places + 20 * raw[:, :4], sigmoid(2 * raw[:, 4:] - 3)], axis=1)
        return {"output0": found.transpose(0, 2, 1) if is_transposed else found}

    return Model(run, axis=1 + is_transposed)


def feature_map(network, random):
    head, (scale, _) = network.head(random.integers(2, 17), 6, 6), scale_and_offset(random)
    return Model(lambda rounding: {"features": np.maximum(head(rounding), 0) * scale})


def sequence(network, random):
    head, lengths = network.head(12, random.integers(2, 33)), random.integers(4, 13, len(network.inputs))
    return Model(
        lambda rounding: {"states": head(rounding)},
        axis=2,
        finish=lambda outputs, row: {"states": outputs["states"][row][None, : lengths[row]]},
    )


def several_outputs(network, random):
    small, large, choice = network.head(3), network.head(50), network.head(4, 5)
    return Model(
        lambda rounding: {
            "small": small(rounding) / 100,
            "large": large(rounding) * 1000,
            "choices": choice(rounding).argmax(-1),
        }
    )


def embedding(network, random):
    width = random.integers(16, 65)
    head, shared = network.head(width), random.standard_normal(width) * random.choice([0, 5])
    return Model(lambda rounding: {"sentence_embedding": head(rounding) + shared})


def detections(network, random):
    """Boxes above a threshold, by falling score."""
    head = network.head(30, 5)

    def finish(outputs, row):
        items = outputs["items"][row]
        items = items[np.argsort(-items[:, 4], kind="stable")]
        items = items[~(items[:, 4] <= 0.6)]
        return {"boxes": items[:, :4], "confidence": items[:, 4]}

    def run(rounding):
        raw = head(rounding)
        return {"items": np.concatenate([300 + 100 * raw[..., :4], sigmoid(raw[..., 4:])], axis=2)}

    return Model(run, axis=2, finish=finish)


def classes(network, random):
    head = network.head(random.integers(2, 11))
    return Model(lambda rounding: {"logits": 3 * head(rounding)})


def labelled_classes(network, random):
    model = classes(network, random)
    logits = model.run(None)["logits"]
    model.labels = (logits + random.standard_normal(logits.shape) / 2).argmax(1)
    model.score = lambda found: np.mean(found.argmax(1) == model.labels)
    return model


def labelled_binary(network, random, width=1):
    head, is_logit = network.head(width), random.random() < 0.5
    wanted = head(None) + random.standard_normal((len(network.inputs), width)) / 5 > 0
    return Model(
        lambda rounding: {"y": 3 * head(rounding) if is_logit else sigmoid(3 * head(rounding))},
        labels=wanted.astype(int),
        score=lambda found: np.mean((found > (0 if is_logit else 0.5)) == wanted),
    )


def labelled_several(network, random):
    return labelled_binary(network, random, random.integers(3, 11))


def labelled_numbers(network, random):
    width = random.choice([1, 1, 3, 6])
    head, (scales, offsets) = network.head(width), scale_and_offset(random, width)
    wanted = (head(None) + random.standard_normal((len(network.inputs), width)) / 4) * scales + offsets
    return Model(
        lambda rounding: {"y": head(rounding) * scales + offsets},
        labels=wanted,
        score=lambda found: 1 - np.mean(np.mean((found - wanted) ** 2, 0) / wanted.var(0)),
    )


KINDS = (
    *(one_number, vector, own_scales, near_constant, detector, feature_map, sequence, several_outputs, embedding),
    *(detections, classes, labelled_classes, labelled_binary, labelled_several, labelled_numbers),
)


def damaged(values, model, damage, random):
    """Nothing, where this damage does not apply to the model."""
    channels = np.moveaxis(values := values.copy(), model.axis, 1)
    live = np.arange(channels.shape[1]) if model.live is None else model.live
    one, deviation = random.choice(live), channels.std(0)
    if damage == "dead channel":
        channels[:, one] = 0
    elif damage == "constant":
        channels[:] = channels.mean(0)
    elif damage == "swapped":
        if len(live) < 2:
            return None
        pair = random.choice(live, 2, replace=False)
        channels[:, pair] = channels[:, pair[::-1]]
    elif damage == "saturation":
        channels[:] = np.clip(channels, *np.quantile(channels, [0.25, 0.75], axis=0))
    elif damage == "offset":
        channels[:, one] += random.choice([-1, 1]) * random.uniform(1, 3) * deviation[one].max()
    elif damage == "rare overflow":
        rows = random.choice(len(channels), random.integers(1, 4), replace=False)
        channels[rows, one] = random.choice([np.inf, np.nan])
    else:
        rows = random.choice(len(channels), len(channels) // 20, replace=False)
        channels[rows] -= np.where(channels[rows] > channels.mean(0), 1, -1) * random.uniform(1.5, 3) * deviation
    return values


def trial(seed):
    """Even seeds are sound. With labels, damage counts only if it is not finite or costs five points on them."""
    random = np.random.default_rng(seed)
    while True:
        network, kind = Network(random, random.choice([100, 200, 400])), KINDS[random.integers(len(KINDS))]
        model, change = kind(network, random), random.choice(DAMAGE if seed % 2 else ROUNDING)
        original, changed = model.run(None), model.run(random.choice([None, *ROUNDING]) if seed % 2 else change)
        name = next(iter(original))
        if seed % 2:
            changed[name] = damaged(changed[name], model, change, random)
            if changed[name] is None:
                continue
            is_finite = np.isfinite(changed[name]).all()
            if model.score and is_finite and model.score(original[name]) - model.score(changed[name]) < 0.05:
                continue
        sides = [
            [
                {name: single(it) for name, it in model.finish(outputs, row).items()}
                for row in range(len(network.inputs))
            ]
            for outputs in (original, changed)
        ]
        found = scored(network.inputs, *sides, model.labels)
        return {"seed": seed, "kind": kind.__name__, "change": str(change), "is_ruined": bool(seed % 2), **found}


def single(values):
    return values.astype(np.float32) if values.dtype.kind == "f" else values


def scored(inputs, original, changed, labels):
    outputs = [
        Tensor(
            name,
            it.dtype.name,
            tuple(
                size if all(row[name].shape[at] == size for row in original) else "n"
                for at, size in enumerate(it.shape)
            ),
        )
        for name, it in original[0].items()
    ]
    rows = [] if labels is None else labels.reshape(len(labels), -1)
    given = [Label(str(row[0] if len(row) == 1 else row.argmax()), at + 1, row) for at, row in enumerate(rows)]
    source = {"type": "ONNXModel", "config": {"model_path": "absent/model.onnx"}}
    assets = Assets({"path": "absent/model.onnx", "format": "onnx", "olive": source, "source": source, "folder": "."})
    model = tasks.Description(assets, Signature([Tensor("x", "float32", (1, FEATURES))], {}), outputs, given)
    task = tasks.create(tasks.decide(model), model)
    examples = Examples("file", "", one_call_each({"x": row[None]} for row in inputs))
    examples.labels = task.read_labels(given, model) if given else None
    task = task.examine(lambda most: original[:: -(-len(original) // most)])
    channel = Channel(io.StringIO(), io.StringIO())
    scorers = Scorers([(name, task, examples) for name in ("original", "model")], True, False, None, channel)
    first, second = scorers.each
    for number, (one, other) in enumerate(zip(original, changed, strict=True)):
        first.add(number, baseline := first.predict([one], number), None)
        second.add(number, second.predict([other], number), baseline)
    scorers.finish()
    return {"baseline": first.scores, "scores": second.scores}


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(json.dumps(trial(seed)))
