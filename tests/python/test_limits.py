"""Past a limit, a refusal names it, in little memory and time. docs/limits.md has their values."""

import ast
import itertools
import re
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from onnx import helper

import plait
import tflite_models as lite
from bench.growing_onnx import deep
from capped import outcome
from material import ROOT
from tiny_models import assert_same, identity, model, node, opened, parsed, port

OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
X = np.arange(4, dtype=np.float32)
NEG = [node("Neg", ["x"], ["y"])]


def documented():
    """Yields each constant that the table names, with its file and the value that is stated."""
    for line in (ROOT / "docs" / "limits.md").read_text().splitlines():
        if line.startswith("|") and ".go`" in line:
            _, values, _, home = line.strip("| ").split(" | ")
            file, *names = re.findall("`([^`]+)`", home)
            numbers = re.findall(r"(\d[\d,]*)( MiB| TiB)?", values)
            for name, (digits, unit) in zip(names, numbers, strict=True):
                shift = {"": 0, " MiB": 20, " TiB": 40}[unit]
                yield pytest.param(file, name, int(digits.replace(",", "")) << shift, id=name)


@pytest.mark.parametrize(("file", "name", "stated"), list(documented()))
def test_the_manual_states_the_value_in_the_code(file, name, stated):
    (value,) = re.findall(rf"\b{name} += ([\d_]+)(?: << (\d+))?\s", (ROOT / file).read_text())
    assert ast.literal_eval(value[0]) << int(value[1] or 0) == stated


def test_the_manual_has_a_table():
    assert len(list(documented())) > 20


def field(number, content):
    """Encodes a field of bytes, since protobuf's own code refuses what lies deep."""
    size, prefix = len(content), bytearray()
    for word in (number << 3 | 2, size):
        rest = word
        while rest > 127:
            prefix.append(rest & 127 | 128)
            rest >>= 7
        prefix.append(rest)
    return bytes(prefix) + content


def onnx_file(graph):
    header = helper.make_model(helper.make_graph([], "", [], []), opset_imports=OPSETS)
    header.ClearField("graph")
    return header.SerializeToString() + field(7, graph)


def nested_graphs(depth):
    def graph(nodes, output, inputs=()):
        return helper.make_graph(nodes, "", inputs, [port(output)])

    inner = graph([node("Neg", ["x"], ["y0"])], "y0").SerializeToString()
    for level in range(1, depth + 1):
        other = graph([node("Relu", ["x"], [f"r{level}"])], f"r{level}")
        branching = node("If", ["c"], [f"y{level}"], else_branch=other).SerializeToString()
        branching += field(5, field(1, b"then_branch") + field(6, inner))
        inputs = [port("x", [4]), port("c", [], "bool")] if level == depth else []
        inner = field(1, branching) + graph([], f"y{level}", inputs).SerializeToString()
    return onnx_file(inner)


def nested_types(depth):
    declared = port("x", [4]).type.SerializeToString()
    for _ in range(depth):
        declared = field(4, field(1, declared))
    x = field(1, b"x") + field(2, declared)
    return onnx_file(field(11, x) + field(12, x))


def calling(depth, times=1, leaf=NEG):
    """Each function calls the one before it, once or twice."""
    names, bodies = ["x", "t", "y"] if times == 2 else ["x", "y"], [leaf]
    for level in range(depth - 1):
        steps = itertools.pairwise(names)
        bodies.append([node(f"F{level}", [a], [b], domain="local") for a, b in steps])
    call = node(f"F{depth - 1}", ["x"], ["y"], domain="local")
    proto = model([call], [port("x", [4])], [port("y")])
    for level, body in enumerate(bodies):
        proto.functions.append(helper.make_function("local", f"F{level}", "x", "y", body, OPSETS))
    return proto.SerializeToString()


def nested_subgraphs(depth, otherwise=None):
    """A .tflite file of IFs, whose two branches are the same subgraph unless another is given."""

    def inputs():
        return [lite.fed(np.array([True])), lite.fed(X)]

    given = inputs()
    inner = lite.Graph(lite.op("NEG", given[1]), inputs=given)
    graphs = []
    for level in range(depth, 0, -1):
        given = inputs()
        branches = {"thenSubgraphIndex": level, "elseSubgraphIndex": otherwise or level}
        result = lite.op("IF", given[0], *given, out=np.float32, **branches)
        graphs.insert(0, lite.Graph(result, inputs=given))
    return lite.pack(lite.Writer(*graphs, inner).model)


def shared_tables(count):
    """A .tflite file that lists one subgraph many times, which lists one tensor as many."""
    builder = flatbuffers.Builder(0)

    def table(slot, item):
        builder.StartVector(4, count, 4)
        for _ in range(count):
            builder.PrependUOffsetTRelative(item)
        vector = builder.EndVector()
        builder.StartObject(3)
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
        if slot:
            builder.PrependUint32Slot(0, 3, 0)
        return builder.EndObject()

    builder.StartObject(0)
    builder.Finish(table(2, table(0, builder.EndObject())), b"TFL3")
    return bytes(builder.Output())


