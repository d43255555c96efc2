"""Subgraphs, variables and signatures behave as in LiteRT."""

import json

import numpy as np
import pytest

import plait
from material import shared
from tflite_models import (
    Graph,
    Tensor,
    Writer,
    assert_close,
    check,
    check_stream,
    fed,
    litert,
    normal,
    op,
    pack,
    run,
    table,
    write,
)


def like(*shape, dtype=np.float32, **others):
    return Tensor(dtype, shape=shape, **others)


def handle(name):
    return op("VAR_HANDLE", out=Tensor("RESOURCE", shape=()), container="", sharedName=name)


def read(variable, *shape):
    return op("READ_VARIABLE", variable, out=like(*shape))


def assign(variable, x):
    return op("ASSIGN_VARIABLE", variable, x, out=[])


def once(*assignments):
    return op("CALL_ONCE", out=[], initSubgraphIndex=Graph(*assignments))


def add(a, b, *shape):
    return op("ADD", a, b, out=like(*shape, dtype=a.dtype))


def count_to(limit, *others):
    """Returns the condition of a loop whose first value is a counter, and the parts of its body."""
    counter = like(dtype=np.int32)
    differs = op(
        "EQUAL", op("EQUAL", counter, limit, out=like(dtype=bool)), False, out=like(dtype=bool)
    )
    inner = like(dtype=np.int32)
    return Graph(differs, inputs=[counter, *others]), inner, add(inner, 1)


@pytest.mark.parametrize("start", [0, 3], ids=["three times", "never"])
def test_while_passes_values_by_position(start):
    condition, counter, counted = count_to(3, like(2), like(2), like(2))
    a, b, w = like(2), like(2), like(2)
    body = Graph(counted, b, add(a, w, 2), w, inputs=[counter, a, b, w])
    inputs = [fed(start), fed(normal(2)), fed(normal(2, seed=1)), normal(2, seed=2)]
    out = [np.int32, *[np.float32] * 3]
    check(*op("WHILE", *inputs, out=out, condSubgraphIndex=condition, bodySubgraphIndex=body))


def test_a_value_may_grow_in_a_while():
    condition, counter, counted = count_to(3, like(1, free=(0,)))
    x = like(1, free=(0,))
    longer = op("CONCATENATION", x, [7.0], x, out=like(1, free=(0,)), axis=0)
    body = Graph(counted, longer, inputs=[counter, x])
    options = {"condSubgraphIndex": condition, "bodySubgraphIndex": body}
    _, y = op("WHILE", fed(0), fed([1.0]), out=[np.int32, np.float32], **options)
    assert check(y)[0].shape == (15,)


@pytest.mark.parametrize("condition", [True, False, [True]])
def test_if_runs_one_branch(condition):
    a, b, c, d = (like(3) for _ in range(4))
    then, otherwise = Graph(add(a, b, 3), a, inputs=[a, b]), Graph(d, add(c, 1.0, 3), inputs=[c, d])
    options = {"thenSubgraphIndex": then, "elseSubgraphIndex": otherwise}
    check(
        *op(
            "IF", fed(condition), fed(normal(3)), normal(3, seed=1), out=[np.float32] * 2, **options
        )
    )


def test_a_composite_is_its_decomposition():
    x = like(3)
    options = {"decompositionSubgraphIndex": Graph(add(x, x, 3), inputs=[x]), "version": 1}
    options |= {"name": "acme.double", "compositeAttributes": [0, 0, 1, 0, 0, 36, 1]}
    y = op("STABLEHLO_COMPOSITE", fed(normal(3)), out=like(3), **options)
    check(y, delegated=False)


@pytest.mark.parametrize("computed", [False, True])
def test_call_once_gives_a_variable_its_first_value(computed):
    first = op("ADD", normal(3), 2.0, out=like(3)) if computed else normal(3)
    start, total = once(assign(handle("total"), first)), handle("total")
    before = read(total, 3)
    kept = assign(total, add(before, fed(normal(3, seed=1)), 3))
    check_stream(start, kept, before, read(total, 3))


def test_a_variable_may_change_its_size():
    start, cache = once(assign(handle("cache"), [1.0])), handle("cache")
    before = op("READ_VARIABLE", cache, out=like(1, free=(0,)))
    longer = op("CONCATENATION", before, fed([2.0, 3.0]), out=like(1, free=(0,)), axis=0)
    session, options = (
        plait.InferenceSession(write(start, assign(cache, longer), longer)),
        plait.RunOptions(),
    )
    options.state = session.create_state()
    results = [run(session, [np.float32(x)], options)[0].tolist() for x in ([2, 3], [4, 5])]
    assert results == [[1, 2, 3], [1, 2, 3, 4, 5]]


