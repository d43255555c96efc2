"""What a run computes, in which mode, in how much memory, and the trace that it leaves."""

import json
import os
import threading
from pathlib import Path

import numpy as np
import onnx
import pytest

import plait
from bench import graphs
from bench.workloads import TOLERANCE, difference
from tiny_models import FEEDS, B, W, X, affine, assert_same, model, node, opened, parsed, port

LAYERS = """
    g (float[4, 3] x, float[3, 2] w, float[4, 2] b) => (float[4, 2] y, float[4, 3] side) {
        product = MatMul (x, w)
        hidden = Add (product, b)
        y = Relu (hidden)
        side = local.Watch (x)
    }"""


@pytest.fixture
def layers():
    """A session of LAYERS, and the calls of its custom operator."""
    calls = []
    return opened(parsed(LAYERS), {"Watch": lambda x: calls.append(x) or x}), calls


def test_a_branch_that_is_not_asked_for_does_not_run(layers):
    session, calls = layers
    assert_same(session.run(["y"], {**FEEDS, "w": W}), [np.maximum(X @ W + B, 0)])
    assert calls == []
    session.run(None, {**FEEDS, "w": W})
    assert_same(calls, [X])


@pytest.mark.parametrize("names", [["hidden"], ["y", "product", "hidden"], ["x", "product"]])
def test_any_value_can_be_fetched_though_it_would_be_fused_away(layers, names):
    session, calls = layers
    values = {"x": -X, "product": -X @ W, "hidden": B - X @ W, "y": np.maximum(B - X @ W, 0)}
    assert_same(session.run(names, {"x": -X, "w": W, "b": B}), [values[name] for name in names])
    assert calls == []


@pytest.mark.parametrize(
    "case",
    [graphs.two_branches(20), graphs.wide(1000), graphs.float_loop(10)],
    ids=["two", "wide", "loop"],
)
def test_every_mode_and_number_of_threads_gives_the_same_bits(case):
    proto = onnx.load_from_string(case.model)
    first = opened(proto, intra_op_num_threads=1).run(None, case.feeds)
    assert difference(first, case.expected) <= TOLERANCE
    for mode in plait.ExecutionMode:
        session = opened(proto, execution_mode=mode, intra_op_num_threads=3)
        # The automatic mode tries both of the others in its first runs.
        for _ in range(30):
            assert_same(session.run(None, case.feeds), first)


MIB = np.ones(1 << 18, np.float32)


def negations(count):
    nodes = [node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in range(count)]
    return model(nodes, [port("v0", ["n"])], [port(f"v{count}", ["n"])])


def test_a_chain_holds_two_buffers_at_most():
    session = opened(negations(1000))
    assert_same(session.run(None, {"v0": MIB}), [MIB])
    assert session.memory_usage().peak < 2.1 * MIB.nbytes


def fan(branches):
    """Each branch widens x to a square, and sums that up again."""
    lines = (
        f"""c{i} = Constant <value = float {{{i}}}> ()
            row{i} = Add (x, c{i})
            square{i} = Mul (column, row{i})
            sum{i} = ReduceSum <keepdims = 0> (square{i})"""
        for i in range(branches)
    )
    return parsed(f"""
        g (float[1, n] x) => (float y) {{
            column = Transpose (x)
            {" ".join(lines)}
            y = Sum ({", ".join(f"sum{i}" for i in range(branches))})
        }}""")


LONG, SHORT = ({"x": np.ones((1, n), np.float32)} for n in (512, 4))


def test_usage_counts_working_memory_until_it_is_trimmed():
    session = opened(fan(1))
    assert session.memory_usage().peak == 0
    first = session.run(None, LONG)
    held = session.memory_usage()
    assert MIB.nbytes <= held.working <= held.peak
    session.trim_memory()
    assert session.memory_usage() == plait.MemoryUsage(held.weights, 0, held.peak)
    assert_same(session.run(None, LONG), first)


