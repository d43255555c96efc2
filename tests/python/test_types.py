"""Values of the types that NumPy lacks: narrow numbers, strings and containers."""

import gc
import queue
import subprocess
import sys

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import plait
from tiny_models import B, X, assert_same, identity, model, node, opened, port

NARROW = [
    *("bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    *("float8_e8m0fnu", "float4_e2m1fn", "int4", "uint4", "int2", "uint2"),
]


def tensor(dtype):
    return port("", None, dtype).type


def map_of(key, value):
    return helper.make_map_type_proto(tensor(key).tensor_type.elem_type, tensor(value))


sequence, optional = helper.make_sequence_type_proto, helper.make_optional_type_proto
FLOATS = tensor("float32")


def passing(kind):
    """Gives its input x as its output."""
    return model([], [helper.make_value_info("x", kind)], [helper.make_value_info("x", kind)])


def strings(*elements):
    return np.array(elements, object)


@pytest.mark.parametrize("name", NARROW)
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 5), (16,)])
def test_narrow_numbers_are_packed_as_onnx_packs_them(name, shape):
    dtype = np.dtype(getattr(ml_dtypes, name))
    x = np.resize(np.array([1, -2, 3, 0, -1, 6, 2], np.int8).astype(dtype), shape)
    ports = [port("x", None, dtype), port("stored", None, dtype)]
    session = opened(model([], ports[:1], ports, stored=x))
    element = helper.tensor_dtype_to_string(helper.np_dtype_to_tensor_dtype(dtype))
    assert session.get_inputs()[0].type == f"tensor({element.partition('.')[2].lower()})"
    assert_same(session.run(None, {"x": x}), [x, x])
    assert_same(session.run(["x"], {"x": x.T}), [x.T])


def test_python_numbers_take_a_narrow_type_that_can_hold_them():
    session = opened(identity(ml_dtypes.int4))
    assert_same(session.run(None, {"x": [-8, 7, 0]}), [np.array([-8, 7, 0], ml_dtypes.int4)])
    with pytest.raises(plait.InvalidArgumentError, match='input "x"'):
        session.run(None, {"x": [8]})


def test_without_ml_dtypes_only_its_types_fail(tmp_path):
    cast = node("Cast", ["x"], ["y"], to=16)
    proto = model([cast], [port("x")], [port("y", None, ml_dtypes.bfloat16)])
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    code = """
import sys; sys.modules["ml_dtypes"] = None
import plait
session = plait.InferenceSession("model.onnx")
print(session.get_outputs()[0].type, *session.run(["x"], {"x": 2}))
session.run(None, {"x": 2})"""
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert result.stdout == "tensor(bfloat16) 2.0\n"
    assert "UnsupportedError: NumPy has no type bfloat16: install ml_dtypes" in result.stderr


TEXTS = {
    "objects": (strings("a", "", "ü€"), strings("a", "", "ü€")),
    "unicode": (np.array([["a", "bc"]]).T, strings(["a"], ["bc"])),
    "byte-swapped unicode": (np.array(["ü"], ">U2"), strings("ü")),
    "bytes": (np.array(["ü".encode(), b"b"]), strings("ü", "b")),
    "nested lists": ([["a", b"b"]], strings(["a", "b"])),
    "a str": ("a", np.array("a", object)),
    "zeros": (["a\0b\0", "\0"], strings("a\0b\0", "\0")),
    "bad UTF-8": ([b"\xff", "\udcfe"], strings("\udcff", "\udcfe")),
    "only empty ones": (["", ""], strings("", "")),
    "none": (np.empty((0, 2), object), np.empty((0, 2), object)),
}


@pytest.mark.parametrize(("value", "expected"), TEXTS.values(), ids=TEXTS)
def test_strings_of_any_form_come_out_as_objects(value, expected):
    assert_same(opened(identity(object)).run(None, {"x": value}), [expected])


def test_strings_override_an_initializer():
    proto = model([], [port("x", [1], object)], [port("x", [1], object)], x=strings("default"))
    assert_same(opened(proto).run(None, {}), [strings("default")])
    assert_same(opened(proto).run(None, {"x": ["given"]}), [strings("given")])


ROWS = [{"a": 1.0, "b": 2.0}, {"a": 3.0, "b": 4.0}, {"c": 5.0}, {}]
INT4 = np.array([1, -2, 3], ml_dtypes.int4)

