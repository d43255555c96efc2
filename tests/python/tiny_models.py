"""Models for the tests, and what they compute."""

import numpy as np
import onnx.parser
from onnx import TensorProto, helper, numpy_helper

import plait

W = np.arange(6, dtype=np.float32).reshape(3, 2) - 2
X = np.arange(12, dtype=np.float32).reshape(4, 3)
B = np.arange(8, dtype=np.float32).reshape(4, 2)
FEEDS = {"x": X, "b": B}
PRODUCT = X @ W
SUM = PRODUCT + B

DTYPES = [
    *("float32", "float64", "bool"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
]

node = helper.make_node


def port(name, shape=None, dtype="float32"):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def model(nodes, inputs, outputs, **constants):
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    opsets = [
        helper.make_opsetid(domain, 1 if domain else 18)
        for domain in sorted({"", *(each.domain for each in nodes)})
    ]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=opsets, producer_name="tests")


def parsed(text):
    """Returns a model from ONNX's text form of a graph, and of functions of the domain "local"."""
    header = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>'
    return onnx.parser.parse_model(header + text)


def opened(proto, operators=None, **settings):
    """Opens a model, with attributes of SessionOptions, and operators of the domain "local"."""
    options = plait.SessionOptions()
    for name, value in settings.items():
        setattr(options, name, value)
    for name, function in (operators or {}).items():
        options.register_custom_op("local", name, function)
    return plait.InferenceSession(proto.SerializeToString(), options)


def run_options(**settings):
    options = plait.RunOptions()
    for name, value in settings.items():
        setattr(options, name, value)
    return options


def affine(overridable=False):
    """product = x @ w, and sum = product + b."""
    return model(
        [node("MatMul", ["x", "w"], ["product"]), node("Add", ["product", "b"], ["sum"])],
        [port("x", ["batch", 3]), port("b", ["batch", 2]), *[port("w", [3, 2])] * overridable],
        [port("sum", ["batch", 2]), port("product", ["batch", 2])],
        w=W,
    )


def identity(dtype="float32", shape=None, names=("x", "y")):
    source, result = names
    return model(
        [node("Identity", [source], [result])],
        [port(source, shape, dtype)],
        [port(result, shape, dtype)],
    )


def lookup():
    """Takes rows of w. Its one node fails for an index outside -3 to 2."""
    return model(
        [node("Gather", ["w", "index"], ["rows"], name="pick")],
        [port("index", ["n"], "int64")],
        [port("rows", ["n", 2])],
        w=W,
    )


def zeros():
    """Gives float32 zeros of the shape that it is given."""
    zero = helper.make_tensor("zero", TensorProto.FLOAT, [1], [0])
    return model(
        [node("ConstantOfShape", ["shape"], ["zeros"], value=zero)],
        [port("shape", [1], "int64")],
        [port("zeros", [None])],
    )


def counter():
    """Counts in steps until it reaches a limit. With a step of 0 it never ends."""
    return parsed("""
        counter (int64 step, int64 limit) => (int64 count) <int64 zero = {0}, bool yes = {1}> {
            count = Loop ("", yes, zero) <body = trip (int64 i, bool go, int64 n)
                => (bool on, int64 next) {
                next = Add (n, step)
                on = Less (next, limit)
            }>
        }""")


ENDLESS = {"step": np.array(0), "limit": np.array(1)}
TO_TEN = {"step": np.array(1), "limit": np.array(10)}


def running_sum():
    """Adds x to a total that a state can carry, and gives the new total's negative too."""
    return parsed("""
        running_sum (float[n] x, float[n] total) => (float[n] negative, float[n] new_total) {
            new_total = Add (total, x)
            negative = Neg (new_total)
        }""")


def through(operator="Apply"):
    """Passes x through one custom operator."""
    return model(
        [node(operator, ["x"], ["y"], name="mine", domain="local")], [port("x")], [port("y")]
    )


def assert_same(actual, expected, rtol=0, atol=0):
    """Checks lists of values for the same types, shapes and elements. Only floats may differ."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        if not isinstance(wanted, (np.ndarray, np.generic)):
            assert type(got) is type(wanted)
            if isinstance(wanted, list):
                assert_same(got, wanted, rtol, atol)
            else:
                assert got == wanted
            continue
        assert isinstance(got, np.ndarray)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if "float" in wanted.dtype.name:
            np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol, atol)
        else:
            assert got.tolist() == wanted.tolist()
