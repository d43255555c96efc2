"""The usual run, which native/run.c does without ctypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from plait import _library
from plait._outputs import Output
from plait._types import DTYPES


def _read_value(handle: int) -> Any:
    return Output(handle).value()


_DTYPES = tuple(DTYPES.get(code) for code in range(max(DTYPES) + 1))

run: Callable[[int, int, object, int, object], list[Any] | None] = _library.python_run(
    (np.ndarray, np.empty, _DTYPES, _read_value, _library.raise_error)
)
"""Takes the handles of a session and of run options, the outputs' names, their count if none is
named, and the feed.

It returns None, having done nothing, unless the names are None or a list, and the feed is a dict of
aligned, row-major arrays of NumPy's own numbers, in the machine's byte order. It also does
so for a handle that was inherited.
"""
