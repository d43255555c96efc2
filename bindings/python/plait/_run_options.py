"""What may differ from run to run, beside the inputs."""

import math
import numbers
import weakref
from collections.abc import Mapping
from typing import NamedTuple

from plait import _fork, _library
from plait._buffer import CPU
from plait._errors import InvalidArgumentError, UnsupportedError
from plait._opening import Model

_MAX_TIMEOUT = 1e9  # seconds; the library counts nanoseconds in 64 bits


class State(_fork.Renewed[_library.State]):
    """Values that are carried from each run to the next. Sessions make these.

    It serves all the entries of its model, one run at a time, and changes only when a run succeeds.
    """

    __slots__ = ("_entry", "_model", "_outputs", "_pairs", "_used", "_users")

    def __init__(self, model: Model, entry: str | None, pairs: Mapping[str, str]) -> None:
        if not isinstance(pairs, Mapping):
            raise TypeError(f"pairs is a {type(pairs).__name__}, expected a dict {{output: input}}")
        self._model, self._entry = weakref.ref(model), entry  # It does not keep the weights.
        self._pairs, self._outputs = dict(pairs), frozenset(pairs)
        self._used = False  # since it was made or reset
        self._users: weakref.WeakSet[RunOptions] = weakref.WeakSet()
        super().__init__(self._renew())

    def reset(self) -> None:
        """Makes the state as it was before its first run. It fails while a run is using it."""
        with self._lock.here():
            if not _library.is_inherited(self._handle):
                _library.state_reset(self._handle)
            self._used = False
            for options in self._users:
                options._applied = [None, None]  # Their next run notes its use again.

    def _add_user(self, options: "RunOptions") -> None:
        with self._lock.here():
            self._here()  # Any failure comes before the options change.
            self._users.add(options)

    def _renew(self) -> _library.State:
        if self._used:
            raise UnsupportedError(
                "the state was run before this process was forked, and its values stayed in the "
                "parent: call its reset(), or make another"
            )
        if not (model := self._model()):
            raise InvalidArgumentError("the state belongs to a session that has gone")
        session, handle = model.session(self._entry), _library.State()
        names = _library.c_strings(*self._pairs), _library.c_strings(*self._pairs.values())
        _library.state_create(session._here(), *names, len(self._pairs), handle)
        return handle


class Use(NamedTuple):
    """What a run adds to the caller's options. Each such use has a handle of its own."""

    interruptible: bool = False
    """Ctrl-C cancels its handle, which must not stop the runs of other threads."""
    output_device: str = CPU
    stream: int = 0


class RunOptions:
    """Options for any number of runs. Once a run has started, it heeds only `terminate`."""

    __slots__ = (
        "__weakref__",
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
        # The first run makes a handle, so that these alone do not start the core.
        self._handles: dict[Use, _library.RunOptions] = {}
        # For plain runs to take in one look, by whether they are interruptible: an address of one
        # of those, and the state.
        self._applied: list[tuple[int, State | None] | None] = [None, None]
        self._lock = _fork.Lock()  # A signal handler may set `terminate` inside it.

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
        if state:
            state._add_user(self)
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
        with self._lock.here():
            setattr(self, slot, value)
            self._forget_inherited()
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
        if handle is None or self._terminate or _library.is_inherited(handle):
            with self._lock.here():
                self._forget_inherited()
                handle = self._handles[use] = self._handles.get(use) or self._new_handle(use)
                self._apply(handle)
        if state := self._state:
            state._used = True
        return handle

    def _forget_inherited(self) -> None:
        if any(map(_library.is_inherited, list(self._handles.values()))):
            self._handles, self._applied = {}, [None, None]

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
        _library.run_options_set_state(handle, self._state._here() if self._state else None)
        _library.run_options_set_cancelled(handle, self._terminate)
