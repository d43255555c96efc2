"""Opening a model, in a way that can be repeated in another process."""

import ctypes
import os
from dataclasses import dataclass, replace
from pathlib import Path

from plait import _fork, _library
from plait._buffer import CPU
from plait._errors import DeviceError, FileError, InvalidArgumentError, InvalidModelError
from plait._options import SessionOptions, library_options, snapshot
from plait._providers import Choice

Source = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class NoProviderError(DeviceError, InvalidArgumentError):
    """None of the providers that were listed can be used, so the list is a wrong argument too."""


@dataclass(frozen=True)
class Recipe:
    """All that makes a session."""

    model: str | bytes
    """A path, or the contents of a file."""
    options: SessionOptions
    choice: Choice
    entry: str | None = None

    def open(self) -> _library.Session:
        """Returns a new session of the whole model, whatever `entry` is."""
        choice, handle = self.choice, _library.Session()
        options = library_options(self.options, device=choice.devices, precision=choice.precision)
        handle.operators = self.options._operators
        try:
            if isinstance(self.model, bytes):
                _library.session_open_bytes(self.model, len(self.model), options, handle)
            else:
                _library.session_open(_library.c_string(os.fsencode(self.model)), options, handle)
        except DeviceError as error:
            raise NoProviderError(*error.args) from None
        return handle

    def anchored(self) -> "Recipe":
        """Returns one that does not depend on the current folder."""
        if isinstance(self.model, bytes):
            return self
        return replace(self, model=str(Path(self.model).absolute()))


class Model(_fork.Renewed[_library.Session]):
    """A session of the library's, which a forked child opens again when it first needs it."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe.open())
        self._recipe, self._stamp = recipe.anchored(), _stamp_of(self._handle)
        device, fallback = ctypes.c_char_p(), ctypes.c_char_p()
        _library.session_device(self._handle, device, fallback)
        self.device = _library.decode(device.value or b"")
        self.fallback = _library.decode(fallback.value or b"")
        """Why any devices that were listed before that one are not used, or ""."""

    def session(self, entry: str | None) -> _fork.Renewed[_library.Session]:
        """Returns that of an entry, or of the whole model for None."""
        return self if entry is None else _Entry(self, entry)

    def end_trace(self) -> str:
        """Returns the path of the trace that it writes, or "" if it was not tracing."""
        path, options = ctypes.c_char_p(), snapshot(self._recipe.options)
        _library.session_end_trace(self._here(), path)
        options.enable_profiling = False  # Or a child would begin again.
        self._recipe = replace(self._recipe, options=options)
        return os.fsdecode(path.value or b"")

    def _renew(self) -> _library.Session:
        if self.device != CPU:
            raise DeviceError(
                f"the session was opened on {self.device} before this process was forked, and CUDA "
                'does not survive that: open it after the fork, or use the start method "spawn"'
            )
        try:
            handle = replace(self._recipe, choice=Choice()).open()
            if _stamp_of(handle) != self._stamp:
                raise FileError("its files have changed since")
        except (FileError, InvalidModelError) as error:
            raise FileError(
                f"the session was opened before this process was forked, and {self._name()} cannot "
                f"be opened again as it was: {error}"
            ) from None
        return handle

    def _name(self) -> str:
        return "its model" if isinstance(self._recipe.model, bytes) else self._recipe.model


class _Entry(_fork.Renewed[_library.Session]):
    """The session of one of a model's entries, which shares that model in a forked child too."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self._name = model, _library.encode(name)
        super().__init__(self._renew())

    def _renew(self) -> _library.Session:
        model, handle = self._model._here(), _library.Session()
        handle.operators = model.operators
        _library.session_entry(model, self._name, handle)
        return handle


def _stamp_of(session: _library.Session) -> int:
    stamp = ctypes.c_uint64()
    _library.session_stamp(session, stamp)
    return stamp.value