@pytest.mark.parametrize("passed", [False, True], ids=["by name", "by handle"])
def test_a_branch_within_a_loop_assigns_a_variable(passed):
    def resource():
        return Tensor("RESOURCE", shape=())

    start = once(assign(handle("total"), normal(2)), assign(handle("step"), normal(2, seed=1)))
    inner, x, idle = resource(), like(2), [resource(), like(2)]
    total = inner if passed else handle("total")
    kept = assign(total, add(add(read(total, 2), x, 2), read(handle("step"), 2), 2))
    then, otherwise = Graph(kept, x, inputs=[inner, x]), Graph(idle[1], inputs=idle)

    condition, counter, counted = count_to(3, resource(), like(2))
    carried, y = resource(), like(2)
    second = op("EQUAL", counter, 1, out=like(dtype=bool))
    chosen = op(
        "IF", second, carried, y, out=like(2), thenSubgraphIndex=then, elseSubgraphIndex=otherwise
    )
    body = Graph(counted, carried, add(chosen, read(carried, 2), 2), inputs=[counter, carried, y])

    outer, out = handle("total"), [like(dtype=np.int32), resource(), like(2)]
    options = {"condSubgraphIndex": condition, "bodySubgraphIndex": body}
    results = op("WHILE", 0, outer, fed(normal(2, seed=2)), out=out, **options)
    check_stream(start, results[2], read(results[1], 2))


def test_a_streaming_model_follows_litert_from_run_to_run():
    folder = shared("models/trained/tfl_wakeword_vars_int8")
    (name,) = json.loads((folder / "about.json").read_text())["inputs"]
    session, options = plait.InferenceSession(folder / "model.tflite"), plait.RunOptions()
    options.state = session.create_state()
    with np.load(folder / "stream.npz") as stream:
        results = [session.run(None, {name: x}, options)[0] for x in stream["in0"]]
        assert stream["out0"].any()
        assert_close([np.stack(results)], [stream["out0"]], steps=1)


def test_signatures_have_their_own_names_and_order_and_share_variables():
    a, b, x = fed(normal(2)), fed(normal(2, seed=1)), like(2)
    start = once(assign(handle("bias"), [1.0, 2.0]))
    main = Graph(
        start, op("SUB", a, b, out=like(2)), add(a, read(handle("bias"), 2), 2), inputs=[a, b]
    )
    setter = Graph(assign(handle("bias"), x), add(x, x, 2), inputs=[x])
    writer = Writer(main, setter)

    def signature(key, index, inputs, outputs):
        graph = writer.graphs[index]
        ports = [
            [table("TensorMap", name=name, tensorIndex=graph.tensors.index(t)) for name, t in side]
            for side in (inputs.items(), outputs.items())
        ]
        return table(
            "SignatureDef", signatureKey=key, subgraphIndex=index, inputs=ports[0], outputs=ports[1]
        )

    writer.model.signatureDefs = [
        signature(
            "infer", 0, {"second": b, "first": a}, {"sum": main.outputs[1], "gap": main.outputs[0]}
        ),
        signature("set", 1, {"bias": x}, {"twice": setter.outputs[0]}),
    ]
    file = pack(writer.model)
    interpreter, session, options = litert(file), plait.InferenceSession(file), plait.RunOptions()
    options.state = session.create_state()
    assert [port.name for port in session.entry("infer").get_inputs()] == ["second", "first"]
    infer = ("infer", {"first": a.feed, "second": b.feed}, ["sum", "gap"])
    for key, feeds, outputs in [infer, ("set", {"bias": b.feed}, ["twice"]), infer]:
        expected = interpreter.get_signature_runner(key)(**feeds)
        assert_close(session.entry(key).run(None, feeds, options), [expected[y] for y in outputs])


def test_a_subgraph_that_runs_itself_is_refused():
    y = op("IF", fed(True), out=like(), thenSubgraphIndex=0, elseSubgraphIndex=0)
    y.producer.inputs.append(y.producer.inputs[0])
    with pytest.raises(plait.UnsupportedError, match="IF that runs its own subgraph"):
        plait.InferenceSession(write(y))


def test_what_a_first_subgraph_lacks_is_refused():
    start = once(op("FlexRestore", out=[], custom=b""))
    with pytest.raises(plait.UnsupportedError, match="FlexRestore"):
        plait.InferenceSession(write(start, add(fed(1.0), 1.0)))


def test_without_a_state_each_run_is_a_first_one():
    start, total = once(assign(handle("total"), [1.0])), handle("total")
    y = add(read(total, 1), fed([2.0]), 1)
    session = plait.InferenceSession(write(start, assign(total, y), y))
    assert [run(session, [np.float32([2])])[0] for _ in range(2)] == [3, 3]
