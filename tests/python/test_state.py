"""Outputs that a state feeds back to inputs."""

import gc

import numpy as np
import pytest

import plait
from tiny_models import X, assert_same, opened, parsed, run_options, running_sum

ROW = X[1]

ATTENTION = """
    g (float[batch, 1, 3] token, float[batch, past, 3] cache)
        => (float[batch, 1, 3] mixed, float[batch, total, 3] new_cache) {
        new_cache = Concat <axis = 1> (cache, token)
        keys = Transpose <perm = [0, 2, 1]> (new_cache)
        scores = MatMul (token, keys)
        shares = Softmax (scores)
        mixed = MatMul (shares, new_cache)
    }"""

RNN = """
    g (float[batch, 1, 3] token, float[batch, 1, 3] h)
        => (float[batch, 1, 3] y, float[batch, 1, 3] new_h)
        <float[3, 3] w = {0.5, -1, 0, 0.25, 0, 1, -0.5, 2, 0.125}> {
        mixed = MatMul (h, w)
        sum = Add (mixed, token)
        new_h = Tanh (sum)
        y = Sub (new_h, h)
    }"""


@pytest.mark.parametrize(
    ("text", "carried", "length"), [(ATTENTION, "cache", 0), (RNN, "h", 1)], ids=["cache", "RNN"]
)
def test_a_state_gives_what_a_round_trip_through_the_caller_gives(text, carried, length):
    session = opened(parsed(text))
    options = run_options(state=session.create_state({f"new_{carried}": carried}))
    for batch in (2, 1):
        value = np.zeros((batch, length, 3), np.float32)
        for token in np.random.default_rng(batch).random((70, batch, 1, 3), np.float32):
            result, value = session.run(None, {"token": token, carried: value})
            assert_same(session.run(None, {"token": token}, options), [result])
        options.state.reset()


@pytest.fixture
def summing():
    return opened(running_sum())


def with_state(session):
    return run_options(state=session.create_state({"new_total": "total"}))


def test_states_are_independent_and_options_may_change_between_them(summing):
    first, second = with_state(summing).state, with_state(summing).state
    options = plait.RunOptions()
    for options.state, times in ((first, 1), (second, 1), (first, 2), (first, 3), (second, 2)):
        assert_same(summing.run(None, {"x": ROW}, options), [-times * ROW])
    options.state = None
    assert_same(summing.run(None, {"x": ROW, "total": ROW}, options), [-2 * ROW, 2 * ROW])


def test_a_carried_value_can_be_read_and_replaced(summing):
    options = with_state(summing)
    (total,) = summing.run(["new_total"], {"x": ROW, "total": 10 * ROW}, options)
    assert_same([total], [11 * ROW])
    total[...] = 0
    assert_same(summing.run(["new_total"], {"x": ROW}, options), [12 * ROW])


def test_a_run_that_fails_leaves_the_state_as_it_was():
    text = """
        g (float[3] x, float[3] total, int64 index) => (float y, float[3] new_total) {
            new_total = Add (total, x)
            y = Gather (new_total, index)
        }"""
    session = opened(parsed(text))
    options = with_state(session)
    assert session.run(None, {"x": ROW, "index": 0}, options) == [ROW[0]]
    with pytest.raises(plait.RunFailedError):
        session.run(None, {"x": ROW, "index": 3}, options)
    assert session.run(None, {"x": ROW, "index": 0}, options) == [2 * ROW[0]]


def test_a_stream_takes_its_state_through_the_feeds_in_order(summing):
    feeds = ({"x": [n]} for n in range(100))
    results = summing.run_many(None, feeds, with_state(summing), max_in_flight=8)
    assert [-negative[0] for (negative,) in results] == list(np.arange(100).cumsum())


def test_a_state_gives_its_memory_back(summing):
    options, x = with_state(summing), np.ones(1 << 18, np.float32)
    summing.run(None, {"x": x}, options)
    summing.trim_memory()
    assert summing.memory_usage().working >= x.nbytes
    assert_same(summing.run(None, {"x": x}, options), [-2 * x])
    options.state = None
    summing.trim_memory()
    assert summing.memory_usage().working == 0


def test_a_state_serves_only_its_own_session_and_may_outlive_it(summing):
    options = with_state(opened(running_sum()))
    gc.collect()
    with pytest.raises(plait.InvalidArgumentError, match="session"):
        summing.run(None, {"x": ROW}, options)


@pytest.mark.parametrize(
    ("pairs", "error", "message"),
    [
        ({"absent": "total"}, plait.InvalidArgumentError, '"absent"'),
        ({"new_total": "absent"}, plait.InvalidArgumentError, '"absent"'),
        ({"total": "new_total"}, plait.InvalidArgumentError, '"(new_)?total"'),
        ({"new_total": "total", "negative": "total"}, plait.InvalidArgumentError, '"total"'),
        ({"new_total": 1}, TypeError, "expected a str"),
        (["new_total", "total"], TypeError, "expected a dict"),
    ],
)
def test_a_bad_pair_is_named(summing, pairs, error, message):
    with pytest.raises(error, match=message):
        summing.create_state(pairs)
