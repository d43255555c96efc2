"""The form in which values reach a stage, as the arguments of a call."""

import pickle
from collections.abc import Sequence
from typing import Any

Values = dict[str, Any]

# Ray puts an argument of over 100 KiB in its object store, which takes several calls between its
# processes. Up to a point it costs less to copy the bytes, in arguments that stay under that size.
_INLINE_BYTES = 96 << 10
_MOST_COPIED_BYTES = 2 << 20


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
