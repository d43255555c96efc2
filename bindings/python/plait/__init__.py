"""Plait, a neural-network inference runtime, with the interface of onnxruntime."""

from plait import _library
from plait._errors import (
    Error,
    FileError,
    InternalError,
    InvalidArgumentError,
    InvalidModelError,
    OutOfMemoryError,
    RunFailedError,
    UnsupportedError,
)
from plait._options import SessionOptions, get_available_providers
from plait._ports import NodeArg
from plait._session import InferenceSession

__all__ = [
    "Error",
    "FileError",
    "InferenceSession",
    "InternalError",
    "InvalidArgumentError",
    "InvalidModelError",
    "NodeArg",
    "OutOfMemoryError",
    "RunFailedError",
    "SessionOptions",
    "UnsupportedError",
    "get_available_providers",
]

__version__: str = _library.decode(_library.version())
