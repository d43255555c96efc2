"""Plait, a neural-network inference runtime, with the interface of onnxruntime."""

from plait import _library
from plait._binding import IOBinding
from plait._convert import convert, split
from plait._errors import (
    CancelledError,
    DeadlineExceededError,
    DeviceError,
    Error,
    FileError,
    InternalError,
    InvalidArgumentError,
    InvalidModelError,
    OutOfMemoryError,
    RunFailedError,
    UnsupportedError,
)
from plait._inert import (
    disable_telemetry_events,
    enable_telemetry_events,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from plait._metadata import ModelMetadata
from plait._options import ExecutionMode, ExecutionOrder, GraphOptimizationLevel, SessionOptions
from plait._ports import NodeArg, Quantization
from plait._providers import get_all_providers, get_available_providers, get_device
from plait._run_options import RunOptions, State
from plait._seed import set_seed
from plait._session import InferenceSession, MemoryUsage
from plait._stand_in import install_as_onnxruntime
from plait._value import OrtValue

__all__ = [
    "CancelledError",
    "DeadlineExceededError",
    "DeviceError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "FileError",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InternalError",
    "InvalidArgumentError",
    "InvalidModelError",
    "MemoryUsage",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "OutOfMemoryError",
    "Quantization",
    "RunFailedError",
    "RunOptions",
    "SessionOptions",
    "State",
    "UnsupportedError",
    "convert",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "install_as_onnxruntime",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
    "split",
]

__version__: str = _library.decode(_library.version())
