"""plait.h, as ctypes sees it. A function that returns a status raises it instead.

Loading the library does not start the Go runtime, so a fork after the import costs nothing.
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_float,
    c_int32,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
    py_object,
)
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from plait._errors import InvalidArgumentError, error_for

_PATH = str(Path(__file__).with_name("libplait_python.so"))

# A long call lets other threads run. A short one keeps the GIL, because winning it back from a
# busy thread takes milliseconds.
_LONG = ctypes.CDLL(_PATH)
_SHORT = ctypes.PyDLL(_PATH)


class Tensor(Structure):
    """plait_tensor."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("type", c_int32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("items", POINTER(c_void_p)),
        ("item_count", c_size_t),
        ("device", c_char_p),
    )


class Port(Structure):
    """plait_port."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("size_names", POINTER(c_char_p)),
        ("type_name", c_char_p),
        ("scale_count", c_size_t),
        ("scales", POINTER(c_float)),
        ("zero_points", POINTER(c_int64)),
        ("quantized_axis", c_size_t),
    )


class String(Structure):
    """plait_string."""

    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


class Metadata(Structure):
    """plait_metadata."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("producer", c_char_p),
        ("graph_name", c_char_p),
        ("domain", c_char_p),
        ("description", c_char_p),
        ("graph_description", c_char_p),
        ("version", c_int64),
        ("custom_count", c_size_t),
        ("custom_keys", POINTER(c_char_p)),
        ("custom_values", POINTER(String)),
    )


