"""Indexing, selection and the operators that make tensors give LiteRT's results."""

import numpy as np
import pytest

import plait
from tflite_models import (
    Graph,
    Tensor,
    check,
    constant,
    fed,
    integers,
    normal,
    op,
    run,
    settle,
    write,
)

given = pytest.mark.parametrize("given", [constant, fed])


@given
def test_axes_come_and_go(given):
    x = fed(normal(1, 3, 1, 2))
    check(op("SQUEEZE", x, squeezeDims=[-2]), op("SQUEEZE", x, squeezeDims=[]))
    check(op("EXPAND_DIMS", x, given(-1)), op("TILE", x, given([2, 1, 3, 2])))
    check(op("RANK", x, out=np.int32), op("ZEROS_LIKE", x))


@given
def test_slices_and_reversals(given):
    x = fed(integers(np.int8, 3, 4, 5), 0.1, 3, free=(1,))
    check(op("SLICE", x, given([1, 0, 2]), given([2, -1, 1])), op("REVERSE_V2", x, given([1, 2])))
    check(op("SLICE", x, given([1, 1, 2]), given([1, -1, 2])))
    check(op("REVERSE_SEQUENCE", fed(normal(3, 4, 2)), given([2, 3]), seqDim=0, batchDim=2))


@pytest.mark.parametrize(("axis", "batch"), [(0, 0), (-1, 0), (1, 1), (2, 1), (3, 1), (3, -1)])
def test_gather(axis, batch):
    indices = fed(np.abs(integers(np.int32, 3, 4, 2, limit=2)))
    check(op("GATHER", fed(normal(3, 4, 5, 3)), indices, axis=axis, batchDims=batch))


@pytest.mark.parametrize("scale", [0.1, [0.1, 0.2, 0.3, 0.4]])
def test_a_lookup_dequantizes_its_rows(scale):
    table = constant(integers(np.int8, 4, 6), scale)
    check(op("EMBEDDING_LOOKUP", fed([3, 0, 3]), table, out=np.float32))


def test_scatters():
    check(op("SCATTER_ND", fed([[2], [0], [2]]), fed(normal(3, 2)), [4, 2], out=np.float32))
    check(
        op("SPARSE_TO_DENSE", fed([[0, 1], [2, 0]]), [3, 2], fed([5.0, 6.0]), 1.0, out=np.float32)
    )
    check(op("SPARSE_TO_DENSE", fed([0, 3]), [5], fed(7), -1))


@pytest.mark.parametrize("starts", [[0, 1, 1], [5, -2, 9]])
@pytest.mark.parametrize("shape", [(2, 1, 5), (1, 2, 3), (2, 4, 5)])
def test_an_update_is_moved_to_fit(starts, shape):
    check(op("DYNAMIC_UPDATE_SLICE", fed(normal(2, 4, 5)), fed(normal(*shape) + 9), fed(starts)))


@given
def test_tensors_are_made_from_sizes(given):
    sizes, x = given([2, 3]), fed([1.0, 2.0, 3.0])
    check(op("FILL", sizes, fed(1.5), out=np.float32), op("BROADCAST_TO", x, sizes))
    check(op("RANGE", fed(7), given(-1), given(-3)), op("BROADCAST_ARGS", fed([4, 1, 1]), sizes))
    check(op("ONE_HOT", fed([[0, 2], [-1, 7]]), given(3), 5.0, -1.0, out=np.float32, axis=1))


@pytest.mark.parametrize("shape", [(2, 3, 3), (2, 4, 3), (2, 3, 5)])
def test_diagonals(shape):
    diagonal = fed(normal(2, 3))
    check(op("MATRIX_DIAG", diagonal), op("MATRIX_SET_DIAG", fed(normal(*shape)), diagonal))


def test_bitcast():
    check(op("BITCAST", fed(normal(4)), out=np.int32))


@pytest.mark.parametrize(
    ("shape", "block", "pads"),
    [((2, 5, 4, 3), [2, 3], [[1, 0], [0, 2]]), ((1, 7, 2), [4], [[0, 1]])],
)
def test_space_goes_to_the_batch_and_back(shape, block, pads):
    y = op("SPACE_TO_BATCH_ND", fed(integers(np.int8, *shape), 0.1, 5, free=(0, 1)), block, pads)
    check(y, op("BATCH_TO_SPACE_ND", y, block, pads))


def test_top_k_and_unique():
    x = fed([3.0, 1.0, 3.0, 7.0, 1.0])
    check(*op("TOPK_V2", x, 3, out=[np.float32, np.int32]))
    check(*op("UNIQUE", x, out=[np.float32, np.int32], idxOutType=2))


@pytest.mark.parametrize("most", [2, 5])
def test_suppression_fills_its_outputs_up(most):
    boxes = fed([[0.0, 0, 1, 2], [0, 0, 1, 1], [5, 5, 6, 6], [8, 8, 9, 9], [2, 2, 3, 3]])
    inputs = boxes, fed([0.9, 0.8, 0.95, 0.3, 0.1]), most, 0.5, 0.1
    check(*op("NON_MAX_SUPPRESSION_V4", *inputs, out=[np.int32, np.int32]))
    check(*op("NON_MAX_SUPPRESSION_V5", *inputs, 0.0, out=[np.int32, np.float32, np.int32]))


def draw(y):
    feeds = settle(Graph(y))
    return run(plait.InferenceSession(write(y)), feeds)[0]


@pytest.mark.parametrize(
    ("name", "mean", "spread"),
    [("RANDOM_UNIFORM", 0.5, 12**-0.5), ("RANDOM_STANDARD_NORMAL", 0, 1)],
)
def test_draws_have_their_distribution_and_follow_their_seed(name, mean, spread):
    y = op(name, fed([100, 100]), out=np.float32, table="Random", seed=1, seed2=2)
    assert (draw(y).mean(), draw(y).std()) == pytest.approx((mean, spread), abs=0.05)
    np.testing.assert_array_equal(draw(y), draw(y))


def test_multinomial_draws_by_logits():
    logits = fed(np.log(np.float32([[1, 3]])))
    y = op("MULTINOMIAL", logits, 4000, out=Tensor(np.int64), table="Random", seed=1)
    assert draw(y).mean() == pytest.approx(0.75, abs=0.04)
