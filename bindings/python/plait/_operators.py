"""Custom operators that Python functions compute."""

import ctypes
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plait import _library
from plait._buffer import c_shape, dense
from plait._errors import RUN_FAILED, InvalidArgumentError, message_for
from plait._outputs import Reader
from plait._types import code_of, to_bytes

# The type and the rank of the tensor in which the library gives each kind of attribute.
_FORMS: dict[type, tuple[DTypeLike, int]] = {
    int: (np.int64, 0),
    float: (np.float32, 0),
    str: (np.uint8, 1),
    list[int]: (np.int64, 1),
    list[float]: (np.float32, 1),
    list[str]: (np.uint8, 2),
}


class Operator:
    """What SessionOptions.register_custom_op was given."""

    def __init__(
        self,
        domain: str,
        name: str,
        function: Callable[..., Any],
        attributes: Mapping[str, type],
        output_types: Sequence[DTypeLike | None],
    ) -> None:
        if not callable(function):
            raise TypeError(f"function is {function!r}, expected a function")
        for attribute, kind in attributes.items():
            if kind is not np.ndarray and kind not in _FORMS:
                raise InvalidArgumentError(
                    f'attribute "{attribute}": kind {kind!r}, expected int, float, str, '
                    "list[int], list[float], list[str] or numpy.ndarray"
                )
        self._domain, self._name = _library.encode(domain), _library.encode(name)
        self._function, self._attributes = function, dict(attributes)
        self._types = [
            0 if each is None else _code(index, np.dtype(each))
            for index, each in enumerate(output_types)
        ]

    def describe(self) -> _library.Operator:
        """Returns the operator as the library takes it, which does not keep it alive."""
        size, count = ctypes.sizeof(_library.Operator), len(self._types)
        types = (ctypes.c_int32 * count)(*self._types)
        return _library.Operator(size, self._domain, self._name, types, count, _COMPUTE, self)

    def compute(self, context: int) -> None:
        """Computes one node."""
        count = _library.count(_library.context_input_count, context)
        inputs = [_read(_library.context_input, context, index) for index in range(count)]
        attributes = {}
        for name, kind in self._attributes.items():
            array = _read(_library.context_attribute, context, _library.encode(name))
            if array is not None:
                attributes[name] = _as_kind(name, kind, array)

        results = self._function(*inputs, **attributes)
        if not isinstance(results, (tuple, list)):
            results = [results]
        if len(results) != (count := _library.count(_library.context_output_count, context)):
            raise ValueError(f"the function gave {len(results)} outputs, and the node has {count}")
        for index, result in enumerate(results):
            _write(context, index, result)


_computing: set[int] = set()  # the threads that are inside an operator
os.register_at_fork(after_in_child=_computing.clear)


def is_computing() -> bool:
    """Returns whether this thread is inside an operator, so that some run is waiting for it."""
    return threading.get_ident() in _computing


def _compute(operator: Operator, context: int) -> Any:
    try:
        _computing.add(threading.get_ident())
        operator.compute(context)
    except BaseException as error:
        message = message_for(error).replace("\0", r"\0").encode(errors="backslashreplace")
        return _library.status_create(RUN_FAILED, message)
    finally:
        _computing.discard(threading.get_ident())
    return None


_COMPUTE = _library.Compute(_compute)


def _read(describe: Callable[..., None], context: int, key: int | bytes) -> Any:
    """Returns a copy, since the memory ends with the call, and a traceback alone outlives that."""
    tensor = _library.Tensor(ctypes.sizeof(_library.Tensor))
    describe(context, key, tensor)
    return Reader().read(tensor) if tensor.type else None


def _write(context: int, index: int, result: object) -> None:
    if not isinstance(result, (np.ndarray, np.generic)):
        raise TypeError(f"output {index} is a {type(result).__name__}, expected a NumPy array")
    array, data = dense(result), ctypes.c_void_p()
    code = _code(index, array.dtype)
    _library.context_output(context, index, code, c_shape(array.shape), array.ndim, data)
    elements = to_bytes(code, array)
    ctypes.memmove(data, elements.ctypes.data, elements.nbytes)


def _code(index: int, dtype: np.dtype[Any]) -> int:
    if not (code := code_of(dtype)):
        raise InvalidArgumentError(f"output {index}: type {dtype}, which an operator cannot give")
    return code


def _as_kind(name: str, kind: type, array: NDArray[Any]) -> Any:
    if kind is np.ndarray:
        return array
    if (array.dtype, array.ndim) != _FORMS[kind]:
        wanted = kind.__name__ if kind in (int, float, str) else kind
        raise TypeError(f'attribute "{name}" is not of the kind {wanted}')
    if kind is str:
        return _library.decode(array.tobytes())
    if kind == list[str]:
        return [_library.decode(row.tobytes().rstrip(b"\0")) for row in array]
    return array.tolist()
