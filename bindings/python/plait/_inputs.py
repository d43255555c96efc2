"""Python's values into the library. Arrays of numbers go without a copy."""

import ctypes
import functools
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plait import _library
from plait._errors import InvalidArgumentError
from plait._types import (
    CODES,
    MAP,
    OPTIONAL,
    SEQUENCE,
    STRING,
    ValueType,
    code_of,
    dtype_of,
    to_bytes,
)

HANDLE_SIZE = ctypes.sizeof(ctypes.c_void_p)


class _Raw(NamedTuple):
    """A tensor of a type that NumPy lacks, with its elements as C holds them."""

    code: int
    shape: tuple[int, ...]
    data: NDArray[Any]
    text: NDArray[np.uint8] | None = None  # that strings point into


class _Container(NamedTuple):
    label: str
    type_name: bytes
    items: "list[Input]"


Input = NDArray[Any] | _Raw | _Container


def as_input(name: str, value: object, expected: ValueType | None) -> Input:
    """Returns an input in a form that `wrap` takes.

    Only Python's own numbers, which have no width, are converted to the expected type. Any other
    value keeps its own, for the library to check.
    """
    if (
        type(value) is np.ndarray
        and value.dtype in CODES
        and value.flags.c_contiguous
        and not (expected and expected.items)
    ):
        return value
    return _convert(f'input "{name}"', value, expected)


def _convert(label: str, value: object, expected: ValueType | None) -> Input:
    if expected is None or not expected.items:
        return _tensor(label, value, expected and expected.code)
    first, last = expected.items[0], expected.items[-1]
    if expected.code == OPTIONAL:
        items = [] if value is None else [_convert(label, value, first)]
    elif expected.code == SEQUENCE and isinstance(value, (list, tuple)):
        items = [_convert(f"{label}[{i}]", item, first) for i, item in enumerate(value)]
    elif expected.code == MAP and isinstance(value, Mapping):
        items = [
            _convert(f"{label}, keys", list(value), first),
            _convert(f"{label}, values", list(value.values()), last),
        ]
    else:
        wanted = "dict" if expected.code == MAP else "list"
        raise InvalidArgumentError(
            f"{label}: type {type(value).__name__}, expected a {wanted} for {expected.name}"
        )
    return _Container(label, expected.name.encode(), items)


def _tensor(label: str, value: object, code: int | None) -> Input:
    if code == STRING and isinstance(value, (list, tuple, str, bytes)):
        value = np.array(value, object)  # NumPy's own strings lose the zeros at their ends.
    expected = dtype_of(code) if code and code != STRING else None
    if isinstance(value, (list, tuple)) or type(value) in (bool, int, float):
        value = _from_numbers(label, value, expected)
    array = dense(value)
    if array.dtype in CODES:
        return array
    if actual := code_of(array.dtype):
        return _Raw(actual, array.shape, to_bytes(actual, array))
    if array.dtype.kind in "OSTU" and (code == STRING or (not code and _is_text(array))):
        return _strings(label, array)
    found = type(value).__name__ if array.dtype == object and not array.ndim else array.dtype
    wanted = f"expected {expected or 'string'}" if code else "which Plait lacks"
    raise InvalidArgumentError(f"{label}: type {found}, {wanted}")


def dense(value: object) -> NDArray[Any]:
    """Returns a row-major array in the machine's byte order, which is a copy only if need be."""
    array = np.asarray(value, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_numbers(label: str, numbers: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    try:
        exact = np.asarray(numbers)
        if dtype is None or not (exact.dtype.kind in "biuf" or code_of(exact.dtype)):
            return exact
        array = np.asarray(numbers, dtype)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"{label}: {error}") from None
    if "float" not in dtype.name and (changed := exact[array != exact]).size:
        raise InvalidArgumentError(f"{label}: {changed[0]} is not a value of type {dtype}")
    return array


def _is_text(array: NDArray[Any]) -> bool:
    return all(isinstance(element, (str, bytes)) for element in array.flat)


def _strings(label: str, array: NDArray[Any]) -> _Raw:
    elements = array.reshape(-1).tolist()
    for index, element in enumerate(elements):
        if isinstance(element, str):
            try:
                elements[index] = element.encode(errors="surrogateescape")
            except UnicodeEncodeError as error:
                raise InvalidArgumentError(f"{label}: {error}") from None
        elif not isinstance(element, bytes):
            raise InvalidArgumentError(
                f"{label}: an element of type {type(element).__name__}, expected str or bytes"
            )
    text = np.frombuffer(b"".join(elements), np.uint8)
    sizes = np.fromiter(map(len, elements), np.uintp, len(elements))
    starts = np.cumsum(sizes) - sizes + np.uintp(text.ctypes.data)
    return _Raw(STRING, array.shape, np.column_stack([starts, sizes]), text)


def wrap(value: Any, handle: object) -> None:
    """Stores at `handle` a value for a result of as_input, whose memory it may borrow."""
    array: Any
    if type(value) is np.ndarray:
        code, shape, array = CODES[value.dtype], value.shape, value
    elif type(value) is _Raw:
        code, shape, array, _ = value
    else:
        _compose(value, handle)
        return
    data: object
    try:
        # Twice as quick as array.ctypes, but not for a read-only or an empty array.
        data = ctypes.byref(ctypes.c_char.from_buffer(array))
    except (TypeError, ValueError):
        data = array.ctypes.data
    _library.value_wrap(code, c_shape(shape), len(shape), data, array.nbytes, handle)


def _compose(container: _Container, handle: object) -> None:
    items = (ctypes.c_void_p * len(container.items))()
    try:
        for index, item in enumerate(container.items):
            wrap(item, ctypes.byref(items, index * HANDLE_SIZE))
        try:
            _library.value_compose(container.type_name, items, len(items), handle)
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"{container.label}: {error}") from None
    finally:
        for item_handle in items[:]:
            _library.value_release(item_handle)


@functools.lru_cache(maxsize=256)
def c_shape(shape: tuple[int, ...]) -> bytes:
    """Returns a shape as the library takes it."""
    return struct.pack(f"{len(shape)}q", *shape)
