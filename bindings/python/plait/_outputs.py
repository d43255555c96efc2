"""The library's values as Python's."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait import _library
from plait._buffer import Buffer
from plait._types import (
    DTYPES,
    MAP,
    OPTIONAL,
    SEQUENCE,
    STRING,
    STRING_ELEMENT,
    from_bytes,
    is_numeric,
)

_TENSOR_SIZE = ctypes.sizeof(_library.Tensor)
_TYPESTRS = {code: dtype.str for code, dtype in DTYPES.items()}


class Output:
    """Owns a value that a run allocated. It is the base of the arrays that show its memory."""

    __slots__ = ("__array_interface__", "_handle")

    # Held by the class, which outlasts the module's names when the interpreter exits.
    _release = staticmethod(_library.value_release)

    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __del__(self) -> None:
        self._release(self._handle)

    def value(self) -> Any:
        """Returns the value, whose arrays of numbers are writable and keep this alive."""
        tensor = _library.Tensor(_TENSOR_SIZE)
        _library.value_tensor(self._handle, tensor)
        typestr = _TYPESTRS.get(tensor.type)
        if not (typestr and tensor.bytes):
            return Reader(self).read(tensor)
        self.__array_interface__ = {
            "version": 3,
            "typestr": typestr,
            "shape": tuple(tensor.shape[: tensor.rank]),
            "data": (tensor.data, False),
        }
        return np.asarray(self)

    def contents(self) -> Any:
        """Returns a Buffer for a tensor of numbers, and otherwise what `value` does."""
        tensor = _library.Tensor(_TENSOR_SIZE)
        _library.value_tensor(self._handle, tensor)
        return Buffer.of_tensor(tensor, self) if is_numeric(tensor.type) else self.value()


class Reader:
    """Reads the description of one value. Without an owner of its memory, it copies."""

    def __init__(self, owner: Output | None = None) -> None:
        self._owner = owner
        self._keys: dict[int, list[Any]] = {}  # by the address of their description

    def read(self, tensor: _library.Tensor) -> Any:
        """Returns an array, a list, a dict or None."""
        code = tensor.type
        if code == MAP:
            keys, values = tensor.items[:2]
            if keys not in self._keys:
                self._keys[keys] = self._elements(keys)
            return dict(zip(self._keys[keys], self._elements(values), strict=True))
        if code not in (SEQUENCE, OPTIONAL):
            return self._array(tensor)
        addresses = tensor.items[: tensor.item_count]
        items = [self.read(_library.Tensor.from_address(address)) for address in addresses]
        return items if code == SEQUENCE else next(iter(items), None)

    def _elements(self, address: int) -> Any:
        tensor = _library.Tensor.from_address(address)
        if tensor.type not in DTYPES:
            return self._array(tensor).tolist()
        # Several times as quick, and a classifier gives a map for each row.
        data = (ctypes.c_char * tensor.bytes).from_address(tensor.data)
        return np.frombuffer(data, DTYPES[tensor.type]).tolist()

    def _array(self, tensor: _library.Tensor) -> NDArray[Any]:
        buffer = Buffer.of_tensor(tensor, self._owner)
        shape, data = buffer.shape, buffer.bytes()
        if tensor.type == STRING:
            spans = STRING_ELEMENT.iter_unpack(data.data)
            texts = [_library.decode(ctypes.string_at(*span)) for span in spans]
            return np.array(texts, object).reshape(shape)
        return from_bytes(tensor.type, shape, data if self._owner else data.copy())
