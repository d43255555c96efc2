"""The form in which values reach a stage, as the arguments of a call."""

import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._buffer import Buffer
from plait._inputs import as_input
from plait._types import OPTIONAL, SEQUENCE, STRING, ValueType, is_numeric
from plait._value import OrtValue

Values = dict[str, Any]

# Ray puts an argument of over 100 KiB in its object store, which takes several calls between its
# processes. Up to a point it costs less to copy the bytes, in arguments that stay under that size.
_INLINE_BYTES = 96 << 10
_MOST_COPIED_BYTES = 2 << 20


def portable(name: str, value: Any, expected: ValueType) -> Any:
    """Returns an input as arrays and Python's own types, which is all that a node is sure to have.

    What cannot be converted so fails here, as on a session. In a stage it would count as a loss.
    """
    if is_numeric(expected.code):
        tensor = as_input(name, value, expected, {})
        return tensor.array() if isinstance(tensor, Buffer) else tensor
    if isinstance(value, OrtValue):
        value = value.numpy() if value.is_tensor() else value._contents
    if expected.code == STRING and not isinstance(value, (list, tuple, str, bytes)):
        return np.asarray(value)
    if expected.code == OPTIONAL and value is not None:
        return portable(name, value, expected.items[0])
    if expected.code == SEQUENCE and isinstance(value, (list, tuple)):
        return [portable(name, item, expected.items[0]) for item in value]
    return value


def pack(feeds: Values) -> Sequence[Values | bytes]:
    """Returns the arguments that carry the caller's inputs."""
    size = sum(getattr(value, "nbytes", 0) for value in feeds.values())
    if not _INLINE_BYTES < size <= _MOST_COPIED_BYTES:
        return [feeds]
    data = pickle.dumps(feeds, pickle.HIGHEST_PROTOCOL)
    return [data[at : at + _INLINE_BYTES] for at in range(0, len(data), _INLINE_BYTES)]


def unpack(arguments: Sequence[Values | bytes | None]) -> Values | None:
    """Joins what `pack` gave and the parcels of earlier stages. Returns None if one of those is."""
    data = b"".join(each for each in arguments if isinstance(each, bytes))
    values: Values = pickle.loads(data) if data else {}
    for each in arguments:
        if each is None:
            return None
        if isinstance(each, dict):
            values |= each
    return values