def test_usage_counts_weights():
    square = np.ones((512, 512), np.float32)
    proto = model([node("MatMul", ["x", "w"], ["y"])], [port("x", [1, 512])], [port("y")], w=square)
    assert square.nbytes <= opened(proto).memory_usage().weights < 2 * square.nbytes


def test_half_the_memory_gives_the_same_result():
    settings = {"execution_mode": plait.ExecutionMode.ORT_PARALLEL, "intra_op_num_threads": 4}
    free = opened(fan(4), **settings)
    expected = free.run(None, LONG)
    limit = free.memory_usage().peak // 2
    limited = opened(fan(4), memory_limit=limit, **settings)
    assert_same(limited.run(None, LONG), expected)
    assert limited.memory_usage().peak <= limit


def test_a_run_that_cannot_fit_says_so_and_a_smaller_one_runs():
    session = opened(fan(2), memory_limit=500_000)
    with pytest.raises(plait.OutOfMemoryError, match="500000"):
        session.run(None, LONG)
    assert session.run(None, SHORT) == [48]
    assert session.memory_usage().peak <= 500_000


def trace_of(session):
    """Returns the names of the tracks by number, and the spans of nodes in the order of time."""
    events = json.loads(Path(session.end_profiling()).read_text())
    assert {event["ph"] for event in events} <= {"M", "X"}
    assert {event["pid"] for event in events} == {os.getpid()}
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = sorted((e for e in events if e["ph"] == "X"), key=lambda event: event["ts"])
    assert all(span["tid"] in tracks and span["ts"] >= 0 <= span["dur"] for span in spans)
    return tracks, [span for span in spans if span["cat"] == "Node"]


def test_a_trace_has_each_launch_with_its_operator_shapes_and_kernel(tmp_path):
    name = 'say "größe"\n'
    proto = model([node("Neg", ["x"], ["y"], name=name)], [port("x", ["n", 3])], [port("y")])
    session = opened(proto, enable_profiling=True, profile_file_prefix=tmp_path / "trace")
    for rows in (4, 1):
        session.run(None, {"x": X[:rows]})
    _, spans = trace_of(session)
    for span, shape in zip(spans, ("[4, 3]", "[1, 3]"), strict=True):
        assert (span["name"], span["args"]["op_name"]) == (name, "Neg")
        assert span["args"]["inputs"] == span["args"]["outputs"] == [f"float32 {shape}"]
        assert span["args"]["kernel"]
    assert_same(session.run(None, {"x": X}), [-X])
    assert session.end_profiling() == ""


def test_branches_that_run_side_by_side_have_a_track_each(tmp_path):
    text = "g (float[4, 3] x) => (float[4, 3] a, float[4, 3] b) { a = local.A (x) b = local.B (x) }"
    meeting = threading.Barrier(2, timeout=60)
    session = opened(
        parsed(text),
        dict.fromkeys("AB", lambda x: x + 0 * meeting.wait()),
        execution_mode=plait.ExecutionMode.ORT_PARALLEL,
        intra_op_num_threads=2,
        enable_profiling=True,
        profile_file_prefix=tmp_path / "trace",
    )
    session.run(None, {"x": X})
    tracks, (first, second) = trace_of(session)
    assert {tracks[first["tid"]], tracks[second["tid"]]} == {"caller 0", "worker 1"}
    assert second["ts"] < first["ts"] + first["dur"]


def test_a_trace_that_cannot_be_written_is_not_lost(tmp_path):
    session = opened(affine(), enable_profiling=True, profile_file_prefix=tmp_path / "new" / "t")
    session.run(None, FEEDS)
    with pytest.raises(plait.FileError, match="new"):
        session.end_profiling()
    (tmp_path / "new").mkdir()
    assert trace_of(session)[1]


@pytest.mark.parametrize("settings", [{}, {"profile_file_prefix": ""}])
def test_without_a_folder_a_trace_goes_to_the_current_one(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = opened(affine(), enable_profiling=True, **settings).end_profiling()
    assert list(tmp_path.iterdir()) == [Path(path).resolve()]
