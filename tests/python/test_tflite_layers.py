"""Convolutions, pools and products give LiteRT's results."""

import numpy as np
import pytest

from tflite_models import (
    NONE,
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Tensor,
    check,
    constant,
    fed,
    integers,
    normal,
    op,
)

WINDOWS = {
    "same": {"padding": SAME, "strideH": 1, "strideW": 1},
    "same, with an odd padding": {"padding": SAME, "strideH": 2, "strideW": 3},
    "valid": {"padding": VALID, "strideH": 3, "strideW": 2, "fusedActivationFunction": RELU6},
}
DILATED = {"padding": SAME, "strideH": 1, "strideW": 1, "dilationHFactor": 2, "dilationWFactor": 3}
PLAIN = WINDOWS["same"]

windows = pytest.mark.parametrize("window", WINDOWS.values(), ids=list(WINDOWS))
dilated_windows = pytest.mark.parametrize(
    "window", [*WINDOWS.values(), DILATED], ids=[*WINDOWS, "dilated"]
)


class Operands:
    """The tensors of a product, in one of the ways in which converters store them."""

    def __init__(self, kind):
        self.kind = kind
        self.dtype = {"uint8": np.uint8, "16x8": np.int16}.get(kind, np.int8)
        self.scale = 8 / 2 ** np.iinfo(self.dtype).bits
        self.zero = {"uint8": 121, "16x8": 0}.get(kind, -7)
        # LiteRT rounds the input of a hybrid product to 8 bits, and Plait does not.
        self.limits = {"tolerance": 0.02} if kind == "hybrid" else {"steps": 1}

    def input(self, *shape, **others):
        if self.kind in ("float", "hybrid"):
            return fed(normal(*shape), **others)
        return fed(integers(self.dtype, *shape), self.scale, self.zero, **others)

    def weights(self, *shape, axis=0):
        """Returns the weights and the bias."""
        channels = shape[axis]
        if self.kind == "float":
            return normal(*shape), normal(channels)
        scales = np.linspace(1, 3, channels) / 500
        if self.kind == "uint8":
            w = constant(integers(np.uint8, *shape), 0.004, 130)
        elif self.kind == "int4":
            codes = integers(np.int8, *shape, limit=7).ravel().view(np.uint8) & 15
            data = (codes[::2] | codes[1::2] << 4).tobytes()
            w = Tensor("INT4", scales * 16, axis=axis, shape=shape, data=data)
        else:
            w = constant(integers(np.int8, *shape, limit=127), scales, axis=axis)
        if self.kind == "hybrid":
            return w, normal(channels)
        wide = np.int64 if self.kind == "16x8" else np.int32
        return w, constant(integers(wide, channels, limit=5000), w.scale * self.scale)

    def output(self):
        if self.kind in ("float", "hybrid"):
            return Tensor()
        return Tensor(self.dtype, 3 * self.scale, self.zero)


@pytest.fixture(params=["float", "int8", "uint8", "16x8", "int4", "hybrid"])
def kind(request):
    return Operands(request.param)


@dilated_windows
def test_conv(kind, window):
    x, w = kind.input(2, 8, 9, 4), kind.weights(6, 3, 2, 4)
    check(op("CONV_2D", x, *w, out=kind.output(), **window), **kind.limits)


def test_int8_products_round_as_the_default_kernels_do():
    kind = Operands("int8")
    x, w = kind.input(4, 64, 64, 8), kind.weights(64, 1, 1, 8)
    check(op("CONV_2D", x, *w, out=kind.output(), **PLAIN))


def test_conv_has_groups_where_its_weights_have_fewer_channels():
    check(op("CONV_2D", fed(normal(1, 5, 5, 6)), normal(9, 3, 3, 2), normal(9), **PLAIN))


def test_conv_takes_weights_that_are_computed():
    check(op("CONV_2D", fed(normal(1, 5, 5, 2)), fed(normal(3, 2, 2, 2)), fed(normal(3)), **PLAIN))


@pytest.mark.parametrize("activation", [NONE, RELU, RELU_N1_TO_1, RELU6])
def test_an_activation_narrows_the_range_of_codes(activation):
    kind = Operands("int8")
    x, w = kind.input(1, 6, 6, 8), kind.weights(4, 3, 3, 8)
    options = {**PLAIN, "fusedActivationFunction": activation}
    check(op("CONV_2D", x, *w, out=kind.output(), **options), steps=1)


