"""ONNX models that grow in one respect. Each value has the shape [1, 4], unless it is joined."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_node = helper.make_node
_OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]


def _ports(names: Sequence[str], rows: int | str = 1) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, 4]) for name in names]


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{i}" for i in range(count)]


def _weights(name: str, seed: int, rows: int = 1) -> TensorProto:
    elements = np.random.default_rng(seed).uniform(-0.5, 0.5, (rows, 4))
    return numpy_helper.from_array(elements.astype(np.float32), name)


def _model(
    nodes: Sequence[onnx.NodeProto],
    inputs: Sequence[str] = ("v0",),
    outputs: Sequence[str] = (),
    weights: Sequence[TensorProto] = (),
    functions: Sequence[onnx.FunctionProto] = (),
) -> onnx.ModelProto:
    results = _ports(outputs or nodes[-1].output, "rows")
    graph = helper.make_graph(nodes, "growing", _ports(inputs), results, weights)
    return helper.make_model(graph, ir_version=10, opset_imports=_OPSETS, functions=functions)


def deep(count: int, stem: str = "v") -> onnx.ModelProto:
    """A chain of nodes, most of which can be fused."""
    v, kinds = _names(stem, count + 1), ("Tanh", "Neg", "Softmax", "Relu")
    return _model([_node(kinds[i % 4], [v[i]], [v[i + 1]]) for i in range(count)], v[:1])


def wide(count: int) -> onnx.ModelProto:
    """Branches of two nodes, which all read one value and end in one node."""
    a, b = _names("a", count), _names("b", count)
    nodes = [_node("LeakyRelu", ["v0"], [a[i]], alpha=i / count) for i in range(count)]
    nodes += [_node("Softmax", [a[i]], [b[i]]) for i in range(count)]
    return _model([*nodes, _node("Concat", b, ["y"], axis=0)])


def skips(count: int) -> onnx.ModelProto:
    """A chain whose second half reads its first backwards, so that half its values live at once."""
    v = _names("v", 2 * count + 1)
    nodes = [_node("Softmax", [v[i]], [v[i + 1]]) for i in range(count)]
    nodes += [_node("Max", [v[count + i], v[count - i]], [v[count + i + 1]]) for i in range(count)]
    return _model(nodes)


def parts(count: int) -> onnx.ModelProto:
    """One node with many outputs, each of which has a reader."""
    a, b = _names("a", count), _names("b", count)
    nodes = [
        _node("Concat", ["v0"] * count, ["all"], axis=0),
        _node("Split", ["all"], a, num_outputs=count),
        *(_node("Softmax", [a[i]], [b[i]]) for i in range(count)),
    ]
    return _model([*nodes, _node("Sum", b, ["y"])])


def ports(count: int) -> onnx.ModelProto:
    """Many inputs, and an output for each."""
    x, y = _names("x", count), _names("y", count)
    return _model([_node("Neg", [x[i]], [y[i]]) for i in range(count)], x, y)


def initializers(count: int) -> onnx.ModelProto:
    """A chain of products and biases, each with weights of its own."""
    v, nodes, weights = _names("v", count + 1), [], []
    for i in range(count):
        nodes.append(_node("Gemm", [v[i], f"w{i}", f"b{i}"], [v[i + 1]]))
        weights += [_weights(f"w{i}", 2 * i, 4), _weights(f"b{i}", 2 * i + 1)]
    return _model(nodes, weights=weights)


def functions(count: int) -> onnx.ModelProto:
    """A chain of calls, each to a function of its own, which calls one that they share."""
    v, body = _names("v", count + 1), [_node("Shared", ["x"], ["y"], domain="local")]
    bodies = {"Shared": [_node("Softmax", ["x"], ["y"])]} | dict.fromkeys(_names("F", count), body)
    defined = [
        helper.make_function("local", name, ["x"], ["y"], nodes, _OPSETS)
        for name, nodes in bodies.items()
    ]
    calls = [_node(f"F{i}", [v[i]], [v[i + 1]], domain="local") for i in range(count)]
    return _model(calls, functions=defined)


def subgraphs(count: int) -> onnx.ModelProto:
    """A chain of Ifs, which only a run decides."""
    v = _names("v", count + 1)
    nodes = [
        _node("ReduceMax", ["v0"], ["most"], keepdims=0),
        _node("Cast", ["most"], ["which"], to=TensorProto.BOOL),
    ]
    for i in range(count):
        then, otherwise = (
            helper.make_graph([_node(op, [v[i]], [f"{op}{i}"])], op, [], _ports([f"{op}{i}"]))
            for op in ("Softmax", "Neg")
        )
        nodes.append(_node("If", ["which"], [v[i + 1]], then_branch=then, else_branch=otherwise))
    return _model(nodes)


def carried(count: int) -> onnx.ModelProto:
    """One Loop that carries many values, and captures as many."""
    first, old, new, last = (_names(stem, count) for stem in ("first", "old", "new", "last"))
    trip = helper.make_tensor_value_info("trip", TensorProto.INT64, [])
    go, on = (helper.make_tensor_value_info(name, TensorProto.BOOL, []) for name in ("go", "on"))
    steps = [_node("Add", [old[i - 1], first[i]], [new[i]]) for i in range(count)]
    steps.append(_node("Identity", ["go"], ["on"]))
    body = helper.make_graph(steps, "body", [trip, go, *_ports(old)], [on, *_ports(new)])
    nodes = [
        _node("Constant", [], ["trips"], value_int=3),
        _node("Loop", ["trips", "", *first], last, body=body),
    ]
    return _model(nodes, first)


def attributes(count: int) -> onnx.ModelProto:
    """One call that passes many attributes, and one that is a long list."""
    v, names = _names("v", count + 1), _names("alpha", count)
    body = [_node("LeakyRelu", [v[i]], [v[i + 1]]) for i in range(count)]
    for step, name in zip(body, names, strict=True):
        step.attribute.add(name="alpha", ref_attr_name=name, type=onnx.AttributeProto.FLOAT)
    call = _node("F", ["v0"], ["called"], domain="local")
    call.attribute.extend(helper.make_attribute(name, 1.0) for name in names)
    nodes = [
        call,
        _node("Constant", [], ["list"], value_floats=[-9.0] * 100 * count),
        _node("ReduceMax", ["list"], ["most"]),
        _node("Add", ["called", "most"], ["y"]),
    ]
    function = helper.make_function("local", "F", v[:1], v[-1:], body, _OPSETS, names)
    return _model(nodes, functions=[function])


def names(count: int) -> onnx.ModelProto:
    """A chain of 200 nodes, whose values have long names that differ only at their ends."""
    return deep(200, "v" * 10 * count)


MODELS: dict[str, Callable[[int], onnx.ModelProto]] = {
    make.__name__: make
    for make in (
        *(deep, wide, skips, parts, ports, initializers),
        *(functions, subgraphs, carried, attributes, names),
    )
}
