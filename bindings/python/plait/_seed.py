"""The seed of random operators."""

import operator

from plait import _library


def set_seed(seed: int, /) -> None:
    """Makes random operators repeatable, in the sessions that are opened from now on.

    The same calls in the same order then draw the same numbers. A node's own seed comes first.
    """
    _library.set_seed(operator.index(seed))
