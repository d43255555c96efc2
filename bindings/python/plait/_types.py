"""The types of values, under their numbers in plait.h."""

import functools
import importlib
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plait._errors import InvalidArgumentError, UnsupportedError

STRING, SEQUENCE, MAP, OPTIONAL = 8, 256, 257, 258

DTYPES: dict[int, np.dtype[Any]] = {
    1: np.dtype(np.float32),
    2: np.dtype(np.uint8),
    3: np.dtype(np.int8),
    4: np.dtype(np.uint16),
    5: np.dtype(np.int16),
    6: np.dtype(np.int32),
    7: np.dtype(np.int64),
    9: np.dtype(np.bool_),
    10: np.dtype(np.float16),
    11: np.dtype(np.float64),
    12: np.dtype(np.uint32),
    13: np.dtype(np.uint64),
}
"""The types that NumPy has."""

CODES = {dtype: code for code, dtype in DTYPES.items()}

# The others, by their names in ml_dtypes.
_EXTENDED = {
    16: "bfloat16",
    17: "float8_e4m3fn",
    18: "float8_e4m3fnuz",
    19: "float8_e5m2",
    20: "float8_e5m2fnuz",
    21: "uint4",
    22: "int4",
    23: "float4_e2m1fn",
    24: "float8_e8m0fnu",
    25: "uint2",
    26: "int2",
}
_EXTENDED_CODES = {name: code for code, name in _EXTENDED.items()}

# The bits of the types that C packs. ml_dtypes gives each element a byte.
_PACKED = {21: 4, 22: 4, 23: 4, 25: 2, 26: 2}

_BY_ONNX_NAME = {
    **{dtype.name: code for code, dtype in DTYPES.items()},
    **{name.replace("_", ""): code for code, name in _EXTENDED.items()},
    **{"float": 1, "double": 11, "float4e2m1": 23, "float8e8m0": 24, "string": STRING},
    **{"seq": SEQUENCE, "map": MAP, "optional": OPTIONAL},
}
_ONNX_NAMES = {code: name for name, code in _BY_ONNX_NAME.items()}  # The last name of each.

STRING_ELEMENT = struct.Struct("PN")
"""plait_string."""

_BITS = {
    **{code: 8 * dtype.itemsize for code, dtype in DTYPES.items()},
    **dict.fromkeys(_EXTENDED, 8),
    **_PACKED,
    **{16: 16, STRING: 8 * STRING_ELEMENT.size},
}


class ValueType(NamedTuple):
    """A whole type."""

    name: str
    code: int
    items: "tuple[ValueType, ...]" = ()
    """That of a container's items, which for a map are its keys and its values."""


def parse(name: str) -> ValueType:
    """Returns the type of an input, given as ONNX writes it."""
    kind, _, inside = name[:-1].partition("(")
    if kind == "tensor":
        return ValueType(name, _BY_ONNX_NAME[inside])
    items = [inside]
    if kind == "map":
        key, _, value = inside.partition(",")
        items = [f"tensor({key})", value]
    return ValueType(name, _BY_ONNX_NAME[kind], tuple(map(parse, items)))


def name_of(code: int) -> str:
    """Returns the type of a tensor as ONNX writes it."""
    return f"tensor({_ONNX_NAMES[code]})"


NUMERIC_NAMES = frozenset(map(name_of, [*DTYPES, *_EXTENDED]))


def bits_of(code: int) -> int:
    """Returns the size of an element, as C holds it."""
    return _BITS[code]


def is_numeric(code: int) -> bool:
    """Returns whether a type is that of a tensor of numbers."""
    return code in DTYPES or code in _EXTENDED


def numeric_code(element_type: DTypeLike | int) -> int:
    """Returns the number of a numeric type, which is given as NumPy's type or as ONNX's number."""
    code = element_type if isinstance(element_type, int) else code_of(np.dtype(element_type))
    if element_type is None or not (code and is_numeric(code)):
        raise InvalidArgumentError(f"element_type is {element_type!r}, expected a type of numbers")
    return code


def code_of(dtype: np.dtype[Any]) -> int | None:
    """Returns the number of a numeric type, or None if Plait lacks it."""
    return CODES.get(dtype) or _EXTENDED_CODES.get(dtype.name)


@functools.cache
def dtype_of(code: int) -> np.dtype[Any]:
    """Returns the numeric type of a number."""
    if code in DTYPES:
        return DTYPES[code]
    name = _EXTENDED[code]
    try:
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
    except (ImportError, AttributeError) as error:
        raise UnsupportedError(
            f"NumPy has no type {name}: install ml_dtypes, version 0.5 or later"
        ) from error
    return np.dtype(scalar)


def to_bytes(code: int, array: NDArray[Any]) -> NDArray[np.uint8]:
    """Returns the elements of a row-major array as C holds them. It copies only to pack them."""
    data = array.reshape(-1).view(np.uint8)
    if code not in _PACKED:
        return data
    bits = _PACKED[code]
    packed = np.zeros((data.size * bits + 7) // 8, np.uint8)
    for place in range(8 // bits):
        elements = data[place :: 8 // bits]
        packed[: elements.size] |= (elements & (2**bits - 1)) << (place * bits)
    return packed


def from_bytes(code: int, shape: tuple[int, ...], data: NDArray[np.uint8]) -> NDArray[Any]:
    """Undoes to_bytes."""
    if code not in _PACKED:
        return data.view(dtype_of(code)).reshape(shape)
    bits = _PACKED[code]
    array = np.empty(shape, dtype_of(code))
    for place in range(8 // bits):
        elements = array.reshape(-1).view(np.uint8)[place :: 8 // bits]
        elements[:] = (data[: elements.size] >> (place * bits)) & (2**bits - 1)
    return array
