"""Opening and running a model."""

import ctypes
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from plait import _library, _values
from plait._options import (
    Provider,
    SessionOptions,
    check_providers,
    get_available_providers,
    library_options,
)
from plait._ports import NodeArg, read_ports

_HANDLE_SIZE = ctypes.sizeof(ctypes.c_void_p)


class InferenceSession:
    """A model that is ready to run. Any number of threads may run it at once."""

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """Opens a .onnx or .ort model, from a path or from the bytes of its file.

        `providers` lists names, or tuples of a name and options. If it lists any, it must include
        "CPUExecutionProvider", which has no options.
        """
        if providers:
            check_providers(providers, provider_options)
        options = library_options(SessionOptions() if sess_options is None else sess_options)
        self._handle = handle = _library.Session()
        if isinstance(path_or_bytes, bytes):
            _library.session_open_bytes(path_or_bytes, len(path_or_bytes), options, handle)
        else:
            _library.session_open(_library.c_string(os.fsencode(path_or_bytes)), options, handle)
        self._inputs = read_ports(handle, _library.session_input_count, _library.session_input)
        self._outputs = read_ports(handle, _library.session_output_count, _library.session_output)
        self._dtypes = {port.name: port._dtype for port in self._inputs}

    def get_inputs(self) -> list[NodeArg]:
        """Returns the inputs that a run must be given."""
        return list(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        """Returns the outputs that a run can give."""
        return list(self._outputs)

    def get_providers(self) -> list[str]:
        """Returns the names of the execution providers that the session uses."""
        return get_available_providers()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: None = None,
    ) -> list[NDArray[Any]]:
        """Returns the named outputs in the order asked for, or all if none is named.

        An array must have its input's type, and lists and Python numbers are converted to it.
        The results are the caller's own: they are writable, and outlive the session.
        """
        if run_options is not None:
            raise TypeError(f"run_options is {run_options!r}, expected None")
        if isinstance(output_names, str):
            raise TypeError(f"output_names is a str, expected a list such as [{output_names!r}]")
        if output_names:
            wanted, count = _c_strings(*output_names), len(output_names)
        else:
            wanted, count = None, len(self._outputs)
        if not isinstance(input_feed, Mapping):
            raise TypeError(f"input_feed is a {type(input_feed).__name__}, expected a dict by name")
        given = _c_strings(*input_feed)
        arrays = [
            _values.as_input(name, value, self._dtypes.get(name))
            for name, value in input_feed.items()
        ]

        inputs = (ctypes.c_void_p * len(arrays))()
        outputs = (ctypes.c_void_p * count)()
        try:
            for index, array in enumerate(arrays):
                _values.wrap(array, ctypes.byref(inputs, index * _HANDLE_SIZE))
            _library.session_run(
                self._handle, None, given, inputs, len(arrays), wanted, outputs, count
            )
        finally:
            # Ctrl-C is raised as the run returns, when the outputs exist and need an owner.
            owners = [_values.Output(handle) for handle in outputs[:] if handle]
            for handle in inputs[:]:
                _library.value_release(handle)
        return [owner.array() for owner in owners]


@functools.lru_cache(maxsize=256)
def _c_strings(*texts: str) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(texts))(*map(_library.encode, texts))
