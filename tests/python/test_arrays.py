"""Arrays of every form going in, and the memory of those that come out."""

import gc
import tracemalloc

import numpy as np
import pytest

from tiny_models import (
    DTYPES,
    FEEDS,
    SUM,
    X,
    affine,
    assert_same,
    identity,
    model,
    node,
    opened,
    port,
)

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    shifted = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    assert not shifted.flags.aligned
    return shifted


class ArrayHolder:
    def __array__(self, dtype=None, copy=None):
        return CUBE


FORMS = {
    "strided": CUBE[:, ::2, 1::2],
    "reversed": CUBE[::-1, :, ::-1],
    "transposed": CUBE.transpose(1, 2, 0),
    "Fortran order": np.asfortranarray(CUBE),
    "broadcast": np.broadcast_to(CUBE[0, 0], (5, 4)),
    "read-only": read_only(CUBE),
    "byte-swapped": CUBE.astype(">f4"),
    "byte-swapped and strided": CUBE.astype(">f4").T,
    "unaligned": unaligned(CUBE),
    "unaligned and long": unaligned(np.arange(1001, dtype=np.float32)),
    "no axes": np.array(3, np.float32),
    "NumPy scalar": np.float32(3),
    "empty": np.zeros((2, 0, 3), np.float32),
    "anything with __array__": ArrayHolder(),
}


@pytest.mark.parametrize("value", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("rank_is_declared", [True, False])
def test_an_array_of_any_form_is_read_rightly(value, rank_is_declared):
    before = np.array(value, np.float32)
    shape = [None] * before.ndim if rank_is_declared else None
    session = opened(model([node("Add", ["x", "x"], ["y"])], [port("x", shape)], [port("y")]))
    (result,) = session.run(None, {"x": value})
    assert type(result) is np.ndarray
    assert_same([result], [before + before])
    np.testing.assert_array_equal(value, before)


@pytest.mark.parametrize("dtype", [*DTYPES, np.float16, np.longlong, np.ulonglong])
def test_every_type_goes_in_and_comes_out(dtype):
    x = np.arange(-3, 3).astype(dtype).reshape(2, 3)
    assert_same(opened(identity(dtype)).run(None, {"x": x}), [x])


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("float32", [[1, 2.5], [0.1, -4]]),
        ("float32", (1, 2)),
        ("float32", [np.ones(2), np.zeros(2)]),
        ("float32", 0.1),
        ("float32", []),
        ("int32", [[], []]),
        ("int32", [1.0, True]),
        ("int64", [2**63 - 1, -(2**63)]),
        ("uint64", [2**64 - 1, 1]),
        ("uint8", 255),
        ("bool", [True, 0, 1]),
    ],
)
def test_python_numbers_take_the_inputs_type(dtype, value):
    assert_same(opened(identity(dtype)).run(None, {"x": value}), [np.array(value, dtype)])


@pytest.mark.parametrize("form", [np.copy, read_only])
def test_numpy_copies_neither_a_contiguous_input_nor_an_output(form):
    session, x = opened(identity()), form(np.ones(1 << 20, np.float32))
    tracemalloc.start()
    try:
        results = session.run(None, {"x": x})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert_same(results, [x])


def test_an_output_is_the_callers_own():
    constant = model([], [], [port("c", [4, 3])], c=X)
    passed_through = model([], [port("x", [4, 3])], [port("x", [4, 3])])
    for proto, feeds in ((constant, {}), (passed_through, {"x": X.copy()})):
        session = opened(proto)
        (first,) = session.run(None, feeds)
        assert first.flags.aligned
        first[...] = -1
        assert_same(session.run(None, feeds), [X])
        assert (first == -1).all()


def test_a_view_of_an_output_outlives_the_output_later_runs_and_the_session():
    session = opened(affine())
    view = session.run(None, FEEDS)[0][1:]
    later = [session.run(None, {name: -a for name, a in FEEDS.items()}) for _ in range(10)]
    del session
    gc.collect()
    assert_same([view, later[-1][0]], [SUM[1:], -SUM])
