"""What a generator draws a node from. The standard's schemas give it versions, types and names."""

import copy
import random
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, helper

GENERATORS = {}
FLOATS = "float16 bfloat16 float double"
WORDS = np.array(["", "a", "B", "ab", "née"], dtype=object)


def generates(ops, since=1):
    """Registers a generator for some operators, in their versions from the given one on."""

    def register(generator):
        GENERATORS.update(dict.fromkeys(ops.split(), (generator, since)))
        return generator

    return register


@cache
def schemas():
    every = onnx.defs.get_all_schemas_with_history()
    return sorted((s for s in every if not s.domain), key=lambda s: s.since_version)


@cache
def versions(op, since):
    return [s for s in schemas() if s.name == op and s.since_version >= since]


def numpy_type(name):
    return helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name.upper()))


def is_float(dtype):
    return "float" in dtype.name


@dataclass
class Case:
    node: onnx.NodeProto
    version: int
    inputs: dict
    rng: random.Random
    want: list | None  # from other cases, where the reference cannot run this one
    widen: bool  # whether the reference may compute in float32 for floats of 16 bits


class Draw:
    def __init__(self, op, index):
        self.op, self.rng = op, random.Random(f"{op} {index}")
        self.generator, since = GENERATORS[op]
        known = versions(op, since)
        self.schema = known[-1 - index % len(known)]
        self.version = self.schema.since_version
        self.numbers = np.random.default_rng(self.rng.getrandbits(32))
        self.types = {}

    def case(self):
        return self.generator(self)

    def pick(self, *choices):
        return self.rng.choice(choices)

    def between(self, low, high):
        return self.rng.randint(low, high)

    def several(self, count, low, high):
        return [self.between(low, high) for _ in range(count)]

    def maybe(self, value):
        return self.pick(value, value, None)

    def flag(self):
        return self.pick(None, 0, 1, 1)

    def has(self, name):
        return name in self.schema.attributes or any(p.name == name for p in self.schema.inputs)

    def type(self, name=None, among=None, but=""):
        """The type for a constraint of the schema, by default that of the first input."""
        name = name or self.schema.inputs[0].type_str
        if name not in self.types:
            listed = {c.type_param_str: c.allowed_type_strs for c in self.schema.type_constraints}
            allowed = [t[7:-1] for t in listed.get(name, [name]) if t.startswith("tensor(")]
            allowed = {*(among.split() if among else allowed)} & {*allowed}
            allowed -= {"complex64", "complex128", *but.split()}
            tuned = ["float"] * (len(allowed) // 2) if "float" in allowed else []
            self.types[name] = numpy_type(self.rng.choice(sorted(allowed) + tuned))
        return self.types[name]

    def code(self, name, among=None):
        return helper.np_dtype_to_tensor_dtype(self.type(name, among))

    def shape(self, least=0, most=4, empty=True):
        """Sizes for some axes. Now and then one is 0, or is longer than a vector register."""
        shape = self.several(self.between(least, most), 1, 4)
        if shape and self.rng.random() < 0.35:
            shape[self.rng.randrange(len(shape))] = self.pick(0 if empty else 1, self.pick(9, 19))
        return shape

    def within(self, shape):
        """A shape that broadcasts to the given one."""
        return [self.pick(size, size, 1) for size in shape[self.pick(0, self.between(0, 4)) :]]

    def signed(self, axis, rank):
        """An axis, which may count from the end if the version allows."""
        return self.pick(axis, axis - rank) if self.version >= 11 else axis

    def axis(self, rank):
        return self.signed(self.rng.randrange(rank), rank)

    def axes(self, rank, least=0):
        chosen = self.rng.sample(range(rank), self.between(min(least, rank), rank))
        return [self.signed(axis, rank) for axis in chosen]

    def tensor(self, shape, of=None, low=-4, high=4, extremes=False):
        """Whole numbers or quarters, which tie often. Extremes are NaN, inf and huge integers."""
        dtype = self.type(of)
        if dtype.kind == "O":
            return np.asarray(self.numbers.choice(WORDS, shape), dtype=object)
        if dtype.kind == "b":
            low, high = 0, 1
        if dtype.name.startswith("uint") or "e8m0" in dtype.name:
            low = max(low, 0)
        if is_float(dtype):
            x = np.asarray(self.numbers.integers(4 * low, 4 * high, shape, endpoint=True) / 4)
            rare = [np.nan, np.inf, -np.inf]
        else:
            x = np.asarray(self.numbers.integers(low, high, shape, endpoint=True))
            rare = [2**62 + 1, 2**62 + 2] if dtype.itemsize == 8 else [100, 127]
        if extremes and dtype.kind != "b" and self.pick(False, True):
            x = np.where(self.numbers.random(shape) < 0.2, self.numbers.choice(rare, shape), x)
        return x.astype(dtype)

    def indices(self, shape, size, of):
        return self.tensor(shape, of, -size if self.version >= 11 else 0, size - 1)

    def newest(self, *inputs, **named):
        """A case of the operator's newest version."""
        newest = copy.copy(self)
        newest.schema = versions(self.op, 1)[-1]
        newest.version = newest.schema.since_version
        return newest.node(*inputs, **named)

    def node(self, *inputs, outputs=1, want=None, widen=True, **named):
        """A case. A named value is an attribute or an input, as the version has it, or nothing."""
        ports, attributes = self.schema.inputs, self.schema.attributes
        arrays = [*inputs, *(named.get(port.name) for port in ports[len(inputs) :])]
        while arrays and arrays[-1] is None:
            arrays.pop()
        names = ["" if array is None else f"x{i}" for i, array in enumerate(arrays)]
        node = helper.make_node(self.op, names, [f"y{i}" for i in range(outputs)])
        for name, value in named.items():
            if name in attributes and value is not None:
                kind = int(attributes[name].type)
                node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        feeds = {}
        for i, (name, array) in enumerate(zip(names, arrays, strict=True)):
            if name:
                typed = isinstance(array, np.ndarray)
                feeds[name] = array if typed else np.array(array, self.type(ports[i].type_str))
        return Case(node, self.version, feeds, self.rng, want, widen)
