"""Arithmetic, activations, conversions and reductions give LiteRT's results."""

import numpy as np
import pytest

from tflite_models import NONE, RELU, RELU6, Tensor, check, constant, fed, integers, normal, op

# Each type of code, with a scale and a zero point.
CODES = [(np.int8, 0.03, -9), (np.uint8, 0.03, 120), (np.int16, 2**-13, 0)]
codes = pytest.mark.parametrize(("dtype", "scale", "zero"), CODES)


@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL", "DIV"])
@pytest.mark.parametrize("activation", [NONE, RELU6])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_arithmetic_broadcasts(name, activation, dtype):
    a, b = (9 * normal(2, 1, 4)).astype(dtype), np.array([[-3], [2], [5]], dtype)
    check(op(name, fed(a), fed(b), fusedActivationFunction=activation))


@codes
@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL"])
def test_arithmetic_on_codes(name, dtype, scale, zero):
    a, b = (
        fed(integers(dtype, 2, 5, 4), scale, zero),
        constant(integers(dtype, 4), scale * 0.7, zero),
    )
    out = Tensor(dtype, scale * 2.5, zero)
    check(op(name, a, b, out=out, fusedActivationFunction=RELU), steps=1)


@pytest.mark.parametrize("name", ["ADD", "SUB"])
@pytest.mark.parametrize("order", [1, -1], ids=["second", "first"])
def test_a_constant_of_half_a_step_rounds_up(name, order):
    x, half = fed(np.arange(-128, 128, dtype=np.int8), 0.02), constant(np.int8([3]), 0.01)
    check(op(name, *[x, half][::order], out=Tensor(np.int8, 0.02, 1), fusedActivationFunction=NONE))


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int8])
def test_floor_div_rounds_down(dtype):
    a, b = np.array([[-128], [-7], [-6], [0], [7], [127]], dtype), np.array([-3, 2, 3, 100], dtype)
    check(op("FLOOR_DIV", fed(a), fed(b)))


def test_sqrt_and_equal():
    x = fed([0.0, 1.0, 4.0])
    check(op("EQUAL", op("SQRT", x), x, out=np.bool_))


ACTIVATIONS = {
    **{name: {} for name in ["RELU", "RELU6", "RELU_N1_TO_1", "LOGISTIC", "TANH", "HARD_SWISH"]},
    "LEAKY_RELU": {"alpha": 0.3},
    "SOFTMAX": {"beta": 0.7},
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(name):
    check(op(name, fed(4 * normal(2, 3, 9)), **ACTIVATIONS[name]))


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize(("dtype", "lowest"), [(np.int8, -128), (np.uint8, 0)])
def test_activations_on_codes(name, dtype, lowest):
    fixed = {"LOGISTIC": (1 / 256, 0), "SOFTMAX": (1 / 256, 0), "TANH": (1 / 128, 128)}
    scale, zero = fixed.get(name, (0.04, 60))
    x = fed(integers(dtype, 40, 6), 0.06, lowest + 110)
    check(op(name, x, out=Tensor(dtype, scale, lowest + zero), **ACTIVATIONS[name]), steps=1)


def test_prelu_has_a_slope_for_each_channel():
    check(op("PRELU", fed(normal(2, 3, 3, 4)), normal(1, 1, 4)))


@pytest.mark.parametrize("to", [np.float32, np.int32, np.int64, np.uint8, np.bool_])
@pytest.mark.parametrize("source", [np.float32, np.int32, np.uint8, np.bool_])
def test_cast(source, to):
    check(op("CAST", fed(np.array([0, 0.5, 1.9, 200]).astype(source)), out=to))


@codes
def test_quantize_requantize_and_dequantize(dtype, scale, zero):
    y = op("QUANTIZE", fed(3 * normal(50)), out=Tensor(dtype, scale, zero))
    check(y, op("DEQUANTIZE", y, out=np.float32))
    check(op("QUANTIZE", y, out=Tensor(np.int8, 0.05, 11)), steps=1)


def test_quantize_along_an_axis():
    y = op("QUANTIZE", fed(normal(4, 3, 2)), out=Tensor(np.int8, [0.01, 0.02, 0.05], [1, -2, 3], 1))
    check(y, op("DEQUANTIZE", y, out=np.float32), delegated=False)


@pytest.mark.parametrize("axes", [[1, 2], [-2, 1], [3], 0, [1, 1, -3], [0, 1, 2, 3]])
@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("quantized", [False, True])
def test_mean(axes, keeps, quantized):
    x = fed(integers(np.int8, 2, 3, 4, 5), 0.1, 5) if quantized else fed(normal(2, 3, 4, 5))
    out = Tensor(np.int8, 0.06, -3) if quantized else None
    check(op("MEAN", x, axes, out=out, table="Reducer", keepDims=keeps), steps=1, delegated=False)


@pytest.mark.parametrize("axes", [np.array([2, 0], np.int32), np.array([], np.int32)])
def test_mean_over_axes_that_a_run_tells(axes):
    check(op("MEAN", fed(normal(2, 3, 4)), fed(axes), table="Reducer", keepDims=False))


@pytest.mark.parametrize("name", ["ARG_MAX", "ARG_MIN"])
@pytest.mark.parametrize(("out", "number"), [(np.int32, 2), (np.int64, 4)])
@pytest.mark.parametrize("axis", [0, -1])
def test_the_first_of_equal_extremes_is_found(name, out, number, axis):
    x = fed(integers(np.int8, 9, 4, 20, limit=2), 0.5, 1)
    check(op(name, x, axis, out=out, outputType=number))
