"""The operators that move and resize give LiteRT's results."""

import itertools

import numpy as np
import pytest

from tflite_models import Tensor, check, constant, fed, integers, normal, op

settings = pytest.mark.parametrize("setting", [constant, fed])


@pytest.fixture(params=["float", "int8"])
def source(request):
    def make(*shape):
        if request.param == "float":
            return fed(normal(*shape))
        return fed(integers(np.int8, *shape), 0.1, -5)

    return make


@settings
def test_reshape_by_an_input(source, setting):
    check(op("RESHAPE", source(2, 3, 4), setting([4, -1, 1])))


@pytest.mark.parametrize(("shape", "sizes"), [((2, 3), [-1]), ((1, 1), [0]), ((0, 3), [3, 0])])
def test_reshape_by_its_options(shape, sizes):
    check(op("RESHAPE", fed(normal(*shape)), newShape=sizes), delegated=False)


def test_reshape_to_a_scalar_by_an_empty_constant():
    check(op("RESHAPE", fed(normal(1, 1)), np.array([], np.int32)))


@pytest.mark.parametrize("order", [[2, 0, 1], [-1, 1, 0]])
def test_transpose(source, order):
    check(op("TRANSPOSE", source(2, 3, 4), order))


@pytest.mark.parametrize("axis", [1, -2])
def test_concatenation(source, axis):
    check(op("CONCATENATION", source(2, 3, 4), source(2, 1, 4), source(2, 2, 4), axis=axis))


def test_concatenation_gives_its_parts_one_scale():
    a, b = fed(integers(np.uint8, 2, 9), 0.1, 100), fed(integers(np.uint8, 2, 7), 0.03, 10)
    check(op("CONCATENATION", a, b, axis=1), steps=1)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_unpack_and_pack(source, axis):
    x = source(3, 3, 3)
    outputs = [Tensor(x.dtype, x.scale, x.zero) for _ in range(3)]
    parts = op("UNPACK", x, out=outputs, num=3, axis=axis)
    check(*parts, op("PACK", parts[2], parts[0], valuesCount=2, axis=axis))


def test_split(source):
    x = source(2, 6)
    outputs = [Tensor(x.dtype, x.scale, x.zero) for _ in range(3)]
    check(*op("SPLIT", -1, x, out=outputs, numSplits=3))


@settings
@pytest.mark.parametrize("sizes", [[1, 2, 4], [2, -1, 1]])
def test_split_by_sizes(setting, sizes):
    x = fed(normal(2, 7))
    check(*op("SPLIT_V", x, setting(sizes), 1, out=[np.float32] * 3, numSplits=3))


SLICES = {
    "plain": ([1, 0, 2], [3, 4, -1], [1, 2, 1], {}),
    "backwards": ([-1, 3, 9], [0, -9, 1], [-1, -2, -3], {}),
    "open ends": ([1, 1, 1], [2, 2, 2], [1, -1, 2], {"beginMask": 0b011, "endMask": 0b110}),
    "whole": ([0, 0, 0], [0, 0, 0], [1, 1, 1], {"beginMask": 7, "endMask": 7}),
    "empty": ([2, 0, 0], [1, 5, 6], [1, 1, 1], {}),
    "fewer terms than axes": ([1], [3], [1], {}),
    "single places": ([-1, 1, 2], [0, 3, 3], [1, 1, 1], {"shrinkAxisMask": 0b101}),
    "a scalar": ([1, 2, 3], [2, 3, 4], [1, 1, 1], {"shrinkAxisMask": 7}),
    "ellipsis first": ([0, 1, 2], [0, 2, 3], [1, 1, 1], {"ellipsisMask": 1, "shrinkAxisMask": 6}),
    "ellipsis between": ([1, 0, 1], [3, 0, 5], [1, 1, 2], {"ellipsisMask": 2}),
    "new axes": ([0, 1, 0, 1], [0, 3, 0, 4], [1, 1, 1, 1], {"newAxisMask": 0b0101}),
    "new last axis": ([1, 0, 0], [2, 0, 0], [1, 1, 1], {"ellipsisMask": 2, "newAxisMask": 4}),
    "ends from the starts": ([1, 1, 2], [2, 3, 2], [1, 1, 1], {"offset": True}),
}


@settings
@pytest.mark.parametrize("case", SLICES)
def test_strided_slice(setting, case):
    *terms, masks = SLICES[case]
    options = {"beginMask": 0, **masks}
    y = op("STRIDED_SLICE", fed(normal(4, 5, 6)), *map(setting, terms), **options)
    check(op("SHAPE", y, out=np.int32, outType=2) if case == "empty" else y)


def test_gather_nd(source):
    check(op("GATHER_ND", source(3, 4, 2), fed([[[2, 3], [0, 1]], [[1, 1], [2, 0]]])))


@settings
def test_pad_fills_with_the_code_of_zero(source, setting):
    check(op("PAD", source(2, 3, 4), setting([[0, 1], [2, 0], [1, 3]])))


def test_pad_with_a_value():
    check(op("PADV2", fed(normal(2, 3)), np.array([[1, 0], [2, 1]], np.int64), [-1.5]))


@settings
@pytest.mark.parametrize(("mode", "most"), [(0, 3), (1, 4)], ids=["reflect", "symmetric"])
def test_mirror_pad(source, setting, mode, most):
    check(op("MIRROR_PAD", source(2, 3, 4), setting([[0, 0], [2, 1], [1, most]]), mode=mode))


@pytest.mark.parametrize("name", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
@pytest.mark.parametrize("rule", ["neither", "alignCorners", "halfPixelCenters"])
def test_resize(source, name, rule):
    options = {key: key == rule for key in ("alignCorners", "halfPixelCenters")}
    for size, sizes in itertools.product([1, 4, 5], [[1, 2], [3, 7], [8, 10], [9, 13]]):
        y = op(name, source(2, size, size + 2, 3), sizes, **options)
        check(y, steps=int(name == "RESIZE_BILINEAR"))


def test_doubling_an_image_of_codes_rounds_ties_up():
    x = fed(integers(np.int8, 1, 6, 6, 8), 0.3, 7)
    check(op("RESIZE_BILINEAR", x, [12, 12], halfPixelCenters=True))


def test_resize_to_sizes_that_a_run_tells():
    check(op("RESIZE_BILINEAR", fed(normal(1, 3, 4, 2)), fed([5, 9]), halfPixelCenters=True))


@pytest.mark.parametrize("name", ["DEPTH_TO_SPACE", "SPACE_TO_DEPTH"])
@pytest.mark.parametrize("block", [2, 3])
def test_blocks_of_pixels(source, name, block):
    check(op(name, source(2, 6, 12, 36), blockSize=block))
