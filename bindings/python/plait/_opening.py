"""Opening a model, in a way that can be repeated in another process."""

import ctypes
import os
from dataclasses import dataclass, replace
from pathlib import Path

from plait import _library
from plait._errors import DeviceError, InvalidArgumentError
from plait._options import SessionOptions, library_options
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
        """Returns a new session."""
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
        return handle if self.entry is None else open_entry(handle, self.entry)

    def anchored(self) -> "Recipe":
        """Returns one that does not depend on the current folder."""
        if isinstance(self.model, bytes):
            return self
        return replace(self, model=str(Path(self.model).absolute()))


def open_entry(session: _library.Session, name: str) -> _library.Session:
    """Returns a session of an entry, which shares the model."""
    handle = _library.Session()
    handle.operators = session.operators
    _library.session_entry(session, _library.encode(name), handle)
    return handle


def device_of(session: _library.Session) -> tuple[str, str]:
    """Returns the device in use, and why any that were listed before it are not, or ""."""
    device, fallback = ctypes.c_char_p(), ctypes.c_char_p()
    _library.session_device(session, device, fallback)
    return _library.decode(device.value or b""), _library.decode(fallback.value or b"")
