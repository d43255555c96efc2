"""Values that a program holds between runs, on any device."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plait import _dlpack
from plait._buffer import CPU, Buffer, device_name
from plait._errors import InvalidArgumentError
from plait._types import STRING, bits_of, name_of, numeric_code


class OrtValue:
    """A tensor on the CPU or on a GPU, or a container. Its class methods and runs make these."""

    __slots__ = ("__weakref__", "_contents", "_type")

    def __init__(self, contents: object, type_name: str = "", /) -> None:
        # A Buffer for numbers. Anything else is on the host, as a plain run would give it.
        self._contents: Any = contents
        self._type = type_name

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        """Returns a value of an array. On the CPU it shares the memory of a C-contiguous one."""
        device = device_name(device_type, device_id)
        if _checked(numpy_obj).dtype.kind in "OSTU" and device == CPU:
            return cls(numpy_obj)
        return cls(Buffer.of_array(numpy_obj).on(device))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], /, onnx_element_type: int
    ) -> "OrtValue":
        """Returns a value that reads an array's memory as another type of the same width."""
        buffer, code = Buffer.of_array(_checked(data)), numeric_code(onnx_element_type)
        if bits_of(code) != bits_of(buffer.code):
            raise InvalidArgumentError(
                f"the array is of {data.dtype}, and {name_of(code)} has {bits_of(code)} bits"
            )
        return cls(replace(buffer, code=code))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> "OrtValue":
        """Returns a tensor of zeros. Its type is one of NumPy's, or ONNX's number for one."""
        buffer = describe(element_type, shape, 0, CPU)
        data = np.zeros(buffer.size, np.uint8)
        buffer = replace(buffer, address=data.ctypes.data, owner=data)
        return cls(buffer.on(device_name(device_type, device_id)))

    @classmethod
    def from_dlpack(cls, data: object, /) -> "OrtValue":
        """Returns a value that shares the memory of an object with `__dlpack__`, or of a capsule.

        A strided tensor on the CPU is copied, and the value is then read-only.
        """
        buffer = _dlpack.take(data, {})
        buffer.await_default_stream()  # A value may then be used on any stream.
        return cls(buffer)

    def numpy(self) -> NDArray[Any]:
        """Returns the elements: a view of a tensor on the CPU, and a copy of one on a GPU."""
        if isinstance(self._contents, np.ndarray):
            return self._contents
        return self._numbers().on(CPU).array()

    def update_inplace(self, data: "NDArray[Any] | OrtValue") -> None:
        """Overwrites the elements with others of the same type and shape, from any device."""
        source = data._numbers() if isinstance(data, OrtValue) else Buffer.of_array(_checked(data))
        self._numbers().assign(source)

    def shape(self) -> list[int]:
        """Returns the sizes of a tensor."""
        return list(self._tensor().shape)

    def element_type(self) -> int:
        """Returns ONNX's number for the type of a tensor's elements."""
        tensor = self._tensor()
        return tensor.code if isinstance(tensor, Buffer) else STRING

    def data_type(self) -> str:
        """Returns the type as ONNX writes it, such as "tensor(float)"."""
        return name_of(self.element_type()) if self.is_tensor() else self._type

    def device_name(self) -> str:
        """Returns "cpu" or "cuda"."""
        return self._contents.device.partition(":")[0] if self._is_numeric() else CPU

    def data_ptr(self) -> int:
        """Returns the address of a tensor of numbers, on its device."""
        return self._numbers().address

    def tensor_size_in_bytes(self) -> int:
        """Returns the size of a tensor of numbers."""
        return self._numbers().size

    def has_value(self) -> bool:
        """Returns False for an empty optional, and for a bound output that no run has given yet."""
        return self._contents is not None

    def is_tensor(self) -> bool:
        """Returns whether it is a tensor, of numbers or of strings."""
        return isinstance(self._contents, (Buffer, np.ndarray))

    def is_tensor_sequence(self) -> bool:
        """Returns whether it is a sequence of tensors."""
        items = self._contents
        return isinstance(items, list) and all(isinstance(item, np.ndarray) for item in items)

    def is_sparse_tensor(self) -> bool:
        """Returns False, since all of Plait's tensors are dense."""
        return False

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self.device_name() != CPU:
            raise ValueError("the value is on a GPU, so an array of it is a copy")
        array = self.numpy()
        return np.asarray(array, dtype) if copy is None else np.array(array, dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_of(self._numbers())

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # No stream need wait: what Plait does on a device has ended when its call returns.
        if not self._is_numeric():
            raise BufferError(f"DLPack cannot share a {self.data_type() or 'missing value'}")
        buffer = self._numbers()
        device = buffer.device if dl_device is None else _dlpack.device_name(*dl_device)
        if copied := bool(copy or device != buffer.device):
            if copy is False:
                raise BufferError(f"the value is on {buffer.device}, so {device} needs a copy")
            buffer = buffer.copy(device)
        return _dlpack.give(buffer, max_version, copied)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._is_numeric():
            return OrtValue, (self._contents, self._type)
        buffer = self._numbers()
        return _restore, (buffer.code, buffer.shape, buffer.on(CPU).bytes().copy(), buffer.device)

    def __repr__(self) -> str:
        if self._is_numeric():
            return f"<OrtValue {self._contents} on {self._contents.device}>"
        return f"<OrtValue {self.data_type() or 'with no value'}>"

    def _is_numeric(self) -> bool:
        return isinstance(self._contents, Buffer)

    def _tensor(self) -> Buffer | NDArray[Any]:
        if not isinstance(self._contents, (Buffer, np.ndarray)):
            raise InvalidArgumentError(f"{self!r} is not a tensor")
        return self._contents

    def _numbers(self) -> Buffer:
        if not isinstance(self._contents, Buffer):
            raise InvalidArgumentError(f"{self!r} is not a tensor of numbers")
        return self._contents


def describe(
    element_type: DTypeLike | int, shape: Sequence[int], address: int, device: str
) -> Buffer:
    """Returns a tensor in memory that the caller keeps alive."""
    sizes = tuple(map(operator.index, shape))
    if any(size < 0 for size in sizes):
        raise InvalidArgumentError(f"shape is {list(sizes)}, expected no negative size")
    return Buffer(numeric_code(element_type), sizes, operator.index(address), None, device)


def _checked(array: NDArray[Any]) -> NDArray[Any]:
    if not isinstance(array, (np.ndarray, np.generic)):
        raise TypeError(f"expected a NumPy array, got a {type(array).__name__}")
    return array


def _restore(code: int, shape: tuple[int, ...], data: NDArray[np.uint8], device: str) -> OrtValue:
    return OrtValue(Buffer(code, shape, data.ctypes.data, data).on(device))
