"""Opening and running a model."""

import ctypes
import operator
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from plait import _background, _direct, _library
from plait._errors import InvalidArgumentError
from plait._options import (
    Provider,
    SessionOptions,
    check_providers,
    get_available_providers,
    library_options,
)
from plait._ports import NodeArg, read_ports
from plait._request import Feed, Request, Results, unpaired
from plait._run_options import RunOptions, State
from plait._types import parse

_UserData = TypeVar("_UserData")


@dataclass(frozen=True)
class MemoryUsage:
    """The memory of a session, in bytes."""

    weights: int
    """That were prepared for the kernels."""
    working: int
    """That is held now, for runs and states."""
    peak: int
    """The most that `working` has been."""


class InferenceSession:
    """A model that is ready to run. Any number of threads may run it at once."""

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """Opens a model of any format that Plait reads, from a path or from the bytes of its file.

        `providers` lists names, or tuples of a name and options. If it lists any, it must include
        "CPUExecutionProvider", which has no options.
        """
        if providers:
            check_providers(providers, provider_options)
        if sess_options is None:
            sess_options = SessionOptions()
        options = library_options(sess_options)
        handle = _library.Session()
        handle.operators = sess_options._operators
        if isinstance(path_or_bytes, bytes):
            _library.session_open_bytes(path_or_bytes, len(path_or_bytes), options, handle)
        else:
            _library.session_open(_library.c_string(os.fsencode(path_or_bytes)), options, handle)
        self._own(handle)

    def _own(self, handle: _library.Session) -> None:
        self._handle = handle
        self._inputs = read_ports(handle, _library.session_input_count, _library.session_input)
        self._outputs = read_ports(handle, _library.session_output_count, _library.session_output)
        self._types = {port.name: parse(port.type) for port in self._inputs}
        # Neither _direct nor the library would put an array in an optional.
        direct = not handle.operators and not any(each.items for each in self._types.values())
        self._direct_handle = handle.value if direct else None

    def get_inputs(self) -> list[NodeArg]:
        """Returns the inputs that a run must be given."""
        return list(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        """Returns the outputs that a run can give."""
        return list(self._outputs)

    def get_entries(self) -> list[str]:
        """Returns the names of the model's entries, which LiteRT calls signatures."""
        names, count = ctypes.POINTER(ctypes.c_char_p)(), ctypes.c_size_t()
        _library.session_entry_names(self._handle, names, count)
        return [_library.decode(names[index]) for index in range(count.value)]

    def entry(self, name: str) -> "InferenceSession":
        """Returns a session that runs an entry, with the entry's names for inputs and outputs.

        It shares this one's weights, threads, working memory and states, and may outlive it.
        """
        handle = _library.Session()
        handle.operators = self._handle.operators
        _library.session_entry(self._handle, _library.encode(name), handle)
        session = InferenceSession.__new__(InferenceSession)
        session._own(handle)
        return session

    def get_providers(self) -> list[str]:
        """Returns the names of the execution providers that the session uses."""
        return get_available_providers()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Feed,
        run_options: RunOptions | None = None,
    ) -> Results:
        """Returns the named values in the order asked for, or all outputs if none is named.

        An array must have its input's type, and lists and Python numbers are converted to it.
        A sequence is a list, a map is a dict, and an optional is None or its value.
        The results are the caller's own: they are writable, and outlive the session.
        """
        if handle := self._direct_handle:
            if run_options is None:
                results = _direct.run(handle, 0, output_names, len(self._outputs), input_feed)
            elif isinstance(run_options, RunOptions):
                options, state = run_options._applied or run_options._first_applied()
                outs = unpaired(self._outputs, state) if state and state._outputs else self._outputs
                results = _direct.run(handle, options, output_names, len(outs), input_feed)
            else:
                results = None  # The request says what is wrong.
            if results is not None:
                return results
        if self._handle.operators:
            # Python raises Ctrl-C in whatever function the main thread enters next. An operator
            # could not return a status then, so they are kept on the library's threads.
            (results,) = self.run_many(output_names, [input_feed], run_options)
            return results
        request = Request(output_names, input_feed, run_options, self._types, self._outputs)
        try:
            _library.session_run(self._handle, *request.begin())
        finally:
            # Ctrl-C is raised as the run returns, when the outputs exist and need an owner.
            owners = request.end()
        return [owner.value() for owner in owners]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Feed,
        callback: Callable[[Results, _UserData, str], object],
        user_data: _UserData,
        run_options: RunOptions | None = None,
    ) -> None:
        """Starts a run, and returns without waiting for it. Its inputs must not change meanwhile.

        Another thread then calls callback(results, user_data, ""), or callback([], user_data,
        message) if the run fails.
        """
        if not callable(callback):
            raise TypeError(f"callback is {callback!r}, expected a function")
        if run_options is None:
            run_options = RunOptions()  # For its flag, which stops the run at the exit.
        request = Request(output_names, input_feed, run_options, self._types, self._outputs)
        _background.AsyncRun(
            self._handle, request, run_options, lambda got, error: callback(got, user_data, error)
        ).start()

    def run_many(
        self,
        output_names: Sequence[str] | None,
        input_feeds: Iterable[Feed],
        run_options: RunOptions | None = None,
        *,
        max_in_flight: int = 4,
    ) -> Generator[Results, None, None]:
        """Yields the results of a run for each feed, in order, while the next runs go on.

        It takes at most `max_in_flight` feeds more than it has yielded results, and a feed's arrays
        must not change until its result comes. A failure is raised in its turn, and cancels the
        later runs, as closing the generator does.
        """
        if operator.index(max_in_flight) < 1:
            raise InvalidArgumentError(f"max_in_flight is {max_in_flight}, expected 1 or more")
        requests = (
            Request(output_names, feed, run_options, self._types, self._outputs)
            for feed in input_feeds
        )
        return _background.stream(self._handle, requests, max_in_flight)

    def create_state(self, pairs: Mapping[str, str] | None = None) -> State:
        """Returns a state of the model's variables, and of outputs that it feeds back to inputs.

        Those are given as {output: input}. A run without a state starts from the initial values of
        the variables, so a streaming model needs one.
        """
        return State(self._handle, {} if pairs is None else pairs)

    def memory_usage(self) -> MemoryUsage:
        """Returns the memory that the session holds. Outputs are not a part of it."""
        usage = _library.Usage(ctypes.sizeof(_library.Usage))
        _library.session_usage(self._handle, usage)
        return MemoryUsage(usage.weights, usage.working, usage.peak)

    def trim_memory(self) -> None:
        """Frees the working memory that no run is using. Later runs allocate it again."""
        _library.session_trim(self._handle)

    def end_profiling(self) -> str:
        """Stops tracing, and returns the path of the trace that it writes, or "" if not tracing."""
        path = ctypes.c_char_p()
        _library.session_end_trace(self._handle, path)
        return os.fsdecode(path.value or b"")