def sparse(shape):
    values = helper.make_tensor("w", 1, [1], [1])
    proto = model([node("Neg", ["w"], ["y"])], [], [port("y")])
    indices = helper.make_tensor("", 7, [1], [0])
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, shape))
    return proto.SerializeToString()


def text(source):
    return parsed(source).SerializeToString()


def filled(*shape):
    sizes = f"int64[{len(shape)}] s = {{{', '.join(map(str, shape))}}}"
    return text(f"g () => (float[] y) <{sizes}> {{ y = ConstantOfShape (s) }}")


UNSUPPORTED, INVALID = plait.UnsupportedError, plait.InvalidModelError
EXPANDS = UNSUPPORTED, "expand to more than 1048576 nodes"
PAST = {
    "graphs in graphs": (lambda: nested_graphs(65), UNSUPPORTED, "more than 64 deep"),
    "500 graphs in graphs": (lambda: nested_graphs(500), UNSUPPORTED, "more than 64 deep"),
    "subgraphs in subgraphs": (lambda: nested_subgraphs(65, 65), UNSUPPORTED, "more than 64 deep"),
    "types in types": (lambda: nested_types(5000), UNSUPPORTED, "nested container"),
    "protobuf groups": (lambda: onnx_file(b"\x7b" * 10**7), INVALID, "damaged"),
    "declared rank": (lambda: identity(shape=[1] * 65).SerializeToString(), INVALID, "limit is 64"),
    "computed rank": (lambda: filled(*[1] * 65), INVALID, "limit is 64"),
    "bytes that overflow": (lambda: filled(2**32, 2**32), INVALID, "too large"),
    "sparse bytes": (lambda: sparse([2**20, 2**20]), UNSUPPORTED, "too many to make dense"),
    "nodes": (
        lambda: onnx_file(field(1, field(4, b"Neg")) * (2**22 + 1)),
        UNSUPPORTED,
        "more than 4194304 nodes",
    ),
    "calls in calls": (lambda: calling(65), UNSUPPORTED, "more than 64 deep"),
    "calls that double": (lambda: calling(40, 2), *EXPANDS),
    "calls of a node with many inputs": (
        lambda: calling(14, 2, [node("Sum", ["x"] * 20_000, ["y"])]),
        *EXPANDS,
    ),
    "calls of a node with a long attribute": (
        lambda: calling(12, 2, [node("Constant", [], ["c"], value_floats=[0.0] * 10**6), *NEG]),
        *EXPANDS,
    ),
    "subgraphs that double": (lambda: nested_subgraphs(40), INVALID, "far more than fits"),
    "shared tables": (lambda: shared_tables(30_000), INVALID, "far more than fits"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "model").write_bytes(content)
        return tmp_path / "model"

    return save


@pytest.mark.parametrize(("make", "kind", "message"), PAST.values(), ids=PAST)
def test_a_model_past_a_limit_is_refused(saved, make, kind, message):
    error = outcome(saved(make()))
    assert isinstance(error, kind)
    assert message in str(error)


@pytest.mark.parametrize(
    ("make", "feeds"),
    [
        (lambda: nested_graphs(64), {"x": X, "c": np.array(True)}),
        (lambda: calling(64), {"x": X}),
    ],
    ids=["graphs in graphs", "calls in calls"],
)
def test_a_model_at_a_limit_runs_and_converts(saved, make, feeds):
    path = saved(make())
    plait.convert(path, path.with_suffix(".plait"))
    for file in (path, path.with_suffix(".plait")):
        assert_same(plait.InferenceSession(file).run(None, feeds), [-X])


def test_a_function_that_many_call_is_looked_through_once(saved):
    count = 6000
    bodies = {f"L{i}": NEG for i in range(count)}
    bodies["Hub"] = [node(name, ["x"], [name], domain="local") for name in bodies] + NEG
    bodies |= {f"F{i}": [node("Hub", ["x"], ["idle"], domain="local"), *NEG] for i in range(count)}
    calls = [node(f"F{i}", [f"v{i}"], [f"v{i + 1}"], domain="local") for i in range(count)]
    proto = model(calls, [port("v0", [4])], [port(f"v{count}")])
    for name, body in bodies.items():
        proto.functions.append(helper.make_function("local", name, "x", "y", body, OPSETS))
    assert_same(outcome(saved(proto.SerializeToString()), {"v0": X}), [X])


def test_endless_recursion_ends_at_the_limit(saved):
    proto = text("""
        g (bool c, float[4] x) => (float[4] y) { y = local.F (c, x) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]> F (c, x) => (y) {
            y = If (c) <then_branch = a () => (float[4] t) { t = local.F (c, x) },
                        else_branch = b () => (float[4] e) { e = Neg (x) }>
        }""")
    error = outcome(saved(proto), {"c": np.array(True), "x": X})
    assert isinstance(error, plait.RunFailedError)
    assert "1000" in str(error)


COSTLY = {
    "memory": ("1000000000", "y = ReduceSum (c)"),
    "a product": ("4000, 4000", "m = MatMul (c, c) y = ReduceSum (m)"),
    "a convolution": ("1, 1, 1500, 1500", "y = Conv <pads = [999, 999, 999, 999]> (c, c)"),
    "a pool": ("1, 1, 2000, 2000", "y = MaxPool <kernel_shape = [1000, 1000]> (c)"),
    "a determinant": ("4000, 4000", "e = EyeLike (c) y = Det (e)"),
    "a sum": ("10000000", f"y = Sum ({', '.join('c' * 5000)})"),
}


@pytest.mark.parametrize(("shape", "nodes"), COSTLY.values(), ids=COSTLY)
def test_constants_that_take_too_much_are_left_to_the_run(saved, shape, nodes):
    sizes = f"int64[{shape.count(',') + 1}] s = {{{shape}}}"
    proto = text(f"g () => (float[] y) <{sizes}> {{ c = ConstantOfShape (s) {nodes} }}")
    assert outcome(saved(proto)) is None


def test_a_product_that_is_left_to_the_run_is_right():
    session = opened(
        parsed("""
        g () => (float[] y) <int64[2] s = {1700, 1700}> {
            c = ConstantOfShape <value = float[1] {0.5}> (s)
            m = MatMul (c, c)
            y = ReduceMin <keepdims = 0> (m)
        }""")
    )
    assert_same(session.run(None, {}), [np.array(425, np.float32)])


def test_outputs_that_each_fit_are_refused_together():
    sizes = dict(re.findall(r"(\w+): +(\d+)", Path("/proc/meminfo").read_text()))
    memory = (int(sizes["MemTotal"]) + int(sizes["SwapTotal"])) * 1024
    # The Gather fails before anything is written, were the outputs granted.
    session = opened(
        parsed(f"""
        g (int64 index) => (float[] a, float[] b, float[] c)
            <int64[1] s = {{{memory // 10}}}, float[1] w = {{1}}> {{
            x = Gather (w, index) a = Expand (x, s) b = Expand (x, s) c = Expand (x, s)
        }}""")
    )
    for _ in range(2):
        with pytest.raises(plait.OutOfMemoryError, match=r"the (machine|container) has \d+"):
            session.run(None, {"index": np.array(5)})


SQUARE = np.eye(100, dtype=np.float32)
BOXES = np.zeros((1, 10_000, 4), np.float32)
NEEDING_SCRATCH = {
    "TopK": ("y, i = TopK (x, k)", "int64[1] k = {100}", SQUARE),
    "Unique": ("y = Unique (x)", "", SQUARE),
    "Det": ("y = Det (x)", "", SQUARE),
    "Multinomial": ("c = Multinomial (x) y = Cast <to = 1> (c)", "", SQUARE.reshape(1, -1)),
    "DFT": ("y = DFT (x)", "", SQUARE.reshape(1, -1, 1)),
    "NonMaxSuppression": (
        "s = ReduceMax <keepdims = 0> (x, a) u = Unsqueeze (s, z) n = NonMaxSuppression (x, u, k) "
        "y = Cast <to = 1> (n)",
        "int64[1] k = {1}, int64[1] a = {2}, int64[1] z = {0}",
        BOXES,
    ),
}


@pytest.mark.parametrize(("nodes", "constants", "x"), NEEDING_SCRATCH.values(), ids=NEEDING_SCRATCH)
def test_scratch_memory_counts_against_the_memory_limit(nodes, constants, x):
    listed = f"<{constants}>" if constants else ""
    proto = parsed(f"g (float{list(x.shape)} x) => (float[] y) {listed} {{ {nodes} }}")
    with pytest.raises(plait.OutOfMemoryError, match="memory limit is 65536"):
        opened(proto, memory_limit=64 << 10).run(None, {"x": x})
    roomy = opened(proto, memory_limit=2 << 20)
    for _ in range(30):  # What a run holds, it gives back.
        roomy.run(None, {"x": x})


def test_a_file_that_takes_too_much_to_read_is_an_error(saved):
    error = outcome(saved(onnx_file(field(12, b"") * 10_000_000)), memory=256 << 20)
    assert isinstance(error, plait.OutOfMemoryError)


def test_a_graph_that_takes_too_much_to_plan_is_an_error(saved):
    error = outcome(saved(deep(150_000).SerializeToString()), memory=256 << 20)
    assert isinstance(error, plait.OutOfMemoryError)


def test_a_kernel_that_takes_too_much_of_gos_heap_is_an_error(saved):
    proto = text("""
        g (float[1, 4, 1] x, int64 length) => (float[] y) {
            z = DFT <onesided = 1> (x, length)
            y = ReduceMax (z)
        }""")
    error = outcome(saved(proto), {"x": X.reshape(1, 4, 1), "length": np.array(30_000_001)})
    assert isinstance(error, plait.OutOfMemoryError)
