"""Plait, a neural-network inference runtime, with the interface of onnxruntime."""

from plait import _library
from plait._convert import convert
from plait._errors import (
    CancelledError,
    DeadlineExceededError,
    Error,
    FileError,
    InternalError,
    InvalidArgumentError,
    InvalidModelError,
    OutOfMemoryError,
    RunFailedError,
    UnsupportedError,
)
from plait._options import ExecutionMode, SessionOptions, get_available_providers
from plait._ports import NodeArg, Quantization
from plait._run_options import RunOptions, State
from plait._session import InferenceSession, MemoryUsage

__all__ = [
    "CancelledError",
    "DeadlineExceededError",
    "Error",
    "ExecutionMode",
    "FileError",
    "InferenceSession",
    "InternalError",
    "InvalidArgumentError",
    "InvalidModelError",
    "MemoryUsage",
    "NodeArg",
    "OutOfMemoryError",
    "Quantization",
    "RunFailedError",
    "RunOptions",
    "SessionOptions",
    "State",
    "UnsupportedError",
    "convert",
    "get_available_providers",
]

__version__: str = _library.decode(_library.version())
