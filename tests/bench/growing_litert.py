"""LiteRT models that grow in one respect. Each value has the shape [1, 4], unless it is joined."""

from collections.abc import Callable, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def _table(kind: str, **fields: object) -> Any:
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class _File:
    """Writes into its last subgraph."""

    def __init__(self, stem: str = "t") -> None:
        self.stem = stem
        self.codes: dict[str, int] = {}
        self.model = _table("Model", version=3, buffers=[_table("Buffer")], subgraphs=[])
        self.begin()

    def begin(self) -> None:
        self.graph = _table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.graph)

    def tensor(self, shape: Sequence[int] = (1, 4), **fields: object) -> int:
        number = len(self.graph.tensors)
        name = f"{self.stem}{number}"
        self.graph.tensors.append(_table("Tensor", name=name, shape=list(shape), **fields))
        return number

    def input(self, shape: Sequence[int] = (1, 4), **fields: object) -> int:
        number = self.tensor(shape, **fields)
        self.graph.inputs.append(number)
        return number

    def weights(self, *shape: int) -> int:
        number = len(self.model.buffers)
        elements = np.random.default_rng(number).uniform(-0.5, 0.5, shape).astype(np.float32)
        self.model.buffers.append(_table("Buffer", data=elements.ravel().view(np.uint8)))
        return self.tensor(shape, buffer=number)

    def add(self, name: str, *inputs: int, rows: int = 1, kind: str = "", **options: object) -> int:
        output, code = self.tensor((rows, 4)), self.codes.setdefault(name, len(self.codes))
        operator = _table("Operator", opcodeIndex=code, inputs=list(inputs), outputs=[output])
        if kind:
            operator.builtinOptions = _table(kind + "Options", **options)
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind + "Options")
        self.graph.operators.append(operator)
        self.graph.outputs = [output]
        return output

    def pack(self) -> bytes:
        numbers = [getattr(schema.BuiltinOperator, name) for name in self.codes]
        self.model.operatorCodes = [
            _table("OperatorCode", deprecatedBuiltinCode=n, builtinCode=n) for n in numbers
        ]
        builder = flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def deep(count: int, stem: str = "t") -> bytes:
    """A chain of operators."""
    file = _File(stem)
    x = file.input()
    for i in range(count):
        x = file.add(("TANH", "NEG", "LOG_SOFTMAX", "LOGISTIC")[i % 4], x)
    return file.pack()


def wide(count: int) -> bytes:
    """Branches that all read one value and end in one operator."""
    file = _File()
    x = file.input()
    branches = [file.add("LEAKY_RELU", x, kind="LeakyRelu", alpha=i / count) for i in range(count)]
    file.add("CONCATENATION", *branches, rows=count, kind="Concatenation")
    return file.pack()


def ports(count: int) -> bytes:
    """Many inputs, and an output for each."""
    file = _File()
    file.graph.outputs = [file.add("NEG", file.input()) for _ in range(count)]
    return file.pack()


def initializers(count: int) -> bytes:
    """A chain of products and biases, each with weights of its own."""
    file = _File()
    x = file.input()
    for _ in range(count):
        x = file.add(
            "FULLY_CONNECTED", x, file.weights(4, 4), file.weights(4), kind="FullyConnected"
        )
    return file.pack()


def subgraphs(count: int) -> bytes:
    """A chain of IFs, each with subgraphs of its own."""
    file = _File()
    x, which = file.input(), file.input((1,), type=schema.TensorType.BOOL)
    for i in range(count):
        branches = {"thenSubgraphIndex": 2 * i + 1, "elseSubgraphIndex": 2 * i + 2}
        x = file.add("IF", which, x, rows=1, kind="If", **branches)
    for name in ("LOG_SOFTMAX", "NEG") * count:
        file.begin()
        file.add(name, file.input())
    return file.pack()


def names(count: int) -> bytes:
    """A chain of 200 operators, whose tensors have long names that differ only at their ends."""
    return deep(200, "t" * 10 * count)


MODELS: dict[str, Callable[[int], bytes]] = {
    make.__name__: make for make in (deep, wide, ports, initializers, subgraphs, names)
}
