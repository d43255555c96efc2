"""Models and results that others recorded: the shared folder, and ONNX's test-data layout."""

import os
from pathlib import Path

import onnx
import pytest
from onnx import numpy_helper

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"

_READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    "map_type": (onnx.MapProto, numpy_helper.to_dict),
}


def shared(relative):
    """Returns a path in the shared folder. Without it the test is skipped, or in CI fails."""
    path = SHARED / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is absent")
    return path


def shared_folders(*patterns):
    """Names the folders that hold such files. If none does, one name stands for all, to be skipped
    or to fail."""
    files = [file for pattern in patterns for file in SHARED.glob(pattern)]
    return sorted(str(file.parent.relative_to(SHARED)) for file in files) or ["any"]


def data_sets(case, graph):
    """Yields the inputs and the expected outputs of each data set of a case, in order."""
    constants = {each.name for each in graph.initializer}
    inputs = [port for port in graph.input if port.name not in constants]
    folders = _numbered(case, "test_data_set")
    assert folders
    for folder in folders:
        yield _values(folder, "input", inputs), _values(folder, "output", graph.output)


def _values(folder, side, ports):
    values = []
    for file, port in zip(_numbered(folder, side), ports, strict=True):
        message, convert = _READERS[port.type.WhichOneof("value") or "tensor_type"]
        values.append(convert(message.FromString(file.read_bytes())))
    return values


def _numbered(folder, prefix):
    return sorted(folder.glob(f"{prefix}_*"), key=lambda path: int(path.stem.rpartition("_")[2]))
