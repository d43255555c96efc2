"""What a file holds beside its operators: ports, the ways to store weights, and what is refused."""

import itertools

import numpy as np
import pytest

import plait
from material import shared
from tflite_models import (
    SAME,
    TANH,
    Graph,
    Tensor,
    Writer,
    assert_close,
    check,
    constant,
    fed,
    integers,
    invoke,
    litert,
    normal,
    op,
    pack,
    run,
    schema,
    table,
    write,
)


def test_ports_keep_their_names_layout_types_and_quantization():
    x = fed(integers(np.uint8, 1, 4, 5, 3), 0.5, 128, free=(0,), fields={"name": "image"})
    out = Tensor(np.int8, [1, 2, 4], [0, 1, -1], 3, x.shape, (0,), fields={"name": "codes"})
    session = plait.InferenceSession(write(op("QUANTIZE", x, out=out)))
    (source,), (result,) = session.get_inputs(), session.get_outputs()
    assert (source.name, source.type, source.shape) == ("image", "tensor(uint8)", [None, 4, 5, 3])
    assert (result.name, result.type, result.shape) == ("codes", "tensor(int8)", [None, 4, 5, 3])
    assert source.quantization == plait.Quantization((0.5,), (128,), 0)
    assert result.quantization == plait.Quantization((1, 2, 4), (0, 1, -1), 3)


def test_tensors_may_share_a_name_and_an_inner_one_may_be_asked_for():
    def named(name):
        return Tensor(fields={"name": name})

    x = fed([1.0], fields={"name": "x"})
    y = op(
        "ADD", op("ADD", op("ADD", x, x, out=named("x")), x, out=named("inner")), x, out=named("")
    )
    session = plait.InferenceSession(write(y))
    assert run(session, [x.feed]) == [4]
    assert session.run(["inner"], {"x": x.feed}) == [3]


def test_free_sizes_may_change_from_run_to_run():
    window = {"padding": SAME, "strideH": 2, "strideW": 2}
    x = fed(normal(1, 4, 4, 3), free=(0, 1, 2))
    y = op("CONV_2D", x, normal(8, 3, 3, 3), normal(8), **window)
    sizes = op("SHAPE", x, out=np.int32, outType=2)
    back = op("TRANSPOSE_CONV", sizes, normal(3, 3, 3, 8), y, out=Tensor(), **window)
    pooled = op(
        "MEAN", op("DEPTH_TO_SPACE", y, blockSize=2), [1, 2], table="Reducer", keepDims=True
    )
    results = [back, op("FULLY_CONNECTED", pooled, normal(5, 2), None, keepNumDims=False)]
    check(*results)
    file = write(*results)
    session, interpreter = plait.InferenceSession(file), litert(file, delegated=False)
    for shape in [(2, 7, 6, 3), (1, 1, 9, 3)]:
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], shape)
        interpreter.allocate_tensors()
        assert_close(run(session, [normal(*shape)]), invoke(interpreter, [normal(*shape)]))


@pytest.mark.parametrize("stored", ["float16", "int8"])
def test_weights_may_be_dequantized_first(stored):
    w = normal(4, 6).astype(np.float16)
    if stored == "int8":
        w = constant(integers(np.int8, 4, 6), [0.1, 0.2, 0.3, 0.4])
    w = op("DEQUANTIZE", w, out=np.float32)
    check(op("FULLY_CONNECTED", fed(normal(2, 6)), w, None, keepNumDims=False), delegated=False)


def test_weights_may_have_a_scale_for_each_block():
    x, codes, scales = (
        fed(normal(2, 64)),
        integers(np.int8, 4, 64, limit=7),
        np.float16(normal(4, 2)),
    )
    nibbles = codes.ravel().view(np.uint8) & 15
    w = Tensor("INT4", shape=codes.shape, data=(nibbles[::2] | nibbles[1::2] << 4).tobytes())
    graph = Graph(op("FULLY_CONNECTED", x, w, None, out=Tensor(shape=(2, 4)), keepNumDims=False))
    graph.tensors.append(constant(scales))
    blocks = table(
        "BlockwiseQuantization", scales=len(graph.tensors) - 1, zeroPoints=-1, blockSize=32
    )
    w.fields["quantization"] = table("QuantizationParameters", detailsType=2, details=blocks)
    results = run(plait.InferenceSession(pack(Writer(graph).model)), [x.feed])
    assert_close(results, [x.feed @ (codes * np.float32(scales).repeat(32, 1)).T])


