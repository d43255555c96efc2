"""Pipelines of large models. tests/models/test_pipelines.py runs these."""

import os
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest

import plait
from bench import footprint
from bench.cache import model_file
from bench.cluster import inside, stage_actors
from bench.workloads import TOLERANCE, difference, images, sentences
from plait.ray import Pipeline
from tiny_models import parsed

pytestmark = pytest.mark.usefixtures("idle")

FEEDS = {
    "minilm": [sentences(*each) for each in ([16], [128], [37, 5, 20], [1], [512, 300], [16])],
    "resnet50": [images(batch) for batch in (1, 3, 2, 1)],
}


@pytest.mark.parametrize(("stages", "balance"), [(2, "cost"), (3, "cost"), (3, "weights")])
@pytest.mark.parametrize("model", FEEDS)
def test_stages_match_a_session_as_shapes_change_and_an_actor_is_killed(model, stages, balance):
    path = model_file(model, "onnx")
    session = plait.InferenceSession(path)
    feeds, expected = FEEDS[model] * 4, [session.run(None, each) for each in FEEDS[model]] * 4
    with Pipeline(path, stages, balance=balance) as pipeline:
        victim = stage_actors()[stages - 2]
        pid, results = inside(victim, os.getpid), []
        for each in pipeline.run_many(None, feeds):
            results.append(each)
            if len(results) == len(feeds) // 3:
                os.kill(pid, signal.SIGKILL)
        assert inside(victim, os.getpid) != pid
        weights = [usage.weights for usage in pipeline.memory_usage()]
    errors = [difference(*pair) for pair in zip(results, expected, strict=True)]
    assert max(errors) <= TOLERANCE, errors
    assert sum(weights) == pytest.approx(session.memory_usage().weights, rel=0.05)


def test_a_part_may_exceed_2_gib_and_the_driver_holds_little_of_it(tmp_path):
    rows, width = 2**19 + 2**14, 1024
    table = np.memmap(tmp_path / "table", np.float32, "w+", shape=(rows, width))
    index = [0, rows // 2, rows - 1]
    table[index] = expected = np.random.default_rng(0).standard_normal((3, width), np.float32)
    del table
    proto = parsed(
        "g (int64[n] i) => (float[n, w] y) { found = Gather (table, i) y = Neg (found) }"
    )
    tensor = proto.graph.initializer.add(name="table", dims=[rows, width])
    tensor.data_type, tensor.data_location = tensor.FLOAT, tensor.EXTERNAL
    tensor.external_data.add(key="location", value="table")
    onnx.save(proto, tmp_path / "model.onnx")

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = footprint.memory("VmHWM")
    with Pipeline(tmp_path / "model.onnx", 2) as pipeline:
        (tmp_path / "table").unlink()
        np.testing.assert_array_equal(pipeline.run(None, {"i": index})[0], -expected)
    assert footprint.memory("VmHWM") - before < 2**29
