"""Tree ensembles, whose results are labels and sequences of maps."""

import numpy as np
import pytest

from bench.runtimes import open_session
from bench.workloads import difference
from material import shared


@pytest.fixture
def folder():
    return shared("models/trained/onnx_sklearn_forest")


def test_a_converted_forest_gives_its_recorded_results(folder):
    with np.load(folder / "io.npz") as io:
        labels, maps = open_session("plait", folder / "model.onnx", 1).run(None, {"X": io["in0"]})
        np.testing.assert_array_equal(labels, io["out0"], strict=True)
        assert [list(each) for each in maps] == [[0, 1, 2]] * len(labels)
        scores = np.array([list(each.values()) for each in maps], io["out1"].dtype)
        assert difference([scores], [io["out1"]]) <= 1e-6


def test_a_rows_scores_depend_on_neither_threads_nor_other_rows(folder):
    alone, shared_out = (open_session("plait", folder / "model.onnx", n) for n in (1, 3))
    features = alone.get_inputs()[0].shape[1]
    rows = np.random.default_rng(0).uniform(0, 7, (5000, features)).astype(np.float32)
    _, together = shared_out.run(None, {"X": rows})
    assert together == alone.run(None, {"X": rows})[1]
    assert together[::99] == [alone.run(None, {"X": row[None]})[1][0] for row in rows[::99]]
