"""Tensors as the library sees them, which need no type of NumPy's."""

import ctypes
import functools
import math
import operator
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait import _library
from plait._errors import InvalidArgumentError
from plait._types import bits_of, code_of, from_bytes, name_of, to_bytes

CPU = "cpu"


def device_name(device_type: str, device_id: int) -> str:
    """Returns plait.h's name for a device that is given as onnxruntime takes it."""
    if device_type.lower() == CPU:
        return CPU
    if device_type.lower() not in ("cuda", "gpu"):
        raise InvalidArgumentError(f'device_type is {device_type!r}, expected "cpu" or "cuda"')
    return f"cuda:{operator.index(device_id)}"


@dataclass(frozen=True, eq=False)
class Buffer:
    """Dense, row-major elements, as C holds them."""

    code: int
    shape: tuple[int, ...]
    address: int
    owner: object
    """Keeps the memory alive. It is None where the caller answers for that."""
    device: str = CPU
    writable: bool = True

    @classmethod
    def of_array(cls, array: NDArray[Any]) -> "Buffer":
        """Returns an array of numbers, which is copied only if C could not read it."""
        array = dense(array)
        if not (code := code_of(array.dtype)):
            raise InvalidArgumentError(f"type {array.dtype}, which Plait lacks")
        data = to_bytes(code, array)
        return cls(code, array.shape, data.ctypes.data, data, writable=data.flags.writeable)

    @classmethod
    def of_tensor(cls, tensor: _library.Tensor, owner: object) -> "Buffer":
        """Returns what the library described."""
        shape = tuple(tensor.shape[: tensor.rank])
        return cls(tensor.type, shape, tensor.data or 0, owner, tensor.device.decode())

    @property
    def size(self) -> int:
        """In bytes."""
        return (math.prod(self.shape) * bits_of(self.code) + 7) // 8

    def bytes(self) -> NDArray[np.uint8]:
        """Returns a view of memory on the host."""
        if not self.size:
            return np.empty(0, np.uint8)
        return view(self, self.address, "|u1", (self.size,), None, self.writable)

    def array(self) -> NDArray[Any]:
        """Returns numbers on the host. They are a view, unless C packs them."""
        return from_bytes(self.code, self.shape, self.bytes())

    def wrap(self, handle: object) -> None:
        """Stores at `handle` a value that borrows the memory."""
        layout = self.code, c_shape(self.shape), len(self.shape), self.address, self.size
        if self.device == CPU:
            _library.value_wrap(*layout, handle)
        else:
            _library.value_wrap_device(self.device.encode(), *layout, handle)

    def on(self, device: str) -> "Buffer":
        """Returns this buffer if it is on the device, and otherwise a copy there."""
        return self if device == self.device else self.copy(device)

    def copy(self, device: str) -> "Buffer":
        """Returns a copy of numbers, after the work that is queued on a GPU's default stream."""
        copy, tensor = _library.Value(), _library.Tensor(ctypes.sizeof(_library.Tensor))
        _library.value_copy(self._value(), device.encode(), copy)
        _library.value_tensor(copy, tensor)
        return Buffer.of_tensor(tensor, copy)

    def assign(self, source: "Buffer") -> None:
        """Overwrites numbers with others of the same type and shape, from any device."""
        if not self.writable:
            raise InvalidArgumentError("the value is read-only")
        _library.value_assign(self._value(), source._value())

    def await_default_stream(self) -> None:
        """Waits for the work that is queued on the default stream of its device, if it has one."""
        Buffer(self.code, (0,), 0, None, self.device).on(CPU)

    def __str__(self) -> str:
        return f"{name_of(self.code)} {list(self.shape)}"

    def overlaps(self, other: "Buffer") -> bool:
        """Returns whether the two share memory."""
        end = min(self.address + self.size, other.address + other.size)
        return self.device == other.device and max(self.address, other.address) < end

    def _value(self) -> _library.Value:
        value = _library.Value()
        self.wrap(ctypes.byref(value))
        return value


@dataclass
class _Shown:
    owner: object
    __array_interface__: dict[str, object]


def view(
    owner: object,
    address: int,
    typestr: str,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None,
    writable: bool,
) -> NDArray[Any]:
    """Returns an array over memory on the host, which keeps its owner alive."""
    layout = {"typestr": typestr, "shape": shape, "strides": strides}
    return np.asarray(_Shown(owner, {"version": 3, "data": (address, not writable), **layout}))


def dense(value: object) -> NDArray[Any]:
    """Returns a row-major array in the machine's byte order, which is a copy only if need be."""
    array = np.asarray(value, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


@functools.lru_cache(maxsize=256)
def c_shape(shape: tuple[int, ...]) -> bytes:
    """Returns a shape as the library takes it."""
    return struct.pack(f"{len(shape)}q", *shape)
