"""What may differ from run to run, beside the inputs."""

import math
import numbers
import threading
from collections.abc import Mapping

from plait import _library
from plait._errors import InvalidArgumentError

_MAX_TIMEOUT = 1e9  # seconds; the library counts nanoseconds in 64 bits


class State:
    """Values that are carried from each run to the next. Sessions make these.

    It serves all the entries of its model, one run at a time, and changes only when a run succeeds.
    """

    __slots__ = ("_handle", "_outputs")

    def __init__(self, session: _library.Session, pairs: Mapping[str, str]) -> None:
        if not isinstance(pairs, Mapping):
            raise TypeError(f"pairs is a {type(pairs).__name__}, expected a dict {{output: input}}")
        outputs, inputs = _library.c_strings(*pairs), _library.c_strings(*pairs.values())
        self._outputs = frozenset(pairs)
        self._handle = _library.State()
        _library.state_create(session, outputs, inputs, len(pairs), self._handle)

    def reset(self) -> None:
        """Makes the state as it was before its first run. It fails while a run is using it."""
        _library.state_reset(self._handle)


class RunOptions:
    """Options for any number of runs. Once a run has started, it heeds only `terminate`."""

    __slots__ = ("_applied", "_handle", "_lock", "_state", "_terminate", "_timeout")

    def __init__(self) -> None:
        self._terminate = False
        self._timeout: float | None = None
        self._state: State | None = None
        # The first run makes the handle, so that a process may still fork until then.
        self._handle: _library.RunOptions | None = None
        # Its address, and the state that it has, for runs to take without the lock.
        self._applied: tuple[int, State | None] | None = None
        self._lock = threading.RLock()  # A signal handler may set `terminate` inside it.

    @property
    def terminate(self) -> bool:
        """Setting it stops the runs in progress, and fails later ones until it is cleared."""
        return self._terminate

    @terminate.setter
    def terminate(self, terminate: bool) -> None:
        self._set("_terminate", bool(terminate))

    @property
    def timeout(self) -> float | None:
        """The seconds after which each run stops, or None for no limit."""
        return self._timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        if not isinstance(seconds, numbers.Real | None):
            raise TypeError(f"timeout is {seconds!r}, expected a number of seconds or None")
        if seconds is not None and not seconds > 0:
            raise InvalidArgumentError(f"timeout is {seconds}, expected seconds above 0, or None")
        self._set("_timeout", seconds)

    @property
    def state(self) -> State | None:
        """The state that carries the model's variables, and paired outputs, from run to run."""
        return self._state

    @state.setter
    def state(self, state: State | None) -> None:
        if not isinstance(state, State | None):
            raise TypeError(f"state is {state!r}, expected a plait.State or None")
        self._set("_state", state)

    def _set(self, slot: str, value: object) -> None:
        with self._lock:
            setattr(self, slot, value)
            if self._handle is not None:
                self._apply(self._handle)

    def _library_handle(self) -> _library.RunOptions:
        with self._lock:
            if self._handle is None:
                handle = _library.RunOptions()
                _library.run_options_create(handle)
                self._handle = handle
                self._apply(self._handle)
            return self._handle

    def _first_applied(self) -> tuple[int, State | None]:
        return self._library_handle().value or 0, self._state

    def _apply(self, handle: _library.RunOptions) -> None:
        milliseconds = math.ceil(min(self._timeout or 0, _MAX_TIMEOUT) * 1000)
        _library.run_options_set(handle, b"timeout_ms", b"%d" % milliseconds)
        _library.run_options_set_state(handle, self._state._handle if self._state else None)
        _library.run_options_set_cancelled(handle, self._terminate)
        self._applied = handle.value or 0, self._state