CONTAINERS = [
    ("seq(tensor(float))", sequence(FLOATS), [X, B[0], np.array(1, "f4"), X[:0]]),
    ("seq(tensor(float))", sequence(FLOATS), []),
    ("seq(tensor(string))", sequence(tensor(object)), [strings("a", "b"), strings()]),
    ("seq(tensor(int4))", sequence(tensor(ml_dtypes.int4)), [INT4, INT4[:1]]),
    ("map(int64,tensor(double))", map_of("int64", "float64"), {2**63 - 1: 0.1, -1: 2.0}),
    ("map(int64,tensor(string))", map_of("int64", object), {1: "one"}),
    ("seq(map(string,tensor(float)))", sequence(map_of(object, "float32")), ROWS),
    ("optional(tensor(float))", optional(FLOATS), X),
    ("optional(tensor(float))", optional(FLOATS), None),
    ("optional(seq(tensor(float)))", optional(sequence(FLOATS)), []),
    ("optional(seq(tensor(float)))", optional(sequence(FLOATS)), [X]),
]


@pytest.mark.parametrize(("name", "kind", "value"), CONTAINERS, ids=[c[0] for c in CONTAINERS])
def test_a_container_goes_in_and_comes_out_of_every_kind_of_run(name, kind, value):
    session, feed, results = opened(passing(kind)), {"x": value}, queue.Queue()
    assert [each.type for each in session.get_inputs() + session.get_outputs()] == [name, name]
    assert_same(session.run(None, feed), [value])
    assert_same(list(session.run_many(None, [feed, feed])), [[value], [value]])
    session.run_async(None, feed, lambda got, *_: results.put(got), None)
    assert_same(results.get(timeout=60), [value])


def test_a_custom_operator_reads_narrow_numbers_and_an_attribute_of_strings():
    def scale(x, *, words):
        return x * x.dtype.type(len("".join(words)))

    words = numpy_helper.from_array(strings("a", "bc"))
    one = node("Scale", ["x"], ["y"], domain="local", words=words)
    x = X.astype(ml_dtypes.bfloat16)
    proto = model([one], [port("x", None, x.dtype)], [port("y", None, x.dtype)])
    options = plait.SessionOptions()
    options.register_custom_op("local", "Scale", scale, attributes={"words": np.ndarray})
    session = plait.InferenceSession(proto.SerializeToString(), options)
    assert_same(session.run(None, {"x": x}), [(3 * X).astype(x.dtype)])


def test_an_optional_input_may_be_left_out():
    assert opened(passing(optional(FLOATS))).run(None, {}) == [None]


def test_an_item_outlives_its_sequence_and_its_session():
    session = opened(passing(sequence(FLOATS)))
    item = session.run(None, {"x": [X, B]})[0][1]
    later = session.run(None, {"x": [-X, -B]})
    del session
    gc.collect()
    assert item.flags.writeable
    assert_same([item, later], [B, [[-X, -B]]])


@pytest.mark.parametrize(
    "labels", [{"classlabels_int64s": [7, 3, 5]}, {"classlabels_strings": "abc"}]
)
def test_zipmap_gives_what_onnxruntime_gives(labels):
    ((attribute, keys),) = labels.items()
    kind = sequence(map_of(object if isinstance(keys, str) else "int64", "float32"))
    zipmap = node("ZipMap", ["x"], ["y"], domain="ai.onnx.ml", **{attribute: list(keys)})
    proto = model([zipmap], [port("x", [None, 3])], [helper.make_value_info("y", kind)])
    ours, theirs = opened(proto), onnxruntime.InferenceSession(proto.SerializeToString())
    assert ours.get_outputs()[0].type == theirs.get_outputs()[0].type
    assert ours.run(None, {"x": X / 7}) == theirs.run(None, {"x": X / 7})


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (tensor(object), X, 'input "x": type float32, expected string'),
        (tensor(object), ["a", 1], 'input "x": an element of type int, expected str or bytes'),
        (tensor(object), [["a"], []], 'input "x": an element of type list'),
        (tensor(object), "\ud800", 'input "x": .* surrogates not allowed'),
        (sequence(FLOATS), X, 'input "x": type ndarray, expected a list for seq'),
        (sequence(FLOATS), None, 'input "x": type NoneType, expected a list'),
        (sequence(FLOATS), [X, INT4], 'input "x": item 1: type int4, expected float32'),
        (sequence(FLOATS), [X, None], r'input "x"\[1\]: type NoneType, expected float32'),
        (map_of("int64", "float32"), [1], 'input "x": type list, expected a dict for map'),
        (map_of("int64", "float32"), {"a": 1}, 'input "x", keys: type <U1, expected int64'),
        (map_of("int64", "float32"), {1: [1, 2]}, "expected vectors of one length"),
        (optional(FLOATS), X.astype("f8"), "type float64, expected float32"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(kind, value, message):
    with pytest.raises(plait.InvalidArgumentError, match=message):
        opened(passing(kind)).run(None, {"x": value})
