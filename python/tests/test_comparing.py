"""What the comparison of outputs finds, and how it names it."""

import numpy as np
import pytest
from press_launcher.comparing import channel_sums, non_finite
from press_launcher.comparing.evidence import listed
from press_launcher.tasks import Prediction
from press_launcher.tasks._comparison import OutputComparison

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.standard_normal((100, 1, 10))


def compared(baseline, own):
    """The agreement and the evidence. Each side is the outputs of every input, or the values of one output `y`."""
    comparison = OutputComparison()
    for row, sides in enumerate(zip(own, baseline, strict=True), 1):
        outputs = [side if isinstance(side, dict) else {"y": side} for side in sides]
        comparison.add(row, *(Prediction({}, it, {}, True) for it in outputs), None)
    evidence = comparison.finish(by_labels=False)
    return None if comparison.statistics is None else 1 - comparison.statistics.mean(), evidence


def said(problems):
    return [it["message"] for it in problems]


def noise(values, size=0.02):
    return values + RANDOM.standard_normal(np.shape(values)) * size


@pytest.mark.parametrize("held", [1 << 20, 1])
def test_the_agreement_is_the_r2_of_the_worst_channel_however_few_rows_are_held(monkeypatch, held):
    monkeypatch.setattr(channel_sums, "MOST_HELD", held)
    baseline = VALUES + 1e4
    own = noise(baseline, np.r_[[0.01] * 9, 0.4])
    agreement, evidence = compared(baseline, own)
    assert agreement == pytest.approx(1 - np.mean((own - baseline)[..., 9] ** 2) / baseline[..., 9].var())
    assert evidence.worst_part.startswith("output `y`, channel 9: the error is ")


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 1, 3, 2)])
def test_dead_scores_beside_boxes_are_named_on_either_axis(axes):
    boxes = RANDOM.uniform(0, 640, (4, 50)) + RANDOM.standard_normal((70, 1, 4, 50)) * 9
    baseline = np.concatenate([boxes, RANDOM.random((70, 1, 80, 50)) ** 20], axis=2)
    own = baseline * (np.arange(84) < 4)[:, None]
    agreement, evidence = compared(baseline.transpose(axes), own.transpose(axes))
    assert (agreement <= 0, evidence.worst_part) == (True, "output `y`, channels 4 to 83: every value is now 0")


def test_a_few_near_constant_channels_do_no_harm_and_most_of_them_leave_doubt():
    few, most = (VALUES * np.where(np.arange(10) < count, 1e-4, 1) for count in (2, 8))
    agreement, evidence = compared(few, noise(few))
    assert (agreement > 0.99, evidence.damage, evidence.doubts) == (True, [], [])
    assert "channels 0 and 1" in evidence.notes[0]["message"]
    assert [it["code"] for it in compared(most, noise(most))[1].doubts] == ["near-constant"]


def test_a_place_that_varies_little_does_not_decide_unless_it_is_ruined():
    baseline = RANDOM.standard_normal((100, 1, 20, 5)) * np.r_[[1] * 19, 0.3][:, None] + np.arange(5) * 3
    own = noise(baseline, np.r_[[0.05] * 19, 0.18][:, None])
    assert compared(baseline, own)[0] > 0.99
    own[:, :, 3] = 0
    assert compared(baseline, own)[0] < 0


def test_a_few_huge_values_hide_no_damage_to_the_rest():
    baseline = np.where(np.arange(100)[:, None] % 50, VALUES[..., 0] + 5, 1e5)
    agreement, evidence = compared(baseline, np.round(baseline / 400) * 400)
    assert (agreement > 0.99, [it["code"] for it in evidence.damage]) == (True, ["wrong-values"])


def test_masks_are_no_variation_and_may_turn_into_infinity():
    is_masked = RANDOM.random(VALUES.shape) < 0.3
    baseline = np.where(is_masked, -3e38, VALUES)
    assert compared(baseline, np.where(is_masked, -np.inf, noise(VALUES)))[0] > 0.99
    assert compared(baseline, np.where(is_masked, -3e38, 0))[0] < 0.1
    found = non_finite.NonFinite()
    found.add(1, *(non_finite.count({"y": it}) for it in (np.where(is_masked, -np.inf, 0), baseline)))
    found.add(7, *(non_finite.count({"y": np.array(it)}) for it in ([np.inf, np.inf, np.nan], [1.0, 2, np.nan])))
    assert said(found.as_damage().damage) == ["output `y`: 2 values are now infinite, on 1 of 2 inputs (row 7)"]


