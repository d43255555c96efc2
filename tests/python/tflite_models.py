"""Writes small .tflite and .circle files, and holds Plait's results for them against LiteRT's.

    check(op("ADD", fed(normal(2, 3)), normal(3), fusedActivationFunction=RELU))

An operator's inputs are tensors, None where absent, or else the elements of a constant. Its
options have the names of LiteRT's schema classes.
"""

import itertools
from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import plait
from tiny_models import assert_same

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)

_CIRCLE_CODES = {"INSTANCE_NORM": -2, "GRU": -5, "RMS_NORM": -6, "ROPE": -7}
_OPTIONS = {name.lower(): name for name in vars(schema) if name.endswith("OptionsT")}
_order = itertools.count()


def _generator(*key):
    return np.random.default_rng([len(key), *key])


def normal(*shape, seed=0):
    return _generator(seed, *shape).standard_normal(shape).astype(np.float32)


def integers(dtype, *shape, seed=0, limit=None):
    """Returns elements from the whole range of a type, or of at most a size."""
    low, high = (-limit, limit) if limit else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return _generator(seed, *shape).integers(low, high, shape, dtype, endpoint=True)


@dataclass(eq=False)
class Tensor:
    """A tensor of the file. Without a shape, it gets the one that LiteRT computes."""

    dtype: object = np.float32  # or the schema's name of a type
    scale: object = None  # a number, or one for each place along the axis
    zero: int = 0
    axis: int = 0
    shape: object = None
    free: tuple = ()  # the axes whose sizes may change
    data: object = None  # an array or its bytes, for a constant
    feed: object = None  # for an input
    fields: dict = field(default_factory=dict)  # any others, of the schema's class
    producer: object = None


def _array(elements):
    """Python's numbers become 32 bits wide, as converters write them."""
    if isinstance(elements, (np.ndarray, np.generic)):
        return np.asarray(elements)
    array = np.array(elements)
    return array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))


def fed(elements, scale=None, zero=0, **others):
    array = _array(elements)
    return Tensor(array.dtype, scale, zero, shape=array.shape, feed=array, **others)


def constant(elements, scale=None, zero=0, **others):
    array = _array(elements)
    return Tensor(array.dtype, scale, zero, shape=array.shape, data=array, **others)


def state(*shape, dtype=np.float32, scale=None, zero=0):
    return Tensor(dtype, scale, zero, shape=shape, fields={"isVariable": True})


@dataclass(eq=False)
class Operator:
    name: str
    inputs: list
    outputs: list
    options: dict
    custom: object
    intermediates: tuple
    order: int = field(default_factory=lambda: next(_order))


def op(name, /, *inputs, out=None, custom=None, intermediates=(), **options):
    """Returns out, which is a tensor, a type or a list of them, and by default is like the first
    input. Without outputs it returns the operator. A custom one is given its options as bytes. The
    option `table` names the class of the others, where the operator's name does not tell."""
    inputs = [x if x is None or isinstance(x, Tensor) else constant(x) for x in inputs]
    if out is None:
        out = Tensor(inputs[0].dtype, inputs[0].scale, inputs[0].zero)
    listed = out if isinstance(out, list) else [out]
    outputs = [y if isinstance(y, Tensor) else Tensor(y) for y in listed]
    operator = Operator(name, inputs, outputs, options, custom, intermediates)
    for y in outputs:
        y.producer = operator
    return (outputs or operator) if listed is out else outputs[0]


class Graph:
    """A subgraph, which an option may have as its value. It has the operators that its results
    need, in the order in which they were made. A result that is an operator is no output."""

    def __init__(self, *results, inputs=None):
        self.outputs = [y for y in results if isinstance(y, Tensor)]
        tensors, operators, queue = dict.fromkeys(inputs or ()), {}, list(results)
        for item in queue:
            seen = tensors if isinstance(item, Tensor) else operators
            if item is not None and item not in seen:
                seen[item] = None
                if isinstance(item, Tensor):
                    queue.append(item.producer)
                else:
                    queue += [*item.inputs, *item.outputs, *item.intermediates]
        self.tensors = list(tensors)
        self.operators = sorted(operators, key=lambda operator: operator.order)
        self.inputs = inputs or [x for x in self.tensors if x.feed is not None]


def table(kind, **fields):
    """Returns an object of one of the schema's classes."""
    made = getattr(schema, kind + "T")()
    assert set(fields) <= set(vars(made)), f"{kind} has {list(vars(made))}"
    vars(made).update(fields)
    return made


def _type_number(dtype):
    if not isinstance(dtype, str):
        dtype = "STRING" if np.dtype(dtype).kind in "OSU" else np.dtype(dtype).name.upper()
    return getattr(schema.TensorType, dtype)


def _bytes(data):
    if isinstance(data, bytes):
        return data
    if data.dtype.kind not in "OSU":
        return data.tobytes()
    texts = [text.encode() for text in data.astype(str).flat]
    bounds = np.cumsum([4 * (len(texts) + 2), *map(len, texts)])
    return np.array([len(texts), *bounds], np.int32).tobytes() + b"".join(texts)


def pack(model, identifier=b"TFL3"):
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), identifier)
    return bytes(builder.Output())


