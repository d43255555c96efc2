"""The arguments of one run, as the library takes them."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from plait import _inputs, _library
from plait._buffer import CPU, Buffer
from plait._outputs import Output
from plait._ports import NodeArg
from plait._run_options import RunOptions, State, Use
from plait._types import ValueType

Feed = Mapping[str, Any]
Results = list[Any]

_USUAL_OPTIONS = RunOptions()


class Signature(NamedTuple):
    """What a request must know of its session."""

    types: Mapping[str, ValueType]
    """Those of the inputs."""
    outputs: Sequence[NodeArg]
    streams: _inputs.Streams


def checked(run_options: RunOptions) -> RunOptions:
    """Returns run options, unless they are something else."""
    if not isinstance(run_options, RunOptions):
        raise TypeError(f"run_options is {run_options!r}, expected a plait.RunOptions")
    return run_options


def unpaired(outputs: Sequence[NodeArg], state: State | None) -> Sequence[NodeArg]:
    """Returns the outputs that a run gives if it names none."""
    return [port for port in outputs if port.name not in state._outputs] if state else outputs


class Request:
    """Keeps alive all that a run uses. Whoever calls `begin` calls `end`, even if it fails."""

    __slots__ = (
        "_given",
        "_inputs",
        "_options",
        "_places",
        "_reader",
        "_state",
        "_values",
        "_wanted",
        "outputs",
    )

    def __init__(
        self,
        signature: Signature,
        output_names: Sequence[str] | None,
        input_feed: Feed,
        run_options: RunOptions | None,
        interruptible: bool = False,
        places: Sequence[Buffer | str] = (),
        reader: Callable[[Output], Any] = Output.value,
    ) -> None:
        """`places` has, for each named output, the memory to write or the device of a new value."""
        self._places, self._reader = places, reader
        self._state = None if run_options is None else checked(run_options).state

        if isinstance(output_names, str):
            raise TypeError(f"output_names is a str, expected a list such as [{output_names!r}]")
        if output_names:
            wanted = _library.c_strings(*output_names)
        elif self._state:
            wanted = _library.c_strings(*(p.name for p in unpaired(signature.outputs, self._state)))
        else:
            wanted = None
        self._wanted = wanted
        self.outputs = (ctypes.c_void_p * len(signature.outputs if wanted is None else wanted))()

        if not isinstance(input_feed, (dict, Mapping)):  # The first is much the quicker.
            raise TypeError(f"input_feed is a {type(input_feed).__name__}, expected a dict by name")
        self._given = _library.c_strings(*input_feed)
        types, streams = signature.types, signature.streams
        self._values = [
            _inputs.as_input(name, value, types.get(name), streams)
            for name, value in input_feed.items()
        ]
        self._inputs = (ctypes.c_void_p * len(self._values))()

        device, stream = CPU, 0
        if streams or places:
            # The library puts all new values on one device, so the caller moves any that it must.
            device = next((each for each in places if isinstance(each, str) and each != CPU), CPU)
            stream = next(iter(streams.values()), 0)
            if run_options is None and (stream or device != CPU):
                run_options = _USUAL_OPTIONS
        self._options = None
        if run_options is not None:
            self._options = run_options._library_handle(Use(interruptible, device, stream))

    def begin(self) -> tuple[object, ...]:
        """Lends the values, and returns the arguments that the library's ways to run share."""
        inputs, outputs = self._inputs, self.outputs
        for index, value in enumerate(self._values):
            _inputs.wrap(value, ctypes.byref(inputs, index * _inputs.HANDLE_SIZE))
        for index, place in enumerate(self._places):
            if isinstance(place, Buffer):
                place.wrap(ctypes.byref(outputs, index * _inputs.HANDLE_SIZE))
        return self._options, self._given, inputs, len(inputs), self._wanted, outputs, len(outputs)

    def end(self) -> list[Output]:
        """Takes the inputs back once the run is over, and gives each of its outputs an owner."""
        owners = [Output(handle) for handle in self.outputs[:] if handle]
        for handle in self._inputs[:]:
            _library.value_release(handle)
        return owners

    def read(self, owners: list[Output]) -> Results:
        """Returns the results, from what `end` gave."""
        return [self._reader(owner) for owner in owners]