def test_one_input_in_twenty_is_damage_and_its_rows_are_named():
    own = noise(VALUES)
    own[4::20] = 0
    assert said(compared(VALUES, own)[1].damage) == [
        "output `y`: far off on 5 of 100 inputs (rows 5, 25, 45, 65 and 85)"
    ]


def test_decisions_are_weighed_against_the_best_constant():
    masks = RANDOM.random((100, 1, 20, 20)) < 0.01
    agreement, evidence = compared(masks, np.zeros_like(masks))
    assert (agreement, evidence.damage[0]["code"]) == (pytest.approx(0), "class-lost")
    assert compared(masks, masks)[0] == 1
    assert compared(np.ones((100, 1), int), np.ones((100, 1), int))[1].doubts[0]["code"] == "hardly-varies"


def test_boxes_in_another_number_and_order_are_matched_as_sets():
    def outputs(items):
        return {"boxes": items[:, :4] * 100, "classes": (items[:, 4] > 0).astype(int), "count": np.array([len(items)])}

    found = [RANDOM.standard_normal((count, 5)) for count in RANDOM.integers(0, 30, 100)]
    baseline = [outputs(items) for items in found]
    agreement, evidence = compared(baseline, [outputs(items[::-1][at % 10 == 0 :]) for at, items in enumerate(found)])
    assert (agreement > 0.99, evidence.damage, evidence.doubts) == (True, [], [])
    assert compared(baseline, [outputs(items[:0]) for items in found])[0] == pytest.approx(0)
    assert compared(baseline, [outputs(items[::-1] * [1, 1, 1, 1, -1]) for items in found])[0] < 0.1


def test_another_order_at_a_fixed_length_is_in_doubt_and_a_swap_is_damage():
    items = RANDOM.standard_normal((100, 1, 10, 4))
    shuffled = np.array([RANDOM.permutation(it, axis=1) for it in items])
    assert [it["code"] for it in compared(items, shuffled)[1].doubts] == ["order-differs"]
    assert compared(items, items[:, :, ::-1])[0] < 0


def test_values_that_would_match_any_inputs_are_not_taken_for_a_set():
    baseline = RANDOM.standard_normal((100, 1, 300, 2))
    assert compared(baseline, RANDOM.standard_normal(baseline.shape))[0] < 0


def test_an_output_that_is_missing_or_cannot_be_matched_leaves_doubt():
    baseline = [{"y": it, "z": np.tile(it, (3, 20))} for it in VALUES]
    assert said(compared(baseline, VALUES)[1].doubts) == ["the original's output `z` is missing"]
    own = [{"y": it["y"], "z": it["z"][:2, :150]} for it in baseline]
    assert [it["code"] for it in compared(baseline, own)[1].doubts] == ["size-differs"]


def test_numbers_are_listed_in_runs():
    assert listed("row", [3]) == "row 3"
    assert listed("row", [1, 2, 4, 5, 6, *range(10, 30, 2)]) == "rows 1, 2, 4 to 6, 10, 12, 14 and 7 more"


ODD = {
    "scalar": lambda random: np.array(random.standard_normal()),
    "half": lambda random: (random.standard_normal((1, 3)) * 1e4).astype(np.float16),
    "huge": lambda random: random.standard_normal((1, 3)) * 1e200,
    "text": lambda random: random.choice(["a", "b"], 2),
    "texts": lambda random: random.choice(["a", "b"], random.integers(3)),
    "truth": lambda random: np.array(random.random() < 0.5),
    "empty": lambda _: np.zeros((0, 4)),
    "any rank": lambda random: random.standard_normal([2] * random.integers(4)),
    "ragged": lambda random: random.standard_normal(random.integers(0, 4, 2)),
    "tokens": lambda random: random.integers(0, 9, (1, random.integers(9))),
    "picture": lambda random: random.integers(0, 256, (1, 3, 9, 9), np.uint8),
    "with NaN": lambda random: np.where(random.random(5) < 0.3, np.nan, random.standard_normal(5)),
    "one NaN channel": lambda random: np.array([np.nan, random.random()]),
}


@pytest.mark.parametrize("count", [1, 2, 70])
@pytest.mark.parametrize("kind", ODD)
def test_odd_outputs_agree_with_themselves_and_never_pass_for_others(kind, count):
    random = np.random.default_rng(0)
    baseline, other = ([ODD[kind](random) for _ in range(count)] for _ in range(2))
    agreement, evidence = compared(baseline, baseline)
    assert (agreement in (1, None), evidence.damage) == (True, [])
    agreement, evidence = compared(baseline, other)
    assert agreement is None or agreement < 0.9 or evidence.doubts or evidence.damage
