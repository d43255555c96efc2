"""Pipelines start, lose their actors and nodes, and close, with no hang and nothing left behind."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import ray
from staged import feed, relay

import plait
from bench import footprint
from bench.cluster import add_node, eventually, inside, stage_actors
from plait.ray import Pipeline, Stage, StageUnavailableError, _stages
from tiny_models import ENDLESS, TO_TEN, X, assert_same, counter, opened, parsed, through

pytestmark = pytest.mark.usefixtures("idle")

RELAY = relay().SerializeToString()
NEAR, FAR = Stage(resources={"near": 1}), Stage(resources={"far": 1})


@pytest.fixture(autouse=True)
def _no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert not list(tmp_path.glob("plait-*"))
    held = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    assert not [path for path in held if ".plait" in path]


def with_operator(function):
    options = plait.SessionOptions()
    options.register_custom_op("local", "Apply", function, output_types=[np.float32])
    return options


def test_strings_sequences_and_optionals_pass_between_stages(monkeypatch):
    monkeypatch.setattr(_stages, "_PIECE_BYTES", 100)  # and parts arrive in many pieces
    proto = parsed("""
        g (string[n] words, optional(float[1]) maybe) => (seq(string[m]) items, bool given) {
            twice = Concat <axis = 0> (words, words)
            singles = SplitToSequence (twice)
            items = SequenceInsert (singles, twice)
            given = OptionalHasElement (maybe)
        }""")
    feeds = [
        {"words": ["a", "naïve\0"]},
        {"words": [""], "maybe": [1.5]},
        {"words": np.array(["b"]), "maybe": memoryview(np.ones(1, np.float32))},
    ]
    with Pipeline(proto.SerializeToString(), 3) as pipeline:
        results = list(pipeline.run_many(None, feeds))
    assert_same(results, [opened(proto).run(None, each) for each in feeds])


def test_a_large_value_goes_between_nodes_and_not_through_the_driver():
    proto = parsed("""
        g (float[1] x, int64[1] n) => (float[1] y) {
            wide = Expand (x, n)
            y = ReduceMax (wide)
        }""")
    size = 64 << 20
    with Pipeline(proto.SerializeToString(), [FAR, NEAR]) as pipeline:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = footprint.memory("VmHWM")
        assert pipeline.run(None, {"x": [3], "n": [size // 4]})[0] == 3
        assert footprint.memory("VmHWM") - before < size // 4


def test_each_stage_has_its_own_resources_and_options():
    limited = plait.SessionOptions()
    limited.memory_limit, limited.intra_op_num_threads = 1 << 20, 3
    stages = [
        Stage(num_cpus=2, resources={"far": 1}),
        Stage(num_cpus=0.5, sess_options=limited),
        Stage(num_cpus=0.5, num_gpus=1, providers=["CPUExecutionProvider"]),
    ]

    def describe(actor):
        threads = actor._session.get_session_options().intra_op_num_threads
        return threads, len(ray.get_gpu_ids()), ray.get_runtime_context().get_node_id()

    with Pipeline(RELAY, stages, balance="weights") as pipeline:
        found = ray.get([actor.__ray_call__.remote(describe) for actor in stage_actors()])
        near = ray.get_runtime_context().get_node_id()
        assert [(*each[:2], each[2] == near) for each in found] == [
            (2, 0, False),
            (3, 0, True),
            (1, 1, True),
        ]
        with pytest.raises(plait.OutOfMemoryError, match=r"^stage-1-of-3 "):
            pipeline.run(["y"], feed(1) | {"x": np.zeros((50_000, 64), np.float32)})


def test_a_stage_with_a_gpu_does_not_fall_back_to_the_cpu():
    if plait.get_device() == "GPU":
        pytest.skip("this machine has a GPU")
    with pytest.raises(plait.DeviceError, match=r"^stage-0-of-1 .*libcuda"):
        Pipeline(RELAY, [Stage(num_gpus=1)])


def test_a_part_that_cannot_open_says_why():
    with pytest.raises(plait.UnsupportedError, match=r"^stage-0-of-1 .*its part .*local\.Apply"):
        Pipeline(through().SerializeToString(), 1)


def test_resources_that_no_node_has_are_an_error():
    message = r"start_timeout=1 s.*stage-1-of-2 for \{'CPU': 3.*one node has is \{'CPU': 2"
    with pytest.raises(StageUnavailableError, match=message):
        Pipeline(RELAY, [Stage(), Stage(num_cpus=3)], start_timeout=1)


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda: Pipeline("absent.onnx", 2), plait.FileError, "absent.onnx"),
        (lambda: Pipeline(RELAY, 99), plait.InvalidArgumentError, "^the model cannot be split"),
        (lambda: Pipeline(RELAY, []), plait.InvalidArgumentError, "stages is 0"),
        (lambda: Pipeline(RELAY, [{"num_cpus": 1}]), TypeError, "list of plait.ray.Stage"),
        (lambda: Pipeline(RELAY, 2, retries=-1), plait.InvalidArgumentError, "retries is -1"),
        (lambda: Pipeline(RELAY, 2, start_timeout=0), plait.InvalidArgumentError, "timeout is 0"),
        (lambda: Stage(num_cpus=0), plait.InvalidArgumentError, "amounts above 0"),
        (lambda: Stage(num_gpus=-1), plait.InvalidArgumentError, "amounts above 0"),
        (lambda: Stage(resources={"GPU": 1}), plait.InvalidArgumentError, "num_gpus"),
    ],
)
def test_bad_arguments_are_named(make, kind, message):
    with pytest.raises(kind, match=message):
        make()


def test_a_run_that_kills_its_actor_fails_alone(tmp_path):
    deaths = tmp_path / "deaths"

    def fatal_if_negative(x):
        if x.min() < 0:
            with deaths.open("a") as file:
                file.write("+")
            os.kill(os.getpid(), signal.SIGKILL)
        return x * 2

    model, options = through().SerializeToString(), with_operator(fatal_if_negative)
    with Pipeline(model, 1, sess_options=options, retries=1) as pipeline:
        with pytest.raises(StageUnavailableError, match="retries=1: stage-0-of-1 was lost"):
            pipeline.run(None, {"x": -1 - X})
        assert deaths.read_text() == "++"
        assert_same(pipeline.run(None, {"x": X}), [2 * X])

        ray.kill(*stage_actors(), no_restart=True)
        eventually(lambda: not stage_actors())
        with pytest.raises(StageUnavailableError, match=r"killed by `ray\.kill`"):
            pipeline.run(None, {"x": X})


def test_endless_runs_end_with_their_stream_at_ctrl_c_and_on_closing():
    with Pipeline(counter().SerializeToString(), 1) as pipeline, ThreadPoolExecutor(1) as pool:

        def one_that_ends():
            yield TO_TEN
            pipeline.run(None, TO_TEN)  # Ray keeps no order, so let that one go first.
            yield from [ENDLESS] * 3

        stream = pipeline.run_many(None, one_that_ends(), max_in_flight=4)
        assert next(stream) == [10]
        del stream
        assert pipeline.run(None, TO_TEN) == [10]

        def interrupted():
            yield ENDLESS
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()

        with pytest.raises(KeyboardInterrupt):
            list(pipeline.run_many(None, interrupted()))
        assert pipeline.run(None, TO_TEN) == [10]

        sent = threading.Event()

        def endless():
            yield ENDLESS
            sent.set()

        waiting = pool.submit(list, pipeline.run_many(None, endless()))
        sent.wait()
        pipeline.close()
        for late in (waiting.result, lambda: pipeline.run(None, TO_TEN), pipeline.memory_usage):
            with pytest.raises(plait.InvalidArgumentError, match="the pipeline is closed"):
                late()


def test_a_dropped_pipeline_frees_its_actors():
    pipeline = Pipeline(RELAY, 1)
    process = Path("/proc", str(inside(*stage_actors(), os.getpid)))
    del pipeline
    gc.collect()
    eventually(lambda: not process.exists())


def test_a_pipeline_ends_with_its_driver_and_starts_no_other_ray(idle):
    script = """if True:
        import sys, plait.ray, ray

        def connect():
            ray.init(sys.argv[1], _node_ip_address="127.0.0.1", include_dashboard=False)

        connect()
        pipeline = plait.ray.Pipeline(sys.stdin.buffer.read(), 1)
        for change in (ray.shutdown, connect):
            change()
            try:
                pipeline.memory_usage()
            except plait.InvalidArgumentError as error:
                print(ray.is_initialized(), error)
        ray.shutdown()
        pipeline.close()
        assert not ray.is_initialized()
    """
    printed = subprocess.check_output([sys.executable, "-c", script, idle.address], input=RELAY)
    for connected in (False, True):
        assert f"{connected} Ray was shut down" in printed.decode()


def test_a_lost_node_is_an_error_until_another_comes(idle):
    session, feeds = opened(relay()), [feed(seed) for seed in range(0, 100, 5)]
    with Pipeline(RELAY, [FAR, NEAR], balance="weights") as pipeline:
        stream = pipeline.run_many(None, feeds)
        results = [next(stream) for _ in range(5)]
        idle.remove_node(*idle.worker_nodes, allow_graceful=False)
        eventually(lambda: "far" not in ray.cluster_resources())

        pipeline._stages._timeout, patience = 1, pipeline._stages._timeout
        with pytest.raises(StageUnavailableError, match="stage-0-of-2 did not start"):
            pipeline.run(None, feeds[0])
        pipeline._stages._timeout = patience

        add_node(idle, "far", cpus=2)
        results += stream
    assert_same(results, [session.run(None, each) for each in feeds], atol=1e-5)