def sparse(dense, order, blocks, compressed, index_type):
    """Stores a matrix by nested levels. The blocks are a size for each of some axes."""
    split = dense.reshape(
        [n for a in (0, 1) for n in (dense.shape[a] // blocks.get(a, 1), blocks.get(a, 1))]
    )
    axes = [0, 2, *(2 * axis + 1 for axis in blocks)]
    unblocked = [axis for axis in (1, 3) if axis not in axes]
    parts = [split.transpose([axes[i] for i in order] + unblocked)]
    kind, levels = f"{index_type}Vector", []
    for level in range(len(order)):
        fields = {"denseSize": len(parts[0])}
        kept = [
            [i for i, row in enumerate(part) if level not in compressed or row.any()]
            for part in parts
        ]
        if level in compressed:
            number = getattr(schema.SparseIndexVector, kind)
            fields = {"format": 1, "arraySegmentsType": number, "arrayIndicesType": number}
            fields["arraySegments"] = table(kind, values=[0, *itertools.accumulate(map(len, kept))])
            fields["arrayIndices"] = table(kind, values=list(itertools.chain(*kept)))
        levels.append(table("DimensionMetadata", **fields))
        parts = [part[i] for part, indices in zip(parts, kept, strict=True) for i in indices]
    sparsity = table(
        "SparsityParameters", traversalOrder=order, blockMap=list(blocks), dimMetadata=levels
    )
    return Tensor(
        dense.dtype, shape=dense.shape, data=np.array(parts), fields={"sparsity": sparsity}
    )


@pytest.mark.parametrize(
    "layout",
    [
        ([0, 1], {}, {1}, "Int32"),
        ([1, 0], {}, {0, 1}, "Uint8"),
        ([0, 1, 2], {1: 4}, {1}, "Uint16"),
        ([0, 1, 2, 3], {0: 2, 1: 2}, {1}, "Int32"),
    ],
    ids=["by rows", "by columns", "in runs", "in blocks"],
)
def test_sparse_weights_become_dense(layout):
    dense = np.maximum(normal(6, 8) - 1, 0)
    y = op("ADD", fed(np.zeros_like(dense)), op("DENSIFY", sparse(dense, *layout)))
    np.testing.assert_array_equal(check(y, delegated=False)[0], dense)


def test_constants_may_be_strings():
    check(op("GATHER_ND", np.array(["cat", "", "horse"]), fed([[2], [1], [0]])))


def test_buffers_may_lie_after_the_flatbuffer():
    x, w, offset = fed(normal(5)), normal(5, seed=1), 4096
    model = Writer(Graph(op("ADD", x, w))).model
    model.buffers[1] = table("Buffer", offset=offset, size=w.nbytes)
    file = pack(model).ljust(offset, b"\0") + w.tobytes()
    assert_close(run(plait.InferenceSession(file), [x.feed]), invoke(litert(file), [x.feed]))
    with pytest.raises(plait.InvalidModelError, match="cut short: it has 4115 bytes"):
        plait.InferenceSession(file[:-1])


def test_a_fused_tanh_is_applied():
    x = fed(normal(5))
    session = plait.InferenceSession(write(op("ADD", x, x, fusedActivationFunction=TANH)))
    assert_close(run(session, [x.feed]), [np.tanh(2 * x.feed)])


def test_all_that_is_lacking_is_listed_at_once():
    x = fed(normal(2, 16))
    listed = op("FlexTensorListReserve", x, out=Tensor("VARIANT"), custom=b"\x01\x02")
    y = op("FlexTensorListStack", listed, out=Tensor(), custom=b"")
    y = op("edgetpu-custom-op", op("edgetpu-custom-op", y, custom=b"x"), custom=b"x")
    y = op("FULLY_CONNECTED", y, normal(4, 16), None, weightsFormat=1)
    model = Writer(Graph(op("STABLEHLO_SORT", op("RELU", y)))).model
    model.operatorCodes[-2] = table("OperatorCode", deprecatedBuiltinCode=127, builtinCode=999)
    with pytest.raises(plait.UnsupportedError) as refusal:
        plait.InferenceSession(pack(model))
    assert str(refusal.value) == (
        "the model needs 6 operators that Plait lacks: tflite.BUILTIN_999 (1 node), "
        "tflite.FULLY_CONNECTED with shuffled weights (1 node), "
        "tflite.FlexTensorListReserve (1 node), tflite.FlexTensorListStack (1 node), "
        "tflite.STABLEHLO_SORT (1 node), tflite.edgetpu-custom-op (2 nodes)"
    )


def test_a_custom_operator_within_a_loop_is_refused_by_name():
    with pytest.raises(plait.UnsupportedError, match=r"lacks: tflite.BatchMatMulV2 \(1 node\)$"):
        plait.InferenceSession(shared("models/trained/circle_while/model.circle"))