class Usage(Structure):
    """plait_usage."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("weights", c_size_t),
        ("working", c_size_t),
        ("peak", c_size_t),
    )


# In both, `user_data` is a Python object, which someone else must keep alive.
Callback = CFUNCTYPE(None, py_object, c_void_p, POINTER(c_void_p), c_size_t)
Compute = CFUNCTYPE(c_void_p, py_object, c_void_p)

Question = CFUNCTYPE(c_bool)


class Operator(Structure):
    """plait_operator."""

    _fields_ = (
        ("struct_size", c_size_t),
        ("domain", c_char_p),
        ("name", c_char_p),
        ("output_types", POINTER(c_int32)),
        ("output_type_count", c_size_t),
        ("compute", Compute),
        ("user_data", py_object),
    )


def c_string(text: bytes) -> bytes:
    """Returns the text, unless C would cut it short."""
    if b"\0" in text:
        raise InvalidArgumentError(f"{decode(text)!r} has a null character")
    return text


def encode(text: str) -> bytes:
    """Returns a name or an option as a C string. It undoes decode, even for bad UTF-8."""
    if not isinstance(text, str):
        raise TypeError(f"expected a str, got {text!r}")
    return c_string(text.encode(errors="surrogateescape"))


@functools.lru_cache(maxsize=256)
def c_strings(*texts: str) -> ctypes.Array[c_char_p]:
    """Returns names as an array of C strings, which must not be changed."""
    return (c_char_p * len(texts))(*map(encode, texts))


def decode(text: bytes) -> str:
    """Returns a name that the library gave."""
    return text.decode(errors="surrogateescape")


def _plain(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = library[f"plait_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


def _checked(library: ctypes.CDLL, name: str, *arguments: Any) -> Callable[..., None]:
    function: Any = _plain(library, name, c_void_p, *arguments)
    function.errcheck = raise_status
    return function  # type: ignore[no-any-return]


def raise_error(code: int, message: bytes) -> NoReturn:
    """Raises what a status holds."""
    raise error_for(code, message.decode(errors="backslashreplace"))


def raise_status(status: int | None, _function: object = None, _arguments: object = None) -> None:
    """Raises and releases a status, unless it is NULL."""
    if status:
        try:
            raise_error(_status_code(status), _status_message(status))
        finally:
            _status_release(status)


_Handle = _Pointer = c_void_p

# Run options, and then the names, values and count of the inputs and of the outputs.
_REQUEST = (_Handle, *[_Pointer, _Pointer, c_size_t] * 2)

version = _plain(_SHORT, "version", c_char_p)

# The functions whose names in C begin with "plait_python" are in the folder native.
python_run = _plain(_SHORT, "python_run", py_object, py_object)
is_inherited = _plain(_SHORT, "python_is_inherited", c_bool, _Handle)
watch = _plain(_SHORT, "python_watch", None, ctypes.c_ulong, Question)
dlpack_give = _plain(_SHORT, "python_dlpack_give", py_object, _Pointer, c_bool, py_object)
dlpack_take = _plain(_SHORT, "python_dlpack_take", py_object, py_object)

status_create = _plain(_SHORT, "status_create", c_void_p, c_int32, c_char_p)
_status_code = _plain(_SHORT, "status_code", c_int32, _Pointer)
_status_message = _plain(_SHORT, "status_message", c_char_p, _Pointer)
_status_release = _plain(_SHORT, "status_release", None, _Pointer)

value_wrap = _checked(
    _SHORT, "value_wrap", c_int32, _Pointer, c_size_t, _Pointer, c_size_t, _Pointer
)
value_wrap_device = _checked(
    _LONG, "value_wrap_device", c_char_p, c_int32, _Pointer, c_size_t, _Pointer, c_size_t, _Pointer
)
value_copy = _checked(_LONG, "value_copy", _Handle, c_char_p, POINTER(_Handle))
value_assign = _checked(_LONG, "python_value_assign", _Handle, _Handle)
value_compose = _checked(_SHORT, "value_compose", c_char_p, _Pointer, c_size_t, _Pointer)
value_tensor = _checked(_SHORT, "value_tensor", _Handle, POINTER(Tensor))
value_release = _plain(_SHORT, "value_release", None, _Handle)

device_check = _checked(_LONG, "device_check", c_char_p)
set_seed = _checked(_LONG, "python_set_seed", ctypes.c_uint64)

options_create = _checked(_LONG, "options_create", POINTER(_Handle))
options_set = _checked(_SHORT, "options_set", _Handle, c_char_p, c_char_p)
options_add_operator = _checked(_SHORT, "options_add_operator", _Handle, POINTER(Operator))
options_release = _plain(_SHORT, "options_release", None, _Handle)

convert = _checked(_LONG, "convert", c_char_p, c_char_p, _Handle, c_bool)
_SIZES = (_Pointer, _Pointer, c_size_t)  # their names, values and count
split = _checked(_LONG, "split", c_char_p, c_char_p, c_size_t, c_char_p, *_SIZES, _Handle, c_bool)

session_open = _checked(_LONG, "session_open", c_char_p, _Handle, POINTER(_Handle))
session_open_bytes = _checked(
    _LONG, "session_open_bytes", _Pointer, c_size_t, _Handle, POINTER(_Handle)
)
session_release = _plain(_LONG, "session_release", None, _Handle)
session_entry_names = _checked(
    _SHORT, "session_entry_names", _Handle, POINTER(POINTER(c_char_p)), POINTER(c_size_t)
)
session_entry = _checked(_LONG, "session_entry", _Handle, c_char_p, POINTER(_Handle))
session_input_count = _checked(_SHORT, "session_input_count", _Handle, POINTER(c_size_t))
session_output_count = _checked(_SHORT, "session_output_count", _Handle, POINTER(c_size_t))
session_input = _checked(_SHORT, "session_input", _Handle, c_size_t, POINTER(Port))
session_output = _checked(_SHORT, "session_output", _Handle, c_size_t, POINTER(Port))
overridable_count = _checked(_SHORT, "python_session_overridable_count", _Handle, POINTER(c_size_t))
overridable = _checked(_SHORT, "python_session_overridable", _Handle, c_size_t, POINTER(Port))
session_metadata = _checked(_SHORT, "session_metadata", _Handle, POINTER(Metadata))
session_device = _checked(_SHORT, "session_device", _Handle, POINTER(c_char_p), POINTER(c_char_p))
session_stamp = _checked(_SHORT, "python_session_stamp", _Handle, POINTER(c_uint64))
session_usage = _checked(_LONG, "session_usage", _Handle, POINTER(Usage))
session_trim = _checked(_LONG, "session_trim", _Handle)
session_end_trace = _checked(_LONG, "session_end_trace", _Handle, POINTER(c_char_p))
session_run = _checked(_LONG, "python_session_run", _Handle, *_REQUEST)
session_run_async = _checked(_LONG, "session_run_async", _Handle, *_REQUEST, Callback, py_object)

state_create = _checked(
    _LONG, "state_create", _Handle, _Pointer, _Pointer, c_size_t, POINTER(_Handle)
)
state_reset = _checked(_LONG, "state_reset", _Handle)
state_release = _plain(_LONG, "state_release", None, _Handle)

run_options_create = _checked(_SHORT, "run_options_create", POINTER(_Handle))
run_options_set = _checked(_SHORT, "run_options_set", _Handle, c_char_p, c_char_p)
run_options_set_cancelled = _checked(_SHORT, "run_options_set_cancelled", _Handle, c_bool)
run_options_set_state = _checked(_SHORT, "run_options_set_state", _Handle, _Handle)
run_options_set_stream = _checked(_SHORT, "run_options_set_stream", _Handle, _Pointer)
run_options_release = _plain(_SHORT, "run_options_release", None, _Handle)

queue_create = _checked(_SHORT, "queue_create", _Handle, c_size_t, POINTER(_Handle))
queue_push = _checked(_LONG, "queue_push", _Handle, *_REQUEST)
queue_pop = _checked(_LONG, "python_queue_pop", _Handle, _Pointer, c_size_t, POINTER(c_bool))
queue_release = _plain(_LONG, "queue_release", None, _Handle)

context_input_count = _checked(_SHORT, "context_input_count", _Handle, POINTER(c_size_t))
context_output_count = _checked(_SHORT, "context_output_count", _Handle, POINTER(c_size_t))
context_input = _checked(_SHORT, "context_input", _Handle, c_size_t, POINTER(Tensor))
context_attribute = _checked(_SHORT, "context_attribute", _Handle, c_char_p, POINTER(Tensor))
context_output = _checked(
    _LONG, "context_output", _Handle, c_size_t, c_int32, _Pointer, c_size_t, POINTER(_Pointer)
)


def count(count_of: Callable[..., None], handle: object) -> int:
    """Returns what one of the functions that count gives."""
    result = c_size_t()
    count_of(handle, result)
    return result.value


class _Owned(c_void_p):
    """A handle that releases itself."""

    # Held by the class, which outlasts the module's names when the interpreter exits.
    _release: ClassVar[Callable[..., None]]

    def __del__(self) -> None:
        self._release(self)


class Value(_Owned):
    """A handle of a plait_value."""

    _release = staticmethod(value_release)


class Options(_Owned):
    """A handle of plait_options."""

    _release = staticmethod(options_release)


class Session(_Owned):
    """A handle of a plait_session."""

    _release = staticmethod(session_release)

    operators: Sequence[object]
    """The `user_data` of its custom operators, which goes only after the release."""


class State(_Owned):
    """A handle of a plait_state."""

    _release = staticmethod(state_release)


class RunOptions(_Owned):
    """A handle of plait_run_options."""

    _release = staticmethod(run_options_release)
