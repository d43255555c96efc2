"""plait.h, as ctypes sees it. A function that returns a status raises it instead.

Loading the library does not start the Go runtime, so a process may still fork after the import.
"""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from plait._errors import BY_CODE, InvalidArgumentError

_PATH = str(Path(__file__).with_name("libplait.so"))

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


def decode(text: bytes) -> str:
    """Returns a name that the library gave."""
    return text.decode(errors="surrogateescape")


def _plain(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = library[f"plait_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


def _checked(library: ctypes.CDLL, name: str, *arguments: Any) -> Callable[..., None]:
    function: Any = _plain(library, name, c_void_p, *arguments)
    function.errcheck = _raise_status
    return function  # type: ignore[no-any-return]


def _raise_status(status: int | None, _function: object, _arguments: object) -> None:
    if status:
        try:
            message = _status_message(status).decode(errors="backslashreplace")
            raise BY_CODE[_status_code(status)](message)
        finally:
            _status_release(status)


_Handle = _Pointer = c_void_p

version = _plain(_SHORT, "version", c_char_p)

_status_code = _plain(_SHORT, "status_code", c_int32, _Pointer)
_status_message = _plain(_SHORT, "status_message", c_char_p, _Pointer)
_status_release = _plain(_SHORT, "status_release", None, _Pointer)

value_wrap = _checked(
    _SHORT, "value_wrap", c_int32, _Pointer, c_size_t, _Pointer, c_size_t, _Pointer
)
value_tensor = _checked(_SHORT, "value_tensor", _Handle, POINTER(Tensor))
value_release = _plain(_SHORT, "value_release", None, _Handle)

options_create = _checked(_LONG, "options_create", POINTER(_Handle))
options_set = _checked(_SHORT, "options_set", _Handle, c_char_p, c_char_p)
options_release = _plain(_SHORT, "options_release", None, _Handle)

session_open = _checked(_LONG, "session_open", c_char_p, _Handle, POINTER(_Handle))
session_open_bytes = _checked(
    _LONG, "session_open_bytes", _Pointer, c_size_t, _Handle, POINTER(_Handle)
)
session_release = _plain(_LONG, "session_release", None, _Handle)
session_input_count = _checked(_SHORT, "session_input_count", _Handle, POINTER(c_size_t))
session_output_count = _checked(_SHORT, "session_output_count", _Handle, POINTER(c_size_t))
session_input = _checked(_SHORT, "session_input", _Handle, c_size_t, POINTER(Port))
session_output = _checked(_SHORT, "session_output", _Handle, c_size_t, POINTER(Port))
session_run = _checked(_LONG, "session_run", _Handle, _Handle, *[_Pointer, _Pointer, c_size_t] * 2)


class Options(c_void_p):
    """A handle of plait_options that releases itself."""

    # Held by the class, which outlasts the module's names when the interpreter exits.
    _release = staticmethod(options_release)

    def __del__(self) -> None:
        self._release(self)


class Session(c_void_p):
    """A handle of a plait_session that releases itself."""

    _release = staticmethod(session_release)

    def __del__(self) -> None:
        self._release(self)
