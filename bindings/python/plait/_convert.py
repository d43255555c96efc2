"""Writing .plait files."""

import ctypes
import operator
import os
from collections.abc import Mapping
from pathlib import Path

from plait import _library
from plait._errors import InvalidArgumentError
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
    paths = _paths(source, destination)
    options = library_options(snapshot(sess_options))
    _library.convert(*paths, options, prepared)


def split(
    source: _Path,
    folder: _Path,
    stages: int,
    *,
    balance: str = "cost",
    sizes: Mapping[str, int] | None = None,
    prepared: bool = True,
    sess_options: SessionOptions | None = None,
) -> list[Path]:
    """Cuts a model file into .plait files in a folder, and returns them in the order that they run.

    Each input of a part is an input of the model, or the output of that name of an earlier part.
    `balance` is what the parts share evenly: "cost" or "weights". `sizes` gives the free sizes to
    balance for, such as {"sequence": 128}, and does not restrict the parts. `prepared` and
    `sess_options` are as for `convert`. All the parts are written, or none.
    """
    paths = _paths(source, folder)
    stages = _count("stages", stages)
    sizes = {name: _count(f"size {name!r}", size) for name, size in (sizes or {}).items()}
    names, values = _library.c_strings(*sizes), (ctypes.c_int64 * len(sizes))(*sizes.values())
    options = library_options(snapshot(sess_options))
    by = _library.encode(balance)
    _library.split(*paths, stages, by, names, values, len(sizes), options, prepared)
    return [Path(os.fsdecode(folder), f"stage-{i}-of-{stages}.plait") for i in range(stages)]


def _paths(source: _Path, destination: _Path) -> list[bytes]:
    if isinstance(source, bytes):
        raise TypeError("source is bytes, expected the path of a model")
    return [_library.c_string(os.fsencode(path)) for path in (source, destination)]


def _count(what: str, number: int) -> int:
    """Returns a number that ctypes will not wrap around."""
    if not 0 <= operator.index(number) < 2**63:
        raise InvalidArgumentError(f"{what} is {number}, which is out of range")
    return operator.index(number)
