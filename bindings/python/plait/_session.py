"""Running a model."""

import ctypes
import operator
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import get_ident
from typing import Any, TypeVar

from plait import _background, _direct, _interrupt, _library
from plait._binding import IOBinding
from plait._buffer import CPU, Buffer
from plait._errors import InvalidArgumentError
from plait._model import OpenModel
from plait._outputs import Output
from plait._request import Feed, Request, Results, checked, unpaired
from plait._run_options import RunOptions, State
from plait._types import NUMERIC_NAMES
from plait._value import OrtValue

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


class InferenceSession(OpenModel):
    """A model that is ready to run. Any number of threads may run it at once.

    A pickle of it holds the model's path or bytes, and the options, and opens it again.
    """

    def entry(self, name: str) -> "InferenceSession":
        """Returns a session that runs an entry, with the entry's names for inputs and outputs.

        It shares this one's weights, threads, working memory and states, and may outlive it.
        """
        session = InferenceSession.__new__(InferenceSession)
        _library.encode(name)  # None would mean the whole model.
        session._own(self._opened_model, replace(self._recipe, entry=name))
        return session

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
                main = get_ident() == _interrupt.main_thread
                options, state = run_options._applied[main] or run_options._first_applied(main)
                outs = unpaired(self._outputs, state) if state and state._outputs else self._outputs
                results = _direct.run(handle, options, output_names, len(outs), input_feed)
            else:
                results = None  # The request says what is wrong.
            if results is not None:
                return results
        return self._run(output_names, input_feed, run_options)

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Feed,
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        """Does as `run`, and returns each result as an OrtValue on the CPU."""
        state = None if run_options is None else checked(run_options).state
        names = output_names or [port.name for port in unpaired(self._outputs, state)]
        return self._run_values(names, input_dict_ort_values, run_options, [CPU] * len(names))

    def io_binding(self) -> IOBinding:
        """Returns an empty binding, for `run_with_iobinding`."""
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        """Runs the bound inputs, and leaves the results where the outputs are bound."""
        if not isinstance(iobinding, IOBinding):
            raise TypeError(f"iobinding is {iobinding!r}, expected a plait.IOBinding")
        iobinding._run(self, run_options)

    def _run_values(
        self,
        names: Sequence[str],
        feed: Feed,
        options: RunOptions | None,
        places: Sequence[Buffer | str],
    ) -> list[OrtValue]:
        types = {port.name: port.type for port in self._outputs}
        made_at = places
        on_host = [name for name, place in zip(names, places, strict=True) if place == CPU]
        if not all(types.get(name) in NUMERIC_NAMES for name in on_host):
            # A run makes all its new values on one device, and only numbers can lie on a GPU.
            made_at = [CPU if isinstance(place, str) else place for place in places]
        results = self._run(names, feed, options, made_at, Output.contents)
        values = []
        for name, place, result in zip(names, places, results, strict=True):
            if isinstance(result, Buffer) and isinstance(place, str):
                result = result.on(place)
            values.append(OrtValue(result, types.get(name, "")))
        return values

    def _run(
        self,
        names: Sequence[str] | None,
        feed: Feed,
        options: RunOptions | None,
        places: Sequence[Buffer | str] = (),
        reader: Callable[[Output], Any] = Output.value,
    ) -> Results:
        handle = self._handle
        interruptible = get_ident() == _interrupt.main_thread and not handle.operators
        request = Request(self._signature, names, feed, options, interruptible, places, reader)
        if handle.operators:
            # Python raises Ctrl-C in whatever function the main thread enters next. An operator
            # could not return a status then, so they are kept on the library's threads.
            (results,) = _background.stream(self._opened, iter([request]), 1)
            return results
        try:
            _library.session_run(handle, *request.begin())
        finally:
            # Ctrl-C is raised as the run returns, when the outputs exist and need an owner.
            owners = request.end()
        return request.read(owners)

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
        request = Request(self._signature, output_names, input_feed, run_options)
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
            Request(self._signature, output_names, feed, run_options) for feed in input_feeds
        )
        return _background.stream(self._opened, requests, max_in_flight)

    def create_state(self, pairs: Mapping[str, str] | None = None) -> State:
        """Returns a state of the model's variables, and of outputs that it feeds back to inputs.

        Those are given as {output: input}. A run without a state starts from the initial values of
        the variables, so a streaming model needs one.
        """
        return State(self._opened_model, self._recipe.entry, {} if pairs is None else pairs)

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
        return self._opened_model.end_trace()
