"""Graphs whose cost is the scheduler's. Their operands are inputs, so nothing folds or fuses."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray
from onnx import helper

from bench.workloads import Feeds

_IR_VERSION, _OPSET = 10, 18

_TINY = 4  # elements
_UNSHARED = 8192  # elements: too few for either runtime to split a node between threads

_FUNCTIONS = {"Add": np.add, "Mul": np.multiply, "Tanh": np.tanh}


@dataclass(frozen=True)
class Case:
    """The bytes of a model, its inputs, and the results that NumPy gives."""

    model: bytes
    feeds: Feeds
    expected: list[NDArray[Any]]


def float_loop(trips: int) -> Case:
    """Returns a Loop that multiplies and adds a few floats so many times."""
    text = f"""
        loop (int64 trips, float[{_TINY}] x, float[{_TINY}] a, float[{_TINY}] b)
            => (float[{_TINY}] y) {{
            y = Loop (trips, "", x) <body = step (int64 i, bool go, float[{_TINY}] v)
                => (bool on, float[{_TINY}] next) {{
                on = Identity (go)
                scaled = Mul (v, a)
                next = Add (scaled, b)
            }}>
        }}"""
    feeds = _operands(_TINY)
    y = feeds["x"]
    for _ in range(trips):
        y = y * feeds["a"] + feeds["b"]
    return Case(_parse(text), {"trips": np.array(trips), **feeds}, [y])


def counting_loop(limit: int) -> Case:
    """Returns a Loop that counts until it finds that it has reached the limit."""
    text = """
        loop (bool start, int64 first, int64 one, int64 limit) => (int64 last) {
            last = Loop ("", start, first) <body = step (int64 i, bool go, int64 n)
                => (bool on, int64 next) {
                next = Add (n, one)
                on = Less (next, limit)
            }>
        }"""
    feeds = {"start": True, "first": 0, "one": 1, "limit": limit}
    return Case(_parse(text), {name: np.array(n) for name, n in feeds.items()}, [np.array(limit)])


def chain(nodes: int) -> Case:
    """Returns so many tiny nodes in a row."""
    graph = _Builder(_TINY)
    return graph.case(graph.chain("x", nodes, ("Mul", "a"), ("Add", "b")))


def two_branches(nodes_each: int) -> Case:
    """Returns two chains of nodes that take microseconds, which meet only at their ends."""
    graph = _Builder(_UNSHARED)
    left = graph.chain("x", nodes_each, ("Tanh",), ("Add", "a"))
    right = graph.chain("a", nodes_each, ("Tanh",), ("Add", "b"))
    return graph.case(graph.node("Add", left, right))


def wide(nodes: int, width: int = 100) -> Case:
    """Returns layers of tiny nodes, each of which reads two of the layer before, and their sum."""
    graph, random = _Builder(_TINY), np.random.default_rng(0)
    layer = ["x"]
    while len(layer) < width:
        layer.append(graph.node("Mul", layer[-1], "a"))
    while len(graph.nodes) < nodes - width:
        # A cycle of the layer gives each node two readers, and no two nodes the same operands.
        order = [layer[i] for i in random.permutation(width)]
        sums = [graph.node("Add", *pair) for pair in itertools.pairwise([*order, order[0]])]
        layer = [graph.node("Tanh", each) for each in sums]
    total = layer[0]
    for each in layer[1:]:
        total = graph.node("Add", total, each)
    return graph.case(total)


class _Builder:
    """A graph of vectors of one length, which computes each node as it is added."""

    def __init__(self, length: int) -> None:
        self.length, self.feeds = length, _operands(length)
        self.values = dict(self.feeds)
        self.nodes: list[onnx.NodeProto] = []

    def node(self, operator: str, *inputs: str) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name]))
        self.values[name] = _FUNCTIONS[operator](*(self.values[each] for each in inputs))
        return name

    def chain(self, value: str, nodes: int, *steps: Sequence[str]) -> str:
        """Adds nodes in a row. They take the steps in turn: an operator, and further inputs."""
        for operator, *others in itertools.islice(itertools.cycle(steps), nodes):
            value = self.node(operator, value, *others)
        return value

    def case(self, result: str) -> Case:
        *inputs, output = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [self.length])
            for name in (*self.feeds, result)
        )
        graph = helper.make_graph(self.nodes, "bench", inputs, [output])
        return Case(_serialize(graph), self.feeds, [self.values[result]])


def _operands(length: int) -> Feeds:
    # A factor just below 1 keeps every step in the result, and the result finite.
    random = np.random.default_rng(length)
    ranges = {"x": (0.5, 1), "a": (0.999, 0.9999), "b": (0.5, 1)}
    return {name: random.uniform(*each, length).astype(np.float32) for name, each in ranges.items()}


def _parse(text: str) -> bytes:
    return _serialize(onnx.parser.parse_graph(text))


def _serialize(graph: onnx.GraphProto) -> bytes:
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
    return bytes(model.SerializeToString())
