"""Operators that Python functions compute."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import numpy_helper

import plait
from tiny_models import (
    DTYPES,
    FEEDS,
    SUM,
    X,
    affine,
    assert_same,
    model,
    node,
    opened,
    parsed,
    port,
    through,
)


def opened_with(proto, function, **declared):
    options = plait.SessionOptions()
    options.register_custom_op("local", "Apply", function, **declared)
    return plait.InferenceSession(proto.SerializeToString(), options)


def test_inputs_may_be_absent_and_of_any_number_and_outputs_several():
    text = """
        g (float[4, 3] x) => (int64 none, bool[3] some, float[4, 3] last) {
            none = local.Count ()
            negative = Neg (x)
            some, last = local.Apply (x, "", negative)
        }"""
    operators = {
        "Count": lambda *inputs: np.int64(len(inputs)),
        "Apply": lambda *inputs: (np.array([each is None for each in inputs]), inputs[-1]),
    }
    results = opened(parsed(text), operators).run(None, {"x": X})
    assert_same(results, [np.array(0), np.array([False, True, False]), -X])


def test_each_call_picks_its_type_and_shape_for_the_nodes_after_it():
    text = """
        g (int64 n) => (double[?] y) {
            made = local.Apply (n)
            squares = Mul (made, made)
            y = Cast <to = 11> (squares)
        }"""
    session = opened_with(parsed(text), lambda n: (np.arange(n) + 0.5).astype(["f4", "i8"][n % 2]))
    for n, expected in ((2, [0.25, 2.25]), (3, [0, 1, 4]), (0, []), (2, [0.25, 2.25])):
        assert_same(session.run(None, {"n": n}), [np.array(expected, np.float64)])


def test_an_output_of_no_declared_type_has_that_of_each_call():
    nodes = [node("Apply", ["x"], ["made"], domain="local"), node("Neg", ["made"], ["y"])]
    proto = model(nodes, [port("x")], [port("y")])
    proto.graph.output[0].ClearField("type")
    types = iter(["f4", "i8", "f4"])
    session = opened_with(proto, lambda x: x.astype(next(types)))
    assert session.get_outputs()[0].type == "tensor(undefined)"
    for dtype in ("f4", "i8", "f4"):
        assert_same(session.run(None, {"x": X}), [-X.astype(dtype)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_goes_in_and_comes_out_of_any_order(dtype):
    ports = [port("x", None, dtype)], [port("y", None, dtype)]
    proto = model([node("Apply", ["x"], ["y"], domain="local")], *ports)
    session = opened_with(proto, lambda x: x.T.astype(x.dtype.newbyteorder()), output_types=[dtype])
    for x in (X, X[:0], np.array(1)):
        assert_same(session.run(None, {"x": x.astype(dtype)}), [x.T.astype(dtype)])


def with_attributes(**attributes):
    nodes = [node("Apply", ["x"], ["y"], name="mine", domain="local", **attributes)]
    return model(nodes, [port("x")], [port("y")])


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (int, -3),
        (float, 0.5),
        (str, "größe"),
        (str, ""),
        (list[int], [1, 2**40]),
        (list[float], [0.25]),
        (list[str], ["a", "", "three"]),
        (np.ndarray, np.array([1, 0], np.uint8)),
    ],
)
def test_an_attribute_arrives_as_its_kind_unless_it_is_absent(kind, value):
    seen = []
    stored = numpy_helper.from_array(value) if kind is np.ndarray else value
    session = opened_with(
        with_attributes(given=stored),
        lambda x, **attributes: seen.append(attributes) or x,
        attributes={"given": kind, "absent": kind},
    )
    session.run(None, {"x": X})
    assert repr(seen) == repr([{"given": value}])


def test_an_exception_is_the_cause_of_the_runs_error_on_each_thread():
    def refuse(x):
        if x:
            raise KeyError(f"no {int(x)}\0\udc80")
        return x

    session = opened_with(through(), refuse)

    def work(n):
        with pytest.raises(
            plait.RunFailedError, match=rf'"mine".*KeyError.*no {n}\b.*\'$'
        ) as raised:
            session.run(None, {"x": n})
        assert raised.value.__cause__.args == (f"no {n}\0\udc80",)
        assert session.run(None, {"x": 0}) == [0]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 100)))


@pytest.mark.parametrize(
    ("function", "declared", "message"),
    [
        (lambda x: None, {}, "output 0 is a NoneType"),
        (lambda x: 1.5, {}, "output 0 is a float"),
        (lambda x: (x, x), {}, "gave 2 outputs, and the node has 1"),
        (lambda x: x.astype("c8"), {}, "output 0: type complex64"),
        (lambda x: x.astype("i4"), {"output_types": ["f4"]}, "int32"),
        (lambda: X, {}, "positional argument"),
        (lambda x, size: x, {"attributes": {"size": str}}, '"size" is not of the kind str'),
        (lambda x: exit(3), {}, "SystemExit"),
    ],
)
def test_a_mistake_of_the_function_is_named(function, declared, message):
    session = opened_with(with_attributes(size=2), function, **declared)
    with pytest.raises(plait.RunFailedError, match=f'"mine".*{message}'):
        session.run(None, {"x": X})


def test_the_function_may_keep_and_change_its_inputs():
    kept, x = [], X.copy()
    session = opened_with(through(), lambda x: kept.append(x) or np.negative(x, out=x))
    assert_same(session.run(None, {"x": x}), [-X])
    del session
    assert_same([x, *kept], [X, -X])


def test_the_function_may_run_another_session():
    inner = opened(affine())
    session = opened_with(through(), lambda x: inner.run(["sum"], {**FEEDS, "x": x}))
    assert_same(session.run(None, {"x": X}), [SUM])


def test_the_function_lives_as_long_as_its_sessions():
    def negate(x):
        return -x

    alive = weakref.ref(negate)
    session = opened_with(through(), negate)
    del negate
    gc.collect()
    assert_same(session.run(None, {"x": X}), [-X])
    del session
    assert alive() is None


def test_an_operator_belongs_to_its_options_alone():
    opened_with(through(), np.negative)
    with pytest.raises(plait.UnsupportedError, match=r"local\.Apply"):
        opened(through())


@pytest.mark.parametrize(("domain", "name"), [("local", "Apply"), ("", "Add")])
def test_a_name_that_is_taken_is_refused(domain, name):
    options = plait.SessionOptions()
    options.register_custom_op("local", "Apply", np.negative)
    options.register_custom_op(domain, name, np.abs)
    with pytest.raises(plait.InvalidArgumentError, match=name):
        plait.InferenceSession(through().SerializeToString(), options)


@pytest.mark.parametrize(
    ("function", "declared", "error", "message"),
    [
        (None, {}, TypeError, "expected a function"),
        (abs, {"attributes": {"a": list}}, plait.InvalidArgumentError, r'"a".*list\[int\]'),
        (abs, {"output_types": [None, "c8"]}, plait.InvalidArgumentError, "output 1: type complex"),
    ],
)
def test_a_bad_registration_is_named(function, declared, error, message):
    with pytest.raises(error, match=message):
        plait.SessionOptions().register_custom_op("local", "Apply", function, **declared)
