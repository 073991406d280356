import math

import numpy as np
import pytest
from conftest import ON, model
from onnx import TensorProto
from press_launcher.capacity import load, trials
from press_launcher.capacity.grid import layouts
from press_launcher.capacity.line import Line, simulate
from press_launcher.capacity.server import Requests, Server
from press_launcher.serving.batcher import Batcher


def sizes(line):
    return [len(batch.requests) for batch in line.sent]


def test_the_limit_rises_by_steps_and_is_cut_when_a_batch_takes_over_half_the_objective():
    line = Line([0.0] * 400, Batcher(objective=21, most=32))
    simulate(line, 1, float)
    assert sizes(line)[:16] == [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 9, 10, 11, 9, 10]


def test_the_limit_follows_a_model_that_slows_down_and_never_passes_the_most():
    line = Line([0.0] * 900, Batcher(objective=20, most=8))
    simulate(line, 1, lambda size: size * (1 if len(line.sent) < 40 else 4))
    assert set(sizes(line)[10:40]) == {8}
    assert set(sizes(line)[50:-1]) == {2, 3}


def test_a_wait_fills_a_batch_and_ends_when_it_is_full_or_the_time_is_up():
    line = Line([0.0, 1.0, 2.0, 10.0, 11.0, 50.0], Batcher(objective=100, most=3, wait=5, limit=3))
    simulate(line, 1, lambda _: 1.0)
    assert [(batch.taken, list(batch.requests)) for batch in line.sent] == [(2, [0, 1, 2]), (15, [3, 4]), (55, [5])]


def test_latency_counts_from_the_scheduled_moment_and_sessions_share_one_queue():
    for sessions, misses, p99 in [(1, 2, 7000), (2, 0, 4000)]:
        line = Line([0.0, 10.0, 11.0, 12.0], Batcher(objective=4.5, most=1), first_judged=1)
        simulate(line, sessions, lambda _: 3.0)
        found = trials.account(line, serving={}, rate=1)
        assert (found["requests"], found["misses"], found["p99_ms"]) == (3, misses, p99)
        assert (found["inference_ms"], found["preparation_ms"]) == (3000, 0)


def test_the_mean_wait_is_what_queueing_theory_gives():
    line = Line(load.arrivals(0.7, 100_000, False, [1]).tolist(), Batcher(objective=1e9, most=1), first_judged=1)
    simulate(line, 1, lambda _: 1.0)
    assert trials.account(line, serving={}, rate=0.7)["queueing_ms"] == pytest.approx(1000 * 0.7 / (2 * 0.3), rel=0.05)


@pytest.mark.parametrize(("bursty", "variation"), [(False, 1), (True, math.sqrt(15))])
def test_arrivals_are_seeded_and_have_their_rate_and_their_spread(bursty, variation):
    moments = load.arrivals(50, 40_000, bursty, [3])
    gaps = np.diff(moments)
    assert (len(moments), moments[-1], gaps.min() >= 0) == (40_000, pytest.approx(800), True)
    assert gaps.std() / gaps.mean() == pytest.approx(variation, rel=0.05)
    assert np.array_equal(moments, load.arrivals(50, 40_000, bursty, [3]))
    assert not np.array_equal(moments, load.arrivals(50, 40_000, bursty, [4]))


@pytest.mark.parametrize(("misses", "fewest"), [(0, 459), (1, 662), (3, 1001)])
def test_a_99th_percentile_takes_the_known_number_of_requests(misses, fewest):
    assert load.proves_p99(misses, fewest)
    assert not load.proves_p99(misses, fewest - 1)


@pytest.mark.parametrize("guess", [30, 60, 95, 180])
def test_the_search_ends_just_below_the_true_rate(guess):
    assert 100 / 1.1 <= trials.highest_rate(guess, 200, lambda rate: rate <= 100) <= 100


def test_a_rate_that_held_by_luck_is_not_reported_and_none_may_hold():
    tried = []
    lucky = trials.highest_rate(150, 160, lambda rate: tried.append(rate) or len(tried) == 1 or rate <= 100)
    assert 85 < lucky <= 100
    assert tried[-2:] == [lucky, lucky]
    assert trials.highest_rate(150, 160, lambda _: False) == 0


def test_layouts_share_the_cores_and_fit_in_memory():
    assert layouts(16, False, 4) == [(1, 16), (2, 8), (4, 4), (1, 1)]
    assert (layouts(1, False, 0), layouts(8, True, 9)) == ([(1, 1)], [(1, 8), (2, 4)])


def test_texts_are_padded_and_a_fixed_batch_is_filled_up(tmp_path):
    feeds = [{"x": np.ones((1, length), np.float32)} for length in (2, 5)]
    assert sorted(Requests(feeds, None).batch(0, 2)["x"].sum(axis=1)) == [2, 5]
    four = model(tmp_path / "four.onnx", {"x": (TensorProto.FLOAT, [4, 3])})
    server = Server(four, ON, 2, 1, Requests([{"x": np.ones((4, 3), np.float32)}], 4))
    server.serve(line := Line([0.0] * 50, Batcher(objective=1e3, most=4)))
    assert sorted(number for batch in line.sent for number in batch.requests) == list(range(50))


@pytest.mark.parametrize(("rate", "holds"), [(0.8, True), (1.2, False)])
def test_a_queue_that_grows_does_not_hold_however_loose_the_objective(rate, holds):
    line = Line(load.arrivals(rate, 1000, False, [1]).tolist(), Batcher(objective=1e9, most=1))
    simulate(line, 1, lambda _: 1.0)
    assert (line.misses, trials.holds(line)) == (0, holds)
