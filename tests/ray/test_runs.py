"""A pipeline of three stages on two nodes gives what a session gives, whatever its caller does."""

import itertools
import os
import pickle
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import ray
from staged import WIDTH, feed, relay

import plait
from bench.cluster import inside, stage_actors
from plait.ray import Pipeline
from tiny_models import assert_same, opened

SESSION = opened(relay())


@pytest.fixture(scope="module")
def pipeline(cluster, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "relay.onnx"
    onnx.save(relay(), path)
    with Pipeline(path, stages=3, balance="weights") as made:
        path.unlink()  # No stage may need it, nor any other file of the driver's.
        yield made


def check(results, feeds, names=None):
    assert_same(list(results), [SESSION.run(names, each) for each in feeds], atol=1e-5)


def test_it_has_the_models_ports(pipeline):
    assert pipeline.get_inputs() == SESSION.get_inputs()
    assert pipeline.get_outputs() == SESSION.get_outputs()


def test_the_stages_use_both_nodes_and_hold_a_share_each(pipeline):
    nodes = {inside(a, lambda: ray.get_runtime_context().get_node_id()) for a in stage_actors()}
    assert len(nodes) == 2
    whole = SESSION.memory_usage().weights
    assert [usage.weights for usage in pipeline.memory_usage()] == [whole // 3] * 3


def test_no_part_has_a_name_on_any_disk(pipeline):
    assert not list(Path(tempfile.gettempdir()).glob("plait-*/stage-*-of-3.plait"))


@pytest.mark.parametrize("names", [None, [], ["early"], ["picked", "y"], ["y", "early", "y"]])
def test_outputs_come_as_asked(pipeline, names):
    feeds = [feed(seed) for seed in range(3)]
    check([pipeline.run(names, each) for each in feeds], feeds, names)


def test_the_names_are_read_once(pipeline):
    check([pipeline.run(iter(["early"]), feed(1))], [feed(1)], ["early"])


def test_a_stage_that_no_output_needs_does_not_run(pipeline):
    check([pipeline.run(["early"], feed(1, index=[99]))], [feed(1)], ["early"])


@pytest.mark.parametrize("seed", [0, 5, 1], ids=["large", "medium", "small"])
def test_results_are_the_callers_own(pipeline, seed):
    first, again = pipeline.run(["y", "y"], feed(seed))
    first[:] = 0
    check([[again]], [feed(seed)], ["y"])


class Foreign:
    """A tensor of another library, which cannot be pickled."""

    def __init__(self, array):
        self.__dlpack__ = lambda **options: array.__dlpack__(**options)
        self.__dlpack_device__ = array.__dlpack_device__

    def __reduce__(self):
        raise TypeError("no pickle")


class Lazy:
    """An array of a library that no node has."""

    def __init__(self, compute):
        self.__array__ = lambda *_, **__: compute()

    def __reduce__(self):
        return __import__, ("absent_on_the_nodes",)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        memoryview,
        plait.OrtValue.ortvalue_from_numpy,
        Foreign,
        lambda array: Lazy(array.copy),
    ],
)
def test_an_input_takes_the_forms_that_it_does_for_a_session(pipeline, form):
    check([pipeline.run(None, {name: form(v) for name, v in feed(2).items()})], [feed(2)])


@pytest.mark.parametrize(
    ("names", "given", "kind", "message"),
    [
        (["first"], feed(1), plait.InvalidArgumentError, 'unknown output "first": the model has'),
        ("y", feed(1), TypeError, "output_names is a str"),
        (None, [1], TypeError, "input_feed is a list"),
        (None, feed(1) | {"first": 0}, plait.InvalidArgumentError, 'unknown input "first"'),
        (None, feed(1) | {"x": Lazy(lambda: 1 / 0)}, ZeroDivisionError, "by zero"),
        (None, {"x": feed(1)["x"]}, plait.InvalidArgumentError, 'input "index" is missing'),
        (
            None,
            feed(1) | {"x": np.zeros((1, WIDTH))},
            plait.InvalidArgumentError,
            r'^stage-0-of-3 \(Ray node \w{8} at 127.0.0.1\): input "x": type',
        ),
    ],
)
def test_bad_arguments_are_named(pipeline, names, given, kind, message):
    with pytest.raises(kind, match=message):
        pipeline.run(names, given)