@dilated_windows
@pytest.mark.parametrize("multiplier", [1, 2])
def test_depthwise_conv(kind, window, multiplier):
    x, w = kind.input(2, 8, 9, 4), kind.weights(1, 3, 2, 4 * multiplier, axis=3)
    y = op("DEPTHWISE_CONV_2D", x, *w, out=kind.output(), depthMultiplier=multiplier, **window)
    check(y, **kind.limits)


@windows
@pytest.mark.parametrize("kind", ["float", "int8", "uint8", "16x8"], indirect=True)
@pytest.mark.parametrize("sizes", [constant, fed])
@pytest.mark.parametrize("kernel", [(1, 1), (3, 4), (5, 2)])
def test_transposed_conv(kind, window, sizes, kernel):
    shape = np.array([2, 10, 11, 3], np.int32)
    covered = shape[1:3] - (np.array(kernel) - 1) * (window["padding"] == VALID)
    height, width = -(-covered // [window["strideH"], window["strideW"]])
    x, (w, bias) = kind.input(2, height, width, 4), kind.weights(3, *kernel, 4)
    y = op("TRANSPOSE_CONV", sizes(shape), w, x, bias, out=kind.output(), **window)
    check(y, **kind.limits)


@pytest.mark.parametrize("window", [*WINDOWS.values(), {**DILATED, "dilationDFactor": 2}])
def test_conv_3d_and_its_transpose(window):
    x, w, options = fed(normal(2, 6, 7, 8, 3)), normal(2, 3, 2, 3, 4), {**window, "strideD": 2}
    y = op("CONV_3D", x, w, normal(4), **options)
    for sizes in (list(x.shape), op("SHAPE", x, out=np.int32, outType=2)):
        back = op(
            "CONV_3D_TRANSPOSE", sizes, w, y, normal(3), out=Tensor(), table="Conv3D", **options
        )
        check(y, back)


@windows
@pytest.mark.parametrize("name", ["MAX_POOL_2D", "AVERAGE_POOL_2D"])
@pytest.mark.parametrize("kind", ["float", "int8", "uint8", "16x8"], indirect=True)
def test_pools(kind, name, window):
    y = op(name, kind.input(2, 8, 9, 3), table="Pool2D", filterHeight=3, filterWidth=2, **window)
    check(y, steps=int(name == "AVERAGE_POOL_2D" and "fusedActivationFunction" in window))


@windows
def test_l2_pool(window):
    x = fed(normal(2, 8, 9, 3))
    check(op("L2_POOL_2D", x, table="Pool2D", filterHeight=3, filterWidth=2, **window))


@pytest.mark.parametrize(
    ("shape", "keeps"), [((3, 16), False), ((2, 3, 2, 8), False), ((2, 3, 16), True), ((16,), True)]
)
@pytest.mark.parametrize("biased", [False, True])
def test_fully_connected(kind, shape, keeps, biased):
    x, (w, bias) = kind.input(*shape), kind.weights(6, 16)
    options = {"keepNumDims": keeps, "fusedActivationFunction": RELU}
    y = op("FULLY_CONNECTED", x, w, bias if biased else None, out=kind.output(), **options)
    check(y, **kind.limits)


def test_the_first_hybrid_files_call_signed_weights_unsigned():
    w = constant(integers(np.int8, 6, 16, limit=127).view(np.uint8), 0.01)
    y = op("FULLY_CONNECTED", fed(normal(3, 16)), w, normal(6), keepNumDims=False)
    check(y, tolerance=0.02, delegated=False)


@pytest.mark.parametrize("adj_x", [False, True])
@pytest.mark.parametrize("adj_y", [False, True])
@pytest.mark.parametrize("kind", ["float", "int8", "16x8"], indirect=True)
def test_batch_matmul(kind, adj_x, adj_y):
    a = kind.input(2, 1, *((5, 4) if adj_x else (4, 5)))
    b = kind.input(3, *((6, 5) if adj_y else (5, 6)))
    check(op("BATCH_MATMUL", a, b, out=kind.output(), adjX=adj_x, adjY=adj_y), steps=1)


def test_batch_matmul_gives_the_sums_of_codes_as_int32():
    a, b = fed(integers(np.int8, 2, 4, 5), 0.1, 3), fed(integers(np.int8, 2, 5, 6), 0.2, -2)
    check(op("BATCH_MATMUL", a, b, out=np.int32, adjX=False), delegated=False)
