"""Models and results that others recorded: the shared folder, and ONNX's test-data layout."""

import os
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """Returns a path in the shared folder. Without it the test is skipped, or in CI fails."""
    path = SHARED / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is absent")
    return path


def data_sets(case, session):
    """Yields the feeds and the expected outputs of each data set of a case, in order."""
    folders = _numbered(case, "test_data_set")
    assert folders
    for folder in folders:
        inputs, outputs = (
            [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in _numbered(folder, side)]
            for side in ("input", "output")
        )
        names = [port.name for port in session.get_inputs()]
        yield dict(zip(names, inputs, strict=True)), outputs


def _numbered(folder, prefix):
    return sorted(folder.glob(f"{prefix}_*"), key=lambda path: int(path.stem.rpartition("_")[2]))
