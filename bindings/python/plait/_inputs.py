"""Python's values into the library. Arrays of numbers go without a copy."""

import contextlib
import ctypes
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plait import _dlpack, _library
from plait._buffer import CPU, Buffer, c_shape, dense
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
)
from plait._value import OrtValue

HANDLE_SIZE = ctypes.sizeof(ctypes.c_void_p)


class _Container(NamedTuple):
    label: str
    type_name: bytes
    items: "list[Input]"


Input = NDArray[Any] | Buffer | _Container

Streams = Mapping[str, int]
"""The GPU whose memory a run reads, if any, and the stream whose work it waits for, or 0."""


def as_input(name: str, value: object, expected: ValueType | None, streams: Streams) -> Input:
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
    return _convert(f'input "{name}"', value, expected, streams)


def _convert(label: str, value: object, expected: ValueType | None, streams: Streams) -> Input:
    if isinstance(value, OrtValue):
        value = value._contents
    if expected is None or not expected.items:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            value = _from_dlpack(label, value, streams)
        if isinstance(value, Buffer):
            return value if value.device in streams else value.on(CPU)
        return _tensor(label, value, expected and expected.code)
    first, last = expected.items[0], expected.items[-1]
    if expected.code == OPTIONAL:
        items = [] if value is None else [_convert(label, value, first, {})]
    elif expected.code == SEQUENCE and isinstance(value, (list, tuple)):
        items = [_convert(f"{label}[{i}]", item, first, {}) for i, item in enumerate(value)]
    elif expected.code == MAP and isinstance(value, Mapping):
        items = [
            _convert(f"{label}, keys", list(value), first, {}),
            _convert(f"{label}, values", list(value.values()), last, {}),
        ]
    else:
        wanted = "dict" if expected.code == MAP else "list"
        raise InvalidArgumentError(
            f"{label}: type {type(value).__name__}, expected a {wanted} for {expected.name}"
        )
    return _Container(label, expected.name.encode(), items)


def _from_dlpack(label: str, value: object, streams: Streams) -> Buffer | NDArray[Any]:
    try:
        return _dlpack.take(value, streams)
    except (BufferError, TypeError) as error:
        if hasattr(value, "__array__"):  # It may give what DLPack cannot, such as strings.
            with contextlib.suppress(TypeError):
                return np.asarray(value)
        raise InvalidArgumentError(f"{label}: {error}") from None


def _tensor(label: str, value: object, code: int | None) -> Input:
    if code == STRING and isinstance(value, (list, tuple, str, bytes)):
        value = np.array(value, object)  # NumPy's own strings lose the zeros at their ends.
    expected = dtype_of(code) if code and code != STRING else None
    if isinstance(value, (list, tuple)) or type(value) in (bool, int, float):
        value = from_numbers(label, value, expected)
    array = dense(value)
    if array.dtype in CODES:
        return array
    if code_of(array.dtype):
        return Buffer.of_array(array)
    if array.dtype.kind in "OSTU" and (code == STRING or (not code and _is_text(array))):
        return _strings(label, array)
    found = type(value).__name__ if array.dtype == object and not array.ndim else array.dtype
    wanted = f"expected {expected or 'string'}" if code else "which Plait lacks"
    raise InvalidArgumentError(f"{label}: type {found}, {wanted}")


def from_numbers(label: str, numbers: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """Returns numbers in a type, unless that is one of integers which cannot hold them."""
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


def _strings(label: str, array: NDArray[Any]) -> Buffer:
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
    table = np.column_stack([starts, sizes])
    return Buffer(STRING, array.shape, table.ctypes.data, (table, text))


def wrap(value: Any, handle: object) -> None:
    """Stores at `handle` a value for a result of as_input, whose memory it may borrow."""
    if type(value) is Buffer:
        value.wrap(handle)
    elif type(value) is _Container:
        _compose(value, handle)
    else:
        _wrap_array(value, handle)


def _wrap_array(array: Any, handle: object) -> None:
    data: object
    try:
        # Twice as quick as array.ctypes, but not for a read-only or an empty array.
        data = ctypes.byref(ctypes.c_char.from_buffer(array))
    except (TypeError, ValueError):
        data = array.ctypes.data
    shape = c_shape(array.shape)
    _library.value_wrap(CODES[array.dtype], shape, array.ndim, data, array.nbytes, handle)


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
