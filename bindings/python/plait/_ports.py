"""A model's inputs and outputs, as it declares them."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

from plait import _library


@dataclass(frozen=True, repr=False)
class NodeArg:
    """An input or an output. Sessions make these."""

    name: str
    type: str
    """The type as ONNX writes it, such as "tensor(float)" or "seq(map(int64,tensor(float)))".

    It is "tensor(undefined)" for an output whose type a custom operator picks in each run.
    """
    _shape: tuple[int | str | None, ...]

    @property
    def shape(self) -> list[int | str | None]:
        """The sizes, with a name or None for a free one. Empty if the rank is not declared.

        Those of a container are those of the tensors in it.
        """
        return list(self._shape)

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape!r})"


def read_ports(
    session: _library.Session, count_of: Callable[..., None], describe: Callable[..., None]
) -> list[NodeArg]:
    """Returns the inputs or the outputs, given the library's two functions for them."""
    ports = []
    for index in range(_library.count(count_of, session)):
        port = _library.Port(ctypes.sizeof(_library.Port))
        describe(session, index, port)
        shape = tuple(_size(port, axis) for axis in range(port.rank))
        ports.append(NodeArg(_library.decode(port.name), port.type_name.decode(), shape))
    return ports


def _size(port: _library.Port, axis: int) -> int | str | None:
    size: int = port.shape[axis]
    return size if size >= 0 else _library.decode(port.size_names[axis]) or None
