"""What may differ from run to run, beside the inputs."""

import math
import numbers
import threading
from collections.abc import Mapping
from typing import NamedTuple

from plait import _library
from plait._buffer import CPU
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


class Use(NamedTuple):
    """What a run adds to the caller's options. Each such use has a handle of its own."""

    interruptible: bool = False
    """Ctrl-C cancels its handle, which must not stop the runs of other threads."""
    output_device: str = CPU
    stream: int = 0


class RunOptions:
    """Options for any number of runs. Once a run has started, it heeds only `terminate`."""

    __slots__ = (
        "_applied",
        "_config",
        "_handles",
        "_lock",
        "_state",
        "_terminate",
        "_timeout",
        "log_severity_level",
        "log_verbosity_level",
        "logid",
        "only_execute_path_to_fetches",
    )

    def __init__(self) -> None:
        self._terminate = False
        self._timeout: float | None = None
        self._state: State | None = None
        # The first run makes a handle, so that a process may still fork until then.
        self._handles: dict[Use, _library.RunOptions] = {}
        # For plain runs to take in one look, by whether they are interruptible: an address of one
        # of those, and the state.
        self._applied: list[tuple[int, State | None] | None] = [None, None]
        self._lock = threading.RLock()  # A signal handler may set `terminate` inside it.

        # These are onnxruntime's, and have no effect.
        self._config: dict[str, str] = {}
        self.log_severity_level: int = -1
        self.log_verbosity_level: int = 0
        self.logid: str = ""
        self.only_execute_path_to_fetches: bool = False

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

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Sets one of onnxruntime's configuration keys, which has no effect."""
        self._config[key] = value

    def get_run_config_entry(self, key: str) -> str:
        """Returns what a key was set to."""
        if key not in self._config:
            raise RuntimeError(f"the run options have no configuration key {key!r}")
        return self._config[key]

    def _set(self, slot: str, value: object) -> None:
        with self._lock:
            setattr(self, slot, value)
            for handle in list(self._handles.values()):
                self._apply(handle)
            self._applied = [None, None]

    def _first_applied(self, interruptible: bool) -> tuple[int, State | None]:
        applied = self._applied  # A change meanwhile puts another list in its place.
        found = self._library_handle(Use(interruptible)).value or 0, self._state
        if not self._terminate:
            applied[interruptible] = found
        return found

    def _library_handle(self, use: Use) -> _library.RunOptions:
        handle = self._handles.get(use)
        # Ctrl-C may have cleared the library's flag just as `terminate` set it.
        if handle is None or self._terminate:
            with self._lock:
                handle = self._handles[use] = self._handles.get(use) or self._new_handle(use)
                self._apply(handle)
        return handle

    def _new_handle(self, use: Use) -> _library.RunOptions:
        handle = _library.RunOptions()
        _library.run_options_create(handle)
        _library.run_options_set(handle, b"output_device", use.output_device.encode())
        _library.run_options_set_stream(handle, use.stream)
        self._apply(handle)  # Before another thread can take it without the lock.
        return handle

    def _apply(self, handle: _library.RunOptions) -> None:
        milliseconds = math.ceil(min(self._timeout or 0, _MAX_TIMEOUT) * 1000)
        _library.run_options_set(handle, b"timeout_ms", b"%d" % milliseconds)
        _library.run_options_set_state(handle, self._state._handle if self._state else None)
        _library.run_options_set_cancelled(handle, self._terminate)
