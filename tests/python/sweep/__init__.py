"""Random single-node models. Each family's module registers a generator for its operators."""

from . import elementwise, indexing, layers, movement, quantized, reductions, windows  # noqa: F401
from .draw import GENERATORS, Draw
from .judge import hold

__all__ = ["GENERATORS", "Draw", "hold"]
