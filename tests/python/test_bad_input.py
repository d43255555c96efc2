"""Every mistake is named, with what was expected, and leaves the session usable."""

import numpy as np
import pytest

import plait
from tiny_models import (
    FEEDS,
    SUM,
    B,
    W,
    X,
    affine,
    assert_same,
    identity,
    lookup,
    model,
    node,
    opened,
    port,
    zeros,
)

WHOLE = affine().SerializeToString()


def assert_says(raised, *parts):
    for part in parts:
        assert part in str(raised.value)


@pytest.mark.parametrize(
    ("name", "reason"), [("absent.onnx", "no such file"), ("", "is a directory")]
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, reason):
    with pytest.raises(plait.FileError) as raised:
        plait.InferenceSession(tmp_path / name)
    assert_says(raised, str(tmp_path / name), reason)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(b"", "empty", id="empty"),
        pytest.param(WHOLE[: len(WHOLE) // 2], "cut short", id="cut"),
        pytest.param(b"<!DOCTYPE html><title>Not found</title>", "not", id="foreign"),
    ],
)
def test_a_file_that_is_no_model_is_named(tmp_path, content, reason):
    path = tmp_path / "bad.onnx"
    path.write_bytes(content)
    with pytest.raises(plait.InvalidModelError) as raised:
        plait.InferenceSession(path)
    assert_says(raised, str(path))
    assert reason in str(raised.value).replace(str(path), "")
    with pytest.raises(plait.InvalidModelError, match=reason):
        plait.InferenceSession(content)


def test_a_model_cut_anywhere_is_invalid():
    for size in range(len(WHOLE)):
        with pytest.raises(plait.InvalidModelError):
            plait.InferenceSession(WHOLE[:size])


def test_all_missing_operators_are_listed_at_load():
    steps = zip(["Warp", "Sort", "Warp"], "xab", "aby", strict=True)
    nodes = [node(op, [source], [result], domain="com.acme") for op, source, result in steps]
    with pytest.raises(plait.UnsupportedError) as raised:
        opened(model(nodes, [port("x")], [port("y")]))
    assert_says(raised, "com.acme.Warp (2 nodes)", "com.acme.Sort (1 node)")


BAD_FEEDS = {
    "missing": ({"x": X}, ['"b"', "missing"]),
    "all missing": ({}, ['"x"', '"b"', "missing"]),
    "unknown": ({**FEEDS, "y": X}, ['"y"', '"x"', '"b"']),
    "unknown list": ({**FEEDS, "y": [1]}, ['"y"', '"x"', '"b"']),
    "a constant": ({**FEEDS, "w": W}, ['"w"', '"x"', '"b"']),
    "null in a name": ({"x\0": X, "b": B}, ["null character"]),
    "float64": ({"x": X.astype("f8"), "b": B}, ['input "x"', "float64", "expected float32"]),
    "swapped int32": ({"x": X.astype(">i4"), "b": B}, ['input "x"', "int32", "expected float32"]),
    "NumPy scalar": ({"x": np.float64(1), "b": B}, ['input "x"', "float64", "expected float32"]),
    "float16": ({"x": X.astype("f2"), "b": B}, ['input "x": type float16, expected float32']),
    "complex": ({"x": X.astype("c8"), "b": B}, ['input "x": type complex64, expected float32']),
    "objects": ({"x": X.astype(object), "b": B}, ['input "x": type object, expected float32']),
    "None": ({"x": None, "b": B}, ['input "x": type NoneType, expected float32']),
    "list of text": ({"x": [["1", "2", "3"]], "b": B}, ['input "x"', "U1, expected float32"]),
    "list with None": ({"x": [[1, None, 3]], "b": B}, ['input "x": type object']),
    "ragged list": ({"x": [[1, 2, 3], [4]], "b": B}, ['input "x"', "inhomogeneous"]),
    "wrong size": ({"x": B, "b": B}, ['input "x"', "[4, 2]", "[batch, 3]"]),
    "wrong rank": ({"x": X[0], "b": B}, ['input "x"', "[3]", "[batch, 3]"]),
    "sizes at odds": ({"x": X, "b": B[:3]}, ["[3, 2]", "4"]),
}


@pytest.mark.parametrize(("feeds", "parts"), BAD_FEEDS.values(), ids=BAD_FEEDS)
def test_a_bad_input_is_named(session, feeds, parts):
    with pytest.raises(plait.InvalidArgumentError) as raised:
        session.run(None, feeds)
    assert_says(raised, *parts)
    assert_same(session.run(["sum"], FEEDS), [SUM])


