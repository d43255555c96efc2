"""NumPy arrays into and out of the library, without a copy."""

import ctypes
import functools
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plait import _library
from plait._errors import InvalidArgumentError
from plait._types import CODES, DTYPES, code_of, dtype_of, from_bytes, to_bytes

_TENSOR_SIZE = ctypes.sizeof(_library.Tensor)
_TYPESTRS = {code: dtype.str for code, dtype in DTYPES.items()}


class Raw(NamedTuple):
    """A tensor of a type that NumPy lacks, with its elements as C holds them."""

    code: int
    shape: tuple[int, ...]
    data: NDArray[Any]


Input = NDArray[Any] | Raw


def as_input(name: str, value: object, code: int | None) -> Input:
    """Returns a value as a row-major array of a type that the library has.

    Only Python's own numbers, which have no width, are converted to the expected type. Any other
    value keeps its own, for the library to check.
    """
    if type(value) is np.ndarray and value.dtype in CODES and value.flags.c_contiguous:
        return value
    expected = dtype_of(code) if code else None
    if isinstance(value, (list, tuple)) or type(value) in (bool, int, float):
        value = _from_numbers(name, value, expected)
    array = dense(value)
    if array.dtype in CODES:
        return array
    if code := code_of(array.dtype):
        return Raw(code, array.shape, to_bytes(code, array))
    actual = type(value).__name__ if array.dtype == object and not array.ndim else array.dtype
    wanted = "which Plait lacks" if expected is None else f"expected {expected}"
    raise InvalidArgumentError(f'input "{name}": type {actual}, {wanted}')


def dense(value: object) -> NDArray[Any]:
    """Returns a row-major array in the machine's byte order, which is a copy only if need be."""
    array = np.asarray(value, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_numbers(name: str, numbers: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    try:
        exact = np.asarray(numbers)
        if dtype is None or exact.dtype.kind not in "biuf":
            return exact
        array = np.asarray(numbers, dtype)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f'input "{name}": {error}') from None
    if "float" not in dtype.name and (changed := exact[array != exact]).size:
        raise InvalidArgumentError(f'input "{name}": {changed[0]} is not a value of type {dtype}')
    return array


def wrap(array: Any, handle: object) -> None:
    """Stores at `handle` a value that borrows the memory of a result of as_input."""
    if type(array) is Raw:
        code, shape, array = array
    else:
        code, shape = CODES[array.dtype], array.shape
    data: object
    try:
        # Twice as quick as array.ctypes, but not for a read-only or an empty array.
        data = ctypes.byref(ctypes.c_char.from_buffer(array))
    except (TypeError, ValueError):
        data = array.ctypes.data
    _library.value_wrap(code, c_shape(shape), len(shape), data, array.nbytes, handle)


@functools.lru_cache(maxsize=256)
def c_shape(shape: tuple[int, ...]) -> bytes:
    """Returns a shape as the library takes it."""
    return struct.pack(f"{len(shape)}q", *shape)


class Output:
    """Owns a value that a run allocated. It is the base of the arrays that show its memory."""

    __slots__ = ("__array_interface__", "_handle")

    # Held by the class, which outlasts the module's names when the interpreter exits.
    _release = staticmethod(_library.value_release)

    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __del__(self) -> None:
        self._release(self._handle)

    def array(self) -> NDArray[Any]:
        """Returns a writable array that keeps the value alive."""
        tensor = _library.Tensor(_TENSOR_SIZE)
        _library.value_tensor(self._handle, tensor)
        shape = tuple(tensor.shape[: tensor.rank])
        if not tensor.bytes:
            return np.empty(shape, dtype_of(tensor.type))
        typestr = _TYPESTRS.get(tensor.type)
        self.__array_interface__ = {
            "version": 3,
            "typestr": typestr or "|u1",
            "shape": shape if typestr else (tensor.bytes,),
            "data": (tensor.data, False),
        }
        return np.asarray(self) if typestr else from_bytes(tensor.type, shape, np.asarray(self))
