"""The arguments of one run, as the library takes them."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from plait import _inputs, _library
from plait._outputs import Output
from plait._ports import NodeArg
from plait._run_options import RunOptions, State
from plait._types import ValueType

Feed = Mapping[str, Any]
Results = list[Any]


def settle(run_options: RunOptions) -> tuple[_library.RunOptions, State | None]:
    """Returns the handle of a run's options, and its state, which must outlive the run."""
    if not isinstance(run_options, RunOptions):
        raise TypeError(f"run_options is {run_options!r}, expected a plait.RunOptions")
    return run_options._library_handle(), run_options.state


def unpaired(outputs: Sequence[NodeArg], state: State | None) -> Sequence[NodeArg]:
    """Returns the outputs that a run gives if it names none."""
    return [port for port in outputs if port.name not in state._outputs] if state else outputs


class Request:
    """Keeps alive all that a run uses. Whoever calls `begin` calls `end`, even if it fails."""

    __slots__ = ("_given", "_inputs", "_options", "_state", "_values", "_wanted", "outputs")

    def __init__(
        self,
        output_names: Sequence[str] | None,
        input_feed: Feed,
        run_options: RunOptions | None,
        types: Mapping[str, ValueType],
        all_outputs: Sequence[NodeArg],
    ) -> None:
        self._options: _library.RunOptions | None = None
        self._state: State | None = None
        if run_options is not None:
            self._options, self._state = settle(run_options)

        if isinstance(output_names, str):
            raise TypeError(f"output_names is a str, expected a list such as [{output_names!r}]")
        if output_names:
            wanted = _library.c_strings(*output_names)
        elif self._state:
            wanted = _library.c_strings(*(p.name for p in unpaired(all_outputs, self._state)))
        else:
            wanted = None
        self._wanted = wanted
        self.outputs = (ctypes.c_void_p * len(all_outputs if wanted is None else wanted))()

        if not isinstance(input_feed, (dict, Mapping)):  # The first is much the quicker.
            raise TypeError(f"input_feed is a {type(input_feed).__name__}, expected a dict by name")
        self._given = _library.c_strings(*input_feed)
        self._values = [
            _inputs.as_input(name, value, types.get(name)) for name, value in input_feed.items()
        ]
        self._inputs = (ctypes.c_void_p * len(self._values))()

    def begin(self) -> tuple[object, ...]:
        """Lends the inputs, and returns the arguments that the library's ways to run share."""
        inputs, outputs = self._inputs, self.outputs
        for index, value in enumerate(self._values):
            _inputs.wrap(value, ctypes.byref(inputs, index * _inputs.HANDLE_SIZE))
        return self._options, self._given, inputs, len(inputs), self._wanted, outputs, len(outputs)

    def end(self) -> list[Output]:
        """Takes the inputs back once the run is over, and gives each of its outputs an owner."""
        owners = [Output(handle) for handle in self.outputs[:] if handle]
        for handle in self._inputs[:]:
            _library.value_release(handle)
        return owners
