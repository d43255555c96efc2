"""Tensors that other libraries share, with NumPy and onnxruntime as the others."""

import gc
import weakref

import ml_dtypes
import numpy as np
import onnxruntime
import pytest

import plait
from peers import run_python
from plait import OrtValue
from tiny_models import DTYPES, X, assert_same, identity, opened


class Foreign:
    """A tensor that offers only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Unversioned(Foreign):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


FORMS = {
    **{dtype: X.astype(dtype) for dtype in [*DTYPES, "float16"]},
    "part of an array": X[1:3],
    "strided": X[::-1, ::2],
    "transposed": X.T,
    "any stride on an axis of one": X[:1].T,
    "no axes": np.array(3, np.int8),
    "empty": X[:, :0],
}


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("producer", [Foreign, Unversioned])
def test_a_tensor_goes_in_and_comes_out(array, producer):
    session = opened(identity(array.dtype))
    assert_same(session.run(None, {"x": producer(array)}), [array])
    (result,) = session.run_with_ort_values(None, {"x": OrtValue.from_dlpack(producer(array))})
    assert_same([np.from_dlpack(producer(result))], [array])


def test_nothing_is_copied_unless_that_is_asked_for():
    value = OrtValue.from_dlpack(Foreign(X))
    assert value.data_ptr() == np.from_dlpack(value).ctypes.data == X.ctypes.data
    assert onnxruntime.OrtValue.from_dlpack(value).data_ptr() == X.ctypes.data
    theirs = onnxruntime.OrtValue.ortvalue_from_numpy(X)
    assert OrtValue.from_dlpack(theirs).data_ptr() == X.ctypes.data
    copy = np.from_dlpack(value, copy=True)
    assert not np.shares_memory(copy, X)
    assert_same([copy], [X])


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e8m0fnu"])
def test_types_that_numpy_lacks_are_shared(name):
    array = np.array([1, 2, 0.5], getattr(ml_dtypes, name))
    assert_same([OrtValue.from_dlpack(OrtValue.ortvalue_from_numpy(array)).numpy()], [array])


@pytest.mark.parametrize(
    "hold",
    [
        OrtValue.from_dlpack,
        lambda array: OrtValue.from_dlpack(Unversioned(array)),
        lambda array: OrtValue.ortvalue_from_numpy(array).__dlpack__(),
        lambda array: OrtValue.ortvalue_from_numpy(array).__dlpack__(max_version=(1, 0)),
        lambda array: np.from_dlpack(OrtValue.ortvalue_from_numpy(array)),
    ],
)
def test_memory_lasts_as_long_as_its_last_holder(hold):
    array = X.copy()
    alive, holder = weakref.ref(array), hold(array)
    del array
    gc.collect()
    assert alive() is not None
    del holder
    assert alive() is None


def test_a_capsule_is_consumed_once():
    capsule = X.__dlpack__()
    assert_same([OrtValue.from_dlpack(capsule).numpy()], [X])
    with pytest.raises(TypeError, match="unused capsule"):
        OrtValue.from_dlpack(capsule)


def test_read_only_memory_stays_so():
    value = OrtValue.from_dlpack(np.frombuffer(bytes(8), np.float32))
    assert not value.numpy().flags.writeable
    assert not np.from_dlpack(value).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        value.__dlpack__()


@pytest.mark.parametrize("array", [np.array(["a"]), np.zeros(2, ml_dtypes.int4)])
def test_what_dlpack_cannot_hold_is_refused(array):
    with pytest.raises(BufferError, match="cannot share"):
        np.from_dlpack(OrtValue.ortvalue_from_numpy(array))


def test_a_tensor_that_cannot_be_shared_is_named_or_read_as_an_array():
    with pytest.raises(plait.InvalidArgumentError, match=r'input "x": .*Plait lacks'):
        opened(identity()).run(None, {"x": Foreign(X.astype(np.complex64))})

    class Column(Foreign):
        def __array__(self, dtype=None, copy=None):
            return texts

    texts = np.array(["a", "b"], object)
    assert_same(opened(identity(object)).run(None, {"x": Column(texts)}), [texts])


def test_shared_tensors_may_be_left_at_the_exit_or_dropped_by_an_exception():
    script = """
        import numpy as np, plait

        value = plait.OrtValue.from_dlpack(np.ones(3))
        np.kept = np.from_dlpack(value), value.__dlpack__(), value
        try:
            [value.__dlpack__(), np.from_dlpack(value), 1 / 0]
        except ZeroDivisionError:
            print("raised")
    """
    assert run_python(script) == "raised\n"
