"""What a file says about its model."""

import ctypes
from dataclasses import dataclass

from plait import _library


@dataclass(frozen=True)
class ModelMetadata:
    """What the file does not say is "", or 0. Sessions make these."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]
    """Bytes that are not UTF-8, as LiteRT's often are, appear as `surrogateescape` writes them."""


def read_metadata(session: _library.Session) -> ModelMetadata:
    """Returns a copy of the library's."""
    found = _library.Metadata(ctypes.sizeof(_library.Metadata))
    _library.session_metadata(session, found)
    decode, count = _library.decode, found.custom_count
    custom = zip(found.custom_keys[:count], found.custom_values[:count], strict=True)
    return ModelMetadata(
        decode(found.producer),
        decode(found.graph_name),
        decode(found.domain),
        decode(found.description),
        decode(found.graph_description),
        found.version,
        {decode(key): decode(ctypes.string_at(text.data, text.bytes)) for key, text in custom},
    )