class Writer:
    """Makes the schema's objects, which a test may change before it packs them."""

    def __init__(self, *graphs):
        self.model = table("Model", version=3, operatorCodes=[], buffers=[table("Buffer")])
        self.graphs = list(graphs)
        self.model.subgraphs = [self._subgraph(graph) for graph in self.graphs]

    def _subgraph(self, graph):
        def indices(tensors):
            return [-1 if x is None else graph.tensors.index(x) for x in tensors]

        return table(
            "SubGraph",
            tensors=[self._tensor(x, f"t{i}") for i, x in enumerate(graph.tensors)],
            inputs=indices(graph.inputs),
            outputs=indices(graph.outputs),
            operators=[self._operator(operator, indices) for operator in graph.operators],
        )

    def _tensor(self, x, name):
        shape = list(x.shape or ())
        tensor = table("Tensor", **{"name": name, "shape": shape, **x.fields})
        tensor.type, tensor.hasRank = _type_number(x.dtype), x.shape is not None
        if x.free:
            tensor.shapeSignature = [-1 if i in x.free else size for i, size in enumerate(shape)]
        if x.scale is not None:
            scales = np.ravel(x.scale).astype(np.float32)
            zeros = np.broadcast_to(x.zero, scales.shape).astype(np.int64)
            tensor.quantization = table(
                "QuantizationParameters", scale=scales, zeroPoint=zeros, quantizedDimension=x.axis
            )
        if x.data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(table("Buffer", data=np.frombuffer(_bytes(x.data), np.uint8)))
        return tensor

    def _operator(self, operator, indices):
        name, custom = operator.name, operator.custom
        if custom is None:
            number = _CIRCLE_CODES.get(name) or getattr(schema.BuiltinOperator, name)
            code = table("OperatorCode", deprecatedBuiltinCode=min(number, 127), builtinCode=number)
        else:
            code = table("OperatorCode", deprecatedBuiltinCode=32, builtinCode=32, customCode=name)
        code.version = 2 if name == "BROADCAST_TO" else 1  # LiteRT has no first version of it.
        self.model.operatorCodes.append(code)
        written = table(
            "Operator",
            opcodeIndex=len(self.model.operatorCodes) - 1,
            inputs=indices(operator.inputs),
            outputs=indices(operator.outputs),
            intermediates=indices(operator.intermediates),
            customOptions=np.frombuffer(custom, np.uint8) if custom else None,
        )
        options = {key: self.option(value) for key, value in operator.options.items()}
        if options:
            kind = _OPTIONS[options.pop("table", name).replace("_", "").lower() + "optionst"]
            kind = kind.removesuffix("T")
            union = "builtinOptions" if kind in vars(schema.BuiltinOptions) else "builtinOptions2"
            setattr(written, union, table(kind, **options))
            setattr(written, union + "Type", getattr(getattr(schema, "B" + union[1:]), kind))
        return written

    def option(self, value):
        if not isinstance(value, Graph):
            return value
        if value not in self.graphs:
            self.graphs.append(value)
        return self.graphs.index(value)


def write(*results):
    return pack(Writer(Graph(*results)).model)


def litert(file, delegated=True):
    """Opens a file with the kernels that LiteRT's users run, or without XNNPACK's."""
    kernels = OpResolverType.AUTO if delegated else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(
        model_content=file,
        experimental_op_resolver_type=kernels,
        experimental_preserve_all_tensors=not delegated,
    )
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter, feeds):
    for port, feed in zip(interpreter.get_input_details(), feeds, strict=True):
        interpreter.set_tensor(port["index"], feed)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def run(session, feeds, options=None):
    names = [port.name for port in session.get_inputs()]
    return session.run(None, dict(zip(names, feeds, strict=True)), options)


def assert_close(actual, expected, steps=0, tolerance=1e-5):
    """Integers may differ by some steps, and floats by a share of the largest."""
    for got, wanted in zip(actual, expected, strict=True):
        if steps and wanted.dtype.kind in "iu":
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
            np.testing.assert_allclose(got.astype(int), wanted.astype(int), rtol=0, atol=steps)
        elif wanted.dtype.kind == "f":
            largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            assert_same([got], [wanted], atol=tolerance * largest)
        else:
            assert_same(
                [got], [wanted.astype(str).astype(object) if got.dtype == object else wanted]
            )


def settle(graph):
    """Gives the tensors the shapes that a converter would, and returns the feeds."""
    feeds = [x.feed for x in graph.inputs]
    if any(x.shape is None for x in graph.tensors):
        interpreter = litert(pack(Writer(graph).model), delegated=False)
        invoke(interpreter, feeds)
        for details in interpreter.get_tensor_details():
            if details["index"] < len(graph.tensors):
                graph.tensors[details["index"]].shape = tuple(details["shape"])
    return feeds


def check(*results, steps=0, tolerance=1e-5, delegated=True):
    """Holds Plait against LiteRT on the graph of these results, and returns what LiteRT gives."""
    graph = Graph(*results)
    feeds = settle(graph)
    file = pack(Writer(graph).model)
    expected = invoke(litert(file, delegated), feeds)
    assert_close(run(plait.InferenceSession(file), feeds), expected, steps, tolerance)
    return expected


def check_stream(*results, runs=4, steps=0, tolerance=1e-5):
    """Is check for several runs with one state, each on its inputs moved along by an element."""
    graph = Graph(*results)
    first = settle(graph)
    file = pack(Writer(graph).model)
    interpreter, session, options = litert(file), plait.InferenceSession(file), plait.RunOptions()
    options.state = session.create_state()
    for turn in range(runs):
        feeds = [np.roll(feed, turn) for feed in first]
        assert_close(run(session, feeds, options), invoke(interpreter, feeds), steps, tolerance)
