"""NumPy arrays into and out of the library, without a copy."""

import ctypes
import functools
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait import _library
from plait._errors import InvalidArgumentError
from plait._types import CODES, DTYPES

_TENSOR_SIZE = ctypes.sizeof(_library.Tensor)
_TYPESTRS = {code: dtype.str for code, dtype in DTYPES.items()}


def as_input(name: str, value: object, expected: np.dtype[Any] | None) -> NDArray[Any]:
    """Returns a value as a row-major array of a type that the library has.

    Only Python's own numbers, which have no width, are converted to the expected type. Any other
    value keeps its own, for the library to check.
    """
    if type(value) is np.ndarray and value.dtype in CODES and value.flags.c_contiguous:
        return value
    if isinstance(value, (list, tuple)) or type(value) in (bool, int, float):
        value = _from_numbers(name, value, expected)
    array = dense(value)
    if array.dtype in CODES:
        return array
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
    if dtype.kind != "f" and (changed := exact[array != exact]).size:
        raise InvalidArgumentError(f'input "{name}": {changed[0]} is not a value of type {dtype}')
    return array


def wrap(array: Any, handle: object) -> None:
    """Stores at `handle` a value that borrows the memory of a result of as_input."""
    data: object
    try:
        # Twice as quick as array.ctypes, but not for a read-only or an empty array.
        data = ctypes.byref(ctypes.c_char.from_buffer(array))
    except (TypeError, ValueError):
        data = array.ctypes.data
    shape = c_shape(array.shape)
    _library.value_wrap(CODES[array.dtype], shape, array.ndim, data, array.nbytes, handle)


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
            return np.empty(shape, DTYPES[tensor.type])
        self.__array_interface__ = {
            "version": 3,
            "typestr": _TYPESTRS[tensor.type],
            "shape": shape,
            "data": (tensor.data, False),
        }
        return np.asarray(self)
