"""Each of ONNX's node cases is either right or refused at load, and each shared case is right."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

import plait
from material import SHARED, data_sets, shared
from tiny_models import DTYPES

NODE_CASES = sorted(load_model_tests(kind="node"), key=lambda case: case.name)

# Where the folder is absent, one case stands for all, to be skipped or to fail.
SHARED_CASES = sorted(path.parent.name for path in SHARED.glob("cases/*/model.onnx")) or ["any"]

FLOOR = set(Path(__file__).with_name("operator_floor.txt").read_text().split())

TYPES = {onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)) for dtype in DTYPES}


def must_load(graph):
    """Whether a graph has only operators of the floor, for inference on Plait's types."""
    types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
    for node in graph.node:
        if node.domain or node.op_type not in FLOOR:
            return False
        if any(a.name == "training_mode" and a.i for a in node.attribute):
            return False
        # Opset 8's Scan, which has a batch axis, takes optional lengths before its other inputs.
        if node.op_type == "Scan" and not node.input[0]:
            return False
        if not all(must_load(a.g) for a in node.attribute if a.HasField("g")):
            return False
        types |= {a.i for a in node.attribute if a.name == "to"}
        types |= {a.t.data_type for a in node.attribute if a.HasField("t")}
    return types <= TYPES


def open_unless_unsupported(folder):
    try:
        return plait.InferenceSession(folder / "model.onnx")
    except plait.UnsupportedError:
        if must_load(onnx.load(folder / "model.onnx").graph):
            raise
        return None


def assert_close(results, expected, rtol, atol):
    for got, wanted in zip(results, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol, atol, strict=True)
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("case", NODE_CASES, ids=lambda case: case.name.removeprefix("test_"))
def test_node_case(case):
    folder = Path(case.model_dir)
    if session := open_unless_unsupported(folder):
        for feeds, expected in data_sets(folder, session):
            assert_close(session.run(None, feeds), expected, case.rtol, case.atol)


@pytest.mark.parametrize("name", SHARED_CASES)
def test_shared_case(name):
    folder = shared(f"cases/{name}")
    session = plait.InferenceSession(folder / "model.onnx")
    for feeds, expected in data_sets(folder, session):
        for order in "CF":
            ordered = {name: np.asarray(array, order=order) for name, array in feeds.items()}
            assert_close(session.run(None, ordered), expected, rtol=1e-3, atol=1e-7)


def test_every_operator_of_the_floor_has_a_case_that_must_load():
    graphs = (onnx.load(Path(case.model_dir) / "model.onnx").graph for case in NODE_CASES)
    assert {node.op_type for graph in graphs if must_load(graph) for node in graph.node} == FLOOR
