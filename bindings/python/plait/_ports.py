"""A model's inputs and outputs, as it declares them."""

import ctypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from plait import _library


@dataclass(frozen=True)
class Quantization:
    """Says that each element of a tensor stands for (element - zero point) * scale."""

    scales: tuple[float, ...]
    """One for the whole tensor, or one for each place along `axis`."""
    zero_points: tuple[int, ...]
    """One for each scale."""
    axis: int


@dataclass(frozen=True, repr=False)
class NodeArg:
    """An input or an output. Sessions make these."""

    name: str
    type: str
    """The type as ONNX writes it, such as "tensor(float)" or "seq(map(int64,tensor(float)))".

    It is "tensor(undefined)" for an output whose type a custom operator picks in each run.
    """
    _shape: tuple[int | str | None, ...]
    quantization: Quantization | None = None
    """None unless the file states one, as LiteRT's do."""

    @property
    def shape(self) -> list[int | str | None]:
        """The sizes, with a name or None for a free one. Empty if the rank is not declared.

        Those of a container are those of the tensors in it.
        """
        return list(self._shape)

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape!r})"


def read_ports(
    session: _library.Session,
    count_of: Callable[..., None],
    describe: Callable[..., None],
    sizes: Mapping[str, int],
) -> list[NodeArg]:
    """Returns the inputs or the outputs, given the library's two functions for them.

    `sizes` stand in place of their names.
    """
    ports = []
    for index in range(_library.count(count_of, session)):
        port = _library.Port(ctypes.sizeof(_library.Port))
        describe(session, index, port)
        shape = tuple(_size(port, axis, sizes) for axis in range(port.rank))
        name = _library.decode(port.name)
        ports.append(NodeArg(name, port.type_name.decode(), shape, _quantization(port)))
    return ports


def _quantization(port: _library.Port) -> Quantization | None:
    if not port.scale_count:
        return None
    scales, zero_points = port.scales[: port.scale_count], port.zero_points[: port.scale_count]
    return Quantization(tuple(scales), tuple(zero_points), port.quantized_axis)


def _size(port: _library.Port, axis: int, sizes: Mapping[str, int]) -> int | str | None:
    size: int = port.shape[axis]
    if size >= 0:
        return size
    name = _library.decode(port.size_names[axis])
    return sizes.get(name, name or None)