def test_an_unknown_output_is_named(session):
    with pytest.raises(plait.InvalidArgumentError) as raised:
        session.run(["sum", "total"], FEEDS)
    assert_says(raised, '"total"', '"sum"', '"product"')
    assert_same(session.run(["sum"], FEEDS), [SUM])


@pytest.mark.parametrize(
    ("dtype", "value", "part"),
    [
        ("int64", [1, 1.5], "1.5 is not a value of type int64"),
        ("int64", [float("nan")], "NaN"),
        ("uint8", [300], "300"),
        ("uint8", [-1], "-1"),
        ("int8", [np.array([300])], "300"),
        ("bool", [2], "2 is not a value of type bool"),
    ],
)
def test_a_number_that_the_type_cannot_hold_is_refused(dtype, value, part):
    with pytest.raises(plait.InvalidArgumentError) as raised:
        opened(identity(dtype)).run(None, {"x": value})
    assert_says(raised, 'input "x"', part)


def test_a_node_that_fails_is_named():
    session = opened(lookup())
    with pytest.raises(plait.RunFailedError) as raised:
        session.run(None, {"index": [0, 7]})
    assert_says(raised, 'node "pick" (Gather)', "7")
    assert_same(session.run(None, {"index": [2, 0]}), [W[[2, 0]]])


def test_a_node_whose_shapes_do_not_fit_is_named():
    nodes = [node("MatMul", ["x", "w"], ["y"], name="project")]
    session = opened(model(nodes, [port("x", [None, None])], [port("y")], w=W))
    with pytest.raises(plait.RunFailedError) as raised:
        session.run(None, {"x": B})
    assert_says(raised, 'node "project" (MatMul)', "[4, 2]", "[3, 2]")
    assert_same(session.run(None, {"x": X}), [X @ W])


@pytest.mark.parametrize("count", [2**44, 2**62])
def test_a_result_too_large_for_the_machine_is_an_error(count):
    session = opened(zeros())
    with pytest.raises(plait.OutOfMemoryError):
        session.run(None, {"shape": [count]})
    assert_same(session.run(None, {"shape": [2]}), [np.zeros(2, np.float32)])


@pytest.mark.parametrize("threads", [-1, 1.5, 10**6])
def test_a_bad_number_of_threads_is_refused(threads):
    options = plait.SessionOptions()
    options.intra_op_num_threads = threads
    with pytest.raises(plait.InvalidArgumentError, match=f"threads.*{threads}"):
        plait.InferenceSession(WHOLE, options)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("memory_limit", -1, plait.InvalidArgumentError),
        ("memory_limit", "1GB", plait.InvalidArgumentError),
        ("execution_mode", "parallel", TypeError),
        ("execution_mode", 1, TypeError),
    ],
)
def test_a_bad_option_is_named(name, value, error):
    with pytest.raises(error, match=f"{name}.*{value}"):
        opened(affine(), **{name: value})


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("timeout", 0, plait.InvalidArgumentError),
        ("timeout", -1.5, plait.InvalidArgumentError),
        ("timeout", float("nan"), plait.InvalidArgumentError),
        ("timeout", "1", TypeError),
        ("state", {}, TypeError),
        ("deadline", 1, AttributeError),
    ],
)
def test_a_bad_run_option_is_named(name, value, error):
    with pytest.raises(error, match=name):
        setattr(plait.RunOptions(), name, value)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"providers": ["DmlExecutionProvider"]}, plait.InvalidArgumentError, "only .*'CPUExec"),
        ({"providers": [["CPUExecutionProvider", {}]]}, plait.InvalidArgumentError, "has only"),
        ({"providers": "CPUExecutionProvider"}, TypeError, "expected a list"),
        (
            {"providers": ["CPUExecutionProvider"], "provider_options": [{}, {}]},
            plait.InvalidArgumentError,
            "2 items, expected 1",
        ),
        ({"sess_options": ["CPUExecutionProvider"]}, TypeError, "plait.SessionOptions"),
        ({"path_or_bytes": 3}, TypeError, "not int"),
        ({"path_or_bytes": "model.onnx\0"}, plait.InvalidArgumentError, "null character"),
    ],
)
def test_a_bad_argument_to_open_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        plait.InferenceSession(**{"path_or_bytes": WHOLE, **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sum", FEEDS), r"expected a list such as \['sum'\]"),
        (([0], FEEDS), "expected a str, got 0"),
        ((None, {0: X}), "expected a str, got 0"),
        ((None, [X, B]), "input_feed is a list, expected a dict"),
        ((None, FEEDS, {}), "run_options"),
    ],
)
def test_a_bad_argument_to_run_is_named(session, arguments, message):
    with pytest.raises(TypeError, match=message):
        session.run(*arguments)
