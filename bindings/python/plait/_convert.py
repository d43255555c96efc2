"""Writing .plait files."""

import os

from plait import _library
from plait._options import SessionOptions, library_options, snapshot

_Path = str | os.PathLike[str] | os.PathLike[bytes]


def convert(
    source: _Path,
    destination: _Path,
    sess_options: SessionOptions | None = None,
    *,
    prepared: bool = True,
) -> None:
    """Writes a model file as a .plait file, which behaves as its source does.

    If `prepared` is set, the file also holds what opening computes on this processor with these
    options, and so opens at once. An operator that Plait lacks is taken for a custom one. The
    destination, which may be the source, is replaced in one step, and only on success.
    """
    if isinstance(source, bytes):
        raise TypeError("source is bytes, expected the path of a model")
    paths = [_library.c_string(os.fsencode(path)) for path in (source, destination)]
    options = library_options(snapshot(sess_options))
    _library.convert(*paths, options, prepared)
