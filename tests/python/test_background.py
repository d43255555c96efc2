"""Stopping runs, asynchronous runs, and streams of them."""

import gc
import itertools
import queue
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plait
from tiny_models import (
    ENDLESS,
    FEEDS,
    SUM,
    TO_TEN,
    W,
    X,
    assert_same,
    counter,
    identity,
    lookup,
    opened,
    run_options,
    through,
)

PATIENCE = 60  # seconds, after which a test gives up


@pytest.fixture
def counting():
    return opened(counter())


class Reports(queue.Queue):
    """A callback of run_async that keeps its arguments."""

    def __call__(self, results, user_data, error):
        self.put((results, user_data, error))

    def take(self):
        return self.get(timeout=PATIENCE)


def test_terminate_stops_every_run_with_those_options_and_no_other(counting):
    options, others = plait.RunOptions(), plait.RunOptions()
    with ThreadPoolExecutor(3) as pool:
        *runs, other = (
            pool.submit(counting.run, None, ENDLESS, each) for each in (options, options, others)
        )
        time.sleep(0.05)
        options.terminate = True
        try:
            assert [type(run.exception(PATIENCE)) for run in runs] == [plait.CancelledError] * 2
            assert counting.run(None, TO_TEN) == [10]
            assert not other.done()
        finally:
            others.terminate = True
    options.terminate = False
    assert counting.run(None, TO_TEN, options) == [10]


@pytest.mark.parametrize("seconds", [0.05, 1e-9])
def test_a_timeout_stops_each_run_that_outlasts_it(counting, seconds):
    options = run_options(timeout=seconds)
    for _ in range(2):
        start = time.monotonic()
        with pytest.raises(plait.DeadlineExceededError) as raised:
            counting.run(None, ENDLESS, options)
        assert time.monotonic() - start >= seconds
        assert isinstance(raised.value, TimeoutError)
    for options.timeout in (None, PATIENCE, float("inf")):
        assert counting.run(None, {"step": 1, "limit": 10**5}, options) == [10**5]


def test_run_async_returns_while_its_run_goes_on(counting):
    reports, options = Reports(), plait.RunOptions()
    counting.run_async(None, ENDLESS, reports, "endless", options)
    counting.run_async(None, TO_TEN, reports, "short")
    assert reports.take() == ([10], "short", "")
    options.terminate = True
    results, user_data, error = reports.take()
    assert (results, user_data) == ([], "endless")
    assert "cancel" in error


def test_an_asynchronous_run_keeps_its_session_and_inputs_for_just_as_long_as_it_needs():
    gate, reports, x = threading.Event(), Reports(), X.copy()
    gone = threading.Event()
    weakref.finalize(x, gone.set)
    session = opened(through(), {"Apply": lambda x: gate.wait(PATIENCE) and -x})
    session.run_async(None, {"x": x}, reports, None)
    del session, x
    gc.collect()
    assert not gone.is_set()
    gate.set()
    assert_same(reports.take()[0], [-X])
    assert gone.wait(PATIENCE)


def test_many_asynchronous_runs_each_report_their_own_result():
    session, reports = opened(identity("int64")), Reports()
    for n in range(500):
        session.run_async(None, {"x": n}, reports, n)
    taken = sorted((reports.take() for _ in range(500)), key=lambda report: report[1])
    assert taken == [([n], n, "") for n in range(500)]


def test_a_wrong_input_is_reported_to_the_callback(session):
    reports = Reports()
    session.run_async(None, {"x": X}, reports, None)
    assert '"b"' in reports.take()[2]


def test_a_callback_that_raises_is_reported_and_harms_nothing(session, monkeypatch):
    unraisable = queue.Queue()
    monkeypatch.setattr(sys, "unraisablehook", lambda report: unraisable.put(report.exc_type))
    session.run_async(None, FEEDS, lambda *_: 1 / 0, None)
    assert unraisable.get(timeout=PATIENCE) is ZeroDivisionError
    assert_same(session.run(["sum"], FEEDS), [SUM])


def test_runs_of_a_stream_overlap_and_keep_their_order():
    ended = [threading.Event() for _ in range(3)]

    def last_first(x):
        assert all(later.wait(PATIENCE) for later in ended[int(x) + 1 :])
        ended[int(x)].set()
        return x

    session = opened(through(), {"Apply": last_first})
    results = session.run_many(None, ({"x": n} for n in range(3)), max_in_flight=3)
    assert list(results) == [[0], [1], [2]]


@pytest.mark.parametrize("max_in_flight", [1, 3])
def test_a_slow_consumer_holds_the_source_back(max_in_flight):
    pulled = []
    source = (pulled.append(n) or {"x": n} for n in itertools.count())
    results = opened(identity("int64")).run_many(None, source, max_in_flight=max_in_flight)
    assert pulled == []
    for taken in range(10):
        assert next(results) == [taken]
        time.sleep(0.001)
        assert len(pulled) == taken + max_in_flight


@pytest.mark.parametrize("count", [0, 1, 4, 5, 50])
def test_a_stream_of_any_length_and_changing_shapes_gives_every_result(count):
    batches = [np.arange(n % 7, dtype=np.float32) + n for n in range(count)]
    results = opened(identity()).run_many(["y"], [{"x": x} for x in batches])
    assert_same([y for (y,) in results], batches)


def failing_source():
    yield from ({"index": [n]} for n in range(2))
    raise OSError("the disk is gone")


@pytest.mark.parametrize(
    ("source", "error"),
    [
        (lambda: ({"index": [n]} for n in (0, 1, 7, 2)), plait.RunFailedError),
        (lambda: ({"index": [n]} for n in (0, 1, 0.5, 2)), plait.InvalidArgumentError),
        (lambda: [{"index": [0]}, {"index": [1]}, {}, {"index": [2]}], plait.InvalidArgumentError),
        (failing_source, OSError),
    ],
    ids=["a node", "a value", "a name", "the source"],
)
def test_a_failure_ends_a_stream_in_its_turn(source, error):
    results = opened(lookup()).run_many(None, source())
    assert_same([*next(results), *next(results)], [W[:1], W[1:2]])
    with pytest.raises(error):
        next(results)
    assert list(results) == []


def test_an_abandoned_stream_cancels_its_runs_and_lets_go_of_their_inputs(counting):
    options, limit = plait.RunOptions(), np.array(1)
    gone = weakref.ref(limit)
    feeds = [TO_TEN, {"step": 0, "limit": limit}, ENDLESS]
    for results in counting.run_many(None, feeds, options):
        assert results == [10]
        break
    del feeds, limit
    assert gone() is None
    assert counting.run(None, TO_TEN, options) == [10]


def test_terminate_stops_a_stream(counting):
    options = plait.RunOptions()
    results = counting.run_many(None, [TO_TEN, ENDLESS], options)
    assert next(results) == [10]
    options.terminate = True
    with pytest.raises(plait.CancelledError):
        next(results)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.run_many(None, [], max_in_flight=0), ValueError, "max_in_flight is 0"),
        (lambda s: s.run_many(None, [], max_in_flight=1.5), TypeError, "float"),
        (lambda s: s.run_many(None, 3), TypeError, "not iterable"),
        (lambda s: list(s.run_many(None, FEEDS)), TypeError, "expected a dict"),
        (lambda s: s.run_async(None, FEEDS, None, None), TypeError, "callback is None"),
        (lambda s: s.run_async("sum", FEEDS, print, None), TypeError, "expected a list"),
    ],
)
def test_a_bad_argument_is_named(session, call, error, message):
    with pytest.raises(error, match=message):
        call(session)
