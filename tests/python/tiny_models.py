"""Models for the tests, and what they compute."""

import numpy as np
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


def opened(proto):
    return plait.InferenceSession(proto.SerializeToString())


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


def assert_same(actual, expected):
    """Checks lists of arrays for the same types, shapes and elements."""
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
