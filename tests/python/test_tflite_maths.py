"""Maths, logic and totals give LiteRT's results."""

import numpy as np
import pytest

import plait
from tflite_models import Graph, Tensor, check, fed, integers, normal, op, settle, write

UNARY = "ABS NEG SIGN EXP SIN COS FLOOR CEIL ROUND ELU LOG_SOFTMAX SQUARE RELU_0_TO_1 GELU"


@pytest.mark.parametrize("name", UNARY.split())
def test_functions(name):
    check(op(name, fed(np.append(3 * normal(11), np.float32([0, 0.5, 1.5, -2.5])))))


@pytest.mark.parametrize("name", ["LOG", "RSQRT"])
def test_functions_of_positive_numbers(name):
    check(op(name, fed(np.abs(normal(3, 4)))))


@pytest.mark.parametrize("name", ["ABS", "EXP", "GELU", "ELU"])
def test_functions_on_codes(name):
    check(op(name, fed(integers(np.int8, 60), 0.02, 3), out=Tensor(np.int8, 0.03, -70)), steps=1)


def test_approximate_gelu():
    check(op("GELU", fed(3 * normal(20)), approximate=True), delegated=False)


@pytest.mark.parametrize("name", ["MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_MOD"])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_pairs_broadcast(name, dtype):
    check(op(name, fed((9 * normal(2, 1, 4)).astype(dtype)), fed(np.array([[-3], [2]], dtype))))


def test_pow_and_add_n():
    x = fed(np.abs(normal(2, 3)))
    check(op("ADD_N", op("POW", x, normal(3)), x, x))


def test_atan2_in_every_quadrant_and_on_the_axes():
    y, x = np.meshgrid(*[np.float32([-2, -0.0, 0, 0.5])] * 2)
    check(op("ATAN2", fed(y), fed(x)))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32])
def test_bits(dtype):
    x = fed(integers(dtype, 5))
    counts = np.array([0, 1, 3, 7, 100], dtype)
    check(op("RIGHT_SHIFT", x, counts), op("BITWISE_XOR", x, counts))


def test_fake_quant_and_bucketize():
    x = fed(np.append(2 * normal(30), np.float32(0.5)))
    check(op("FAKE_QUANT", x, min=-1.1, max=2.0, numBits=4))
    check(op("BUCKETIZE", x, out=np.int32, boundaries=[-1.0, 0.5, 2.0]))


@pytest.mark.parametrize("name", ["LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "NOT_EQUAL"])
def test_comparisons(name):
    check(op(name, fed([[1], [2], [3]]), fed([2, 3]), out=np.bool_))
    a, b = fed(integers(np.int8, 40), 0.5, 3), fed(integers(np.int8, 40, seed=1), 0.25, -8)
    check(op(name, a, b, out=np.bool_))


def test_logic_and_choices():
    a, b = fed([[True], [False]]), fed([True, False, True])
    both, x = op("LOGICAL_AND", a, b), fed(normal(3, 3))
    check(op("LOGICAL_OR", op("LOGICAL_NOT", a), both), op("WHERE", both, out=np.int64))
    check(
        *(op(name, b, x, normal(3, 3, seed=1), out=np.float32) for name in ["SELECT", "SELECT_V2"])
    )


@pytest.mark.parametrize("name", ["SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"])
@pytest.mark.parametrize(("axes", "keeps"), [([1, -2], False), ([0, 2], True)])
def test_totals(name, axes, keeps):
    check(op(name, fed(normal(2, 3, 4)), axes, table="Reducer", keepDims=keeps))
    check(
        op(name, fed(integers(np.int32, 2, 3, 4, limit=5)), axes, table="Reducer", keepDims=keeps)
    )


@pytest.mark.parametrize("name", ["REDUCE_ANY", "REDUCE_ALL"])
def test_totals_of_truths(name):
    check(op(name, fed(normal(9, 2) > 0), [1], table="Reducer", keepDims=False))


@pytest.mark.parametrize("exclusive", [False, True])
def test_cumsum(exclusive):
    check(op("CUMSUM", fed(normal(3, 4)), -1, exclusive=exclusive, reverse=not exclusive))


@pytest.mark.parametrize("kind", ["SUM", "PROD", "MAX", "MIN"])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_unsorted_segments_skip_negative_ids(kind, dtype):
    data = fed((9 * normal(2, 2, 3)).astype(dtype))
    check(op(f"UNSORTED_SEGMENT_{kind}", data, fed([[2, 0], [-1, 2]]), 4), tolerance=0)


def test_segment_sum():
    check(op("SEGMENT_SUM", fed(normal(4, 3)), fed([0, 0, 1, 2])))


def test_normalizations():
    x = fed(normal(1, 2, 3, 7) * np.float32([0, 1, 2])[:, None])
    check(op("L2_NORMALIZATION", x, table="L2Norm", fusedActivationFunction=0))
    check(op("LOCAL_RESPONSE_NORMALIZATION", x, radius=2, bias=1.5, alpha=0.3, beta=0.6))


@pytest.mark.parametrize("lengths", [[1, 16], [4, 8], [8, 4]])
def test_a_spectrum_is_moved_and_taken_apart(lengths):
    spectrum = op("RFFT2D", fed(normal(2, 3, 7)), lengths, out=np.complex64)
    flat = op("RESHAPE", spectrum, [2, -1])
    check(*(op(name, flat, out=np.float32) for name in ["REAL", "IMAG", "COMPLEX_ABS"]))


def test_arithmetic_on_complex_numbers_is_refused():
    spectrum = op("RFFT2D", fed(normal(1, 8)), [1, 8], out=np.complex64)
    power = op("REAL", op("MUL", spectrum, spectrum, fusedActivationFunction=0), out=np.float32)
    settle(Graph(power))
    with pytest.raises(plait.UnsupportedError, match="MUL on complex numbers"):
        plait.InferenceSession(write(power))
