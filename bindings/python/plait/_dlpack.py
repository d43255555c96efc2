"""DLPack, by which libraries share tensors with no copy. native/dlpack.c keeps their owners."""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from typing import Any

from plait import _library
from plait._buffer import CPU, Buffer, dense, view
from plait._types import bits_of, name_of

_VERSION = (1, 1)
_READ_ONLY, _COPIED = 1, 2

_HOST, _CUDA, _PINNED_HOST, _MANAGED = 1, 2, 3, 13

_DEFAULT_STREAM = 1  # CUDA's legacy one

# DLPack's kind of element for each type of plait.h that has whole bytes.
_KINDS = {
    **dict.fromkeys((3, 5, 6, 7), 0),
    **dict.fromkeys((2, 4, 12, 13), 1),
    **dict.fromkeys((1, 10, 11), 2),
    **{16: 4, 9: 6, 17: 10, 18: 11, 19: 12, 20: 13, 24: 14},
}
_CODES = {(kind, bits_of(code), 1): code for code, kind in _KINDS.items()}


class _Tensor(Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_OWNER = ("context_and_deleter", ctypes.c_void_p * 2)


class _Unversioned(Structure):
    _fields_ = (("tensor", _Tensor), _OWNER)


class _Versioned(Structure):
    _fields_ = (("version", c_uint32 * 2), _OWNER, ("flags", c_uint64), ("tensor", _Tensor))


def device_of(buffer: Buffer) -> tuple[int, int]:
    """Returns the type and the number of a buffer's device."""
    return (_HOST, 0) if buffer.device == CPU else (_CUDA, int(buffer.device.partition(":")[2]))


def device_name(kind: int, number: int) -> str:
    """Returns plait.h's name for a device of DLPack's."""
    if kind in (_HOST, _PINNED_HOST):
        return CPU
    if kind in (_CUDA, _MANAGED):
        return f"cuda:{number}"
    raise BufferError(f"DLPack's device type {int(kind)}, expected the CPU or CUDA")


def give(buffer: Buffer, max_version: tuple[int, int] | None, copied: bool) -> object:
    """Returns a capsule that keeps the buffer alive."""
    if buffer.code not in _KINDS:
        raise BufferError(f"DLPack cannot share a {name_of(buffer.code)}")
    rank = len(buffer.shape)
    tensor = _Tensor(
        *(buffer.address, *device_of(buffer), rank),
        *(_KINDS[buffer.code], bits_of(buffer.code), 1),
        *((c_int64 * rank)(*sizes) for sizes in (buffer.shape, _dense_strides(buffer.shape))),
    )
    managed: Structure
    if versioned := bool(max_version and max_version[0] >= _VERSION[0]):
        flags = _READ_ONLY * (not buffer.writable) | _COPIED * copied
        managed = _Versioned(version=_VERSION, flags=flags, tensor=tensor)
    elif buffer.writable:
        managed = _Unversioned(tensor=tensor)
    else:
        raise BufferError("the value is read-only, which DLPack cannot say before its version 1")
    return _library.dlpack_give(ctypes.byref(managed), versioned, (managed, buffer))


def take(source: Any, streams: Mapping[str, int]) -> Buffer:
    """Returns the tensor of a capsule, or of an object with `__dlpack__`.

    On a GPU, it is ready after the work on that device's stream in `streams`, or its default one.
    """
    taken = _library.dlpack_take(_ask(source, streams) if hasattr(source, "__dlpack__") else source)
    if not taken:
        raise TypeError(f"expected an object with __dlpack__ or an unused capsule, got {source!r}")
    owner, location, versioned = taken
    managed = (_Versioned if versioned else _Unversioned).from_address(location)
    if versioned and managed.version[0] != _VERSION[0]:
        raise BufferError(f"DLPack version {managed.version[0]}, expected {_VERSION[0]}")
    writable = not (versioned and managed.flags & _READ_ONLY)

    tensor = managed.tensor
    if not (code := _CODES.get((tensor.kind, tensor.bits, tensor.lanes))):
        raise BufferError(f"DLPack's type {tensor.kind} of {tensor.bits} bits, which Plait lacks")
    shape, address = tuple(tensor.shape[: tensor.rank]), tensor.data + tensor.byte_offset
    device = device_name(tensor.device_type, tensor.device_id)
    if not tensor.strides or _is_dense(shape, strides := tensor.strides[: tensor.rank]):
        return Buffer(code, shape, address, owner, device, writable)
    if device != CPU:
        raise BufferError(f"the tensor on {device} has strides {strides}: make it contiguous")
    width = tensor.bits // 8
    steps = tuple(stride * width for stride in strides)
    copy = dense(view(owner, address, f"u{width}", shape, steps, writable))
    # What a run wrote to the copy would be lost.
    return Buffer(code, shape, copy.ctypes.data, copy, writable=False)


def _ask(source: Any, streams: Mapping[str, int]) -> object:
    device = device_name(*source.__dlpack_device__())
    ordering = {} if device == CPU else {"stream": streams.get(device) or _DEFAULT_STREAM}
    try:
        return source.__dlpack__(max_version=_VERSION, **ordering)
    except TypeError:  # The protocol's way to tell a producer from before version 1.
        return source.__dlpack__(**ordering)


def _dense_strides(shape: tuple[int, ...]) -> list[int]:
    strides = [1] * len(shape)
    for axis in reversed(range(1, len(shape))):
        strides[axis - 1] = strides[axis] * shape[axis]
    return strides


def _is_dense(shape: tuple[int, ...], strides: list[int]) -> bool:
    axes = zip(shape, strides, _dense_strides(shape), strict=True)
    return 0 in shape or all(size == 1 or stride == wanted for size, stride, wanted in axes)