def test_a_nodes_failure_is_the_sessions_with_the_stage_before_it(pipeline):
    with pytest.raises(plait.RunFailedError, match='node "pick"') as whole:
        SESSION.run(None, feed(1, index=[99]))
    with pytest.raises(plait.RunFailedError) as staged:
        pipeline.run(None, feed(1, index=[99]))
    assert type(staged.value) is plait.RunFailedError
    assert re.fullmatch(rf"stage-1-of-3 \(.*\): {re.escape(str(whole.value))}", str(staged.value))
    check([pipeline.run(None, feed(1))], [feed(1)])


@pytest.mark.parametrize(("given", "bound"), [(None, 6), (1, 1), (3, 3)])
def test_a_stream_is_lazy_ordered_and_bounded(pipeline, given, bound):
    taken = []
    feeds = (taken.append(seed) or feed(seed) for seed in itertools.count())
    stream = pipeline.run_many(None, feeds, max_in_flight=given)
    assert not taken
    for seed, results in zip(range(12), stream, strict=False):
        assert len(taken) == seed + bound
        check([results], [feed(seed)])
    stream.close()
    check([pipeline.run(None, feed(7))], [feed(7)])


def test_a_stream_may_be_empty_but_must_have_room(pipeline):
    assert list(pipeline.run_many(None, [])) == []
    with pytest.raises(plait.InvalidArgumentError, match="max_in_flight is 0"):
        pipeline.run_many(None, [], max_in_flight=0)


@pytest.mark.parametrize(
    ("third", "kind"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (dict, plait.InvalidArgumentError),
        (lambda: feed(1, index=[99]), plait.RunFailedError),
    ],
    ids=["source", "names", "node"],
)
def test_a_failure_takes_its_turn(pipeline, third, kind):
    stream = pipeline.run_many(None, (third() if seed == 2 else feed(seed) for seed in range(9)))
    check([next(stream), next(stream)], [feed(0), feed(1)])
    with pytest.raises(kind):
        next(stream)
    assert list(stream) == []


def test_threads_share_it(pipeline):
    groups = [[feed(seed) for seed in range(first, first + 8)] for first in (0, 10, 20, 30)]
    with ThreadPoolExecutor(len(groups)) as pool:
        streams = pool.map(lambda feeds: list(pipeline.run_many(None, feeds)), groups)
        for results, feeds in zip(streams, groups, strict=True):
            check(results, feeds)


@pytest.mark.parametrize("victims", [[0], [1, 2]], ids=str)
def test_killed_actors_come_back_and_every_result_comes_once(pipeline, victims):
    pids = [inside(actor, os.getpid) for actor in stage_actors()]

    def feeds():
        for seed in range(24):
            for victim in victims if seed == 10 else ():
                os.kill(pids[victim], 9)
            yield feed(seed)

    check(pipeline.run_many(None, feeds()), map(feed, range(24)))
    now = [inside(actor, os.getpid) for actor in stage_actors()]
    assert [stage for stage in range(3) if now[stage] != pids[stage]] == victims


def test_threads_that_meet_one_loss_all_get_their_results(pipeline):
    os.kill(inside(stage_actors()[1], os.getpid), 9)
    feeds = [feed(seed) for seed in range(4)]
    with ThreadPoolExecutor(len(feeds)) as pool:
        check(pool.map(lambda each: pipeline.run(None, each), feeds), feeds)


def test_it_cannot_be_pickled(pipeline):
    with pytest.raises(TypeError, match="make it in the process that runs it"):
        pickle.dumps(pipeline)
