"""Another user of the GPU in the process, as PyTorch is, written on the driver's own API."""

import ctypes
import functools
import os
from ctypes import byref, c_int64, c_size_t, c_void_p

import numpy as np

from plait import OrtValue, _value

_NON_BLOCKING = 1


@functools.cache
def driver():
    library = ctypes.CDLL(os.environ.get("PLAIT_CUDA_DRIVER", "libcuda.so.1"))
    assert library.cuInit(0) == 0
    return library


@functools.cache
def _context():
    context = c_void_p()
    assert driver().cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    return context


def call(name, *arguments):
    assert driver().cuCtxPushCurrent_v2(_context()) == 0
    result = driver()[name](*arguments)
    assert driver().cuCtxPopCurrent_v2(byref(c_void_p())) == 0
    assert result == 0, f"{name} gave {result}"


def make(name, *arguments):
    call(name, byref(made := c_void_p()), *arguments)
    return made


def new_stream():
    return make("cuStreamCreate", _NON_BLOCKING)


def _pinned(like):
    address = make("cuMemHostAlloc", c_size_t(like.nbytes), 0)
    memory = (ctypes.c_char * like.nbytes).from_address(address.value)
    return address, np.frombuffer(memory, like.dtype).reshape(like.shape)


def read(address, like):
    """Returns the elements at an address, by a stream that waits for no other."""
    (host, array), stream = _pinned(like), new_stream()
    call("cuMemcpyDtoHAsync_v2", host, c_void_p(address), c_size_t(like.nbytes), stream)
    call("cuStreamSynchronize", stream)
    return array


class Tensor:
    """Its elements are on their way, on a stream, and nothing has waited for them."""

    def __init__(self, array, stream=None):
        self.stream, self.asked = stream or new_stream(), []
        host, staged = _pinned(array)
        staged[...] = array
        device = make("cuMemAlloc_v2", c_size_t(array.nbytes))
        call("cuMemcpyHtoDAsync_v2", device, host, c_size_t(array.nbytes), self.stream)
        self.address = device.value
        self._value = OrtValue(_value.describe(array.dtype, array.shape, self.address, "cuda:0"))

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version=None):
        self.asked.append(stream)
        event = make("cuEventCreate", 0)
        call("cuEventRecord", event, self.stream)
        call("cuStreamWaitEvent", c_void_p(stream), event, 0)
        return self._value.__dlpack__(max_version=max_version)


def count(name):
    """Returns one of the simulated driver's counts, or None on hardware."""
    if not hasattr(driver(), "simcuda_count"):
        return None
    driver().simcuda_count.restype = c_int64
    return driver().simcuda_count(name.encode())
