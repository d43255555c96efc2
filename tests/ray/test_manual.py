"""The samples of docs/ray.md run, and do what their text says."""

import numpy as np
import onnx
import pytest
import ray
from onnx import numpy_helper

import plait
from samples import samples
from tiny_models import parsed

SAMPLES = samples("docs/ray.md", "python")
IMAGES = np.random.default_rng(0).standard_normal((5, 1, 3, 224, 224), np.float32)


@pytest.fixture
def expected(idle, tmp_path, monkeypatch):
    """Writes model.onnx, and returns its logits for IMAGES."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ray, "init", lambda: None)  # The tests' cluster stands for the reader's.
    proto = parsed("""
        g (float[batch, 3, 224, 224] image) => (float[batch, 10] logits) {
            pooled = GlobalMaxPool (image)
            flat = Flatten (pooled)
            logits = MatMul (flat, w)
        }""")
    w = np.random.default_rng(1).standard_normal((3, 10), np.float32)
    proto.graph.initializer.append(numpy_helper.from_array(w, "w"))
    onnx.save(proto, "model.onnx")
    return IMAGES.max(axis=(3, 4))[:, 0] @ w


def run(name, **given):
    names = {"__name__": __name__, "plait": plait, "ray": ray, **given}
    exec(SAMPLES[name], names)
    return names


def test_every_sample_has_a_test():
    assert list(SAMPLES) == ["A pipeline", "Resources", "Ray Data"]


def test_a_pipeline(expected, capsys):
    run("A pipeline", images=IMAGES)
    assert capsys.readouterr().out.split()[-5:] == [str(each) for each in expected.argmax(axis=1)]


def test_resources(expected):
    logits = run("Resources", image=IMAGES[0])["logits"]
    np.testing.assert_allclose(logits, expected[:1], atol=1e-4)


def test_ray_data(expected):
    photos = ray.data.from_items([{"id": i, "pixels": each[0]} for i, each in enumerate(IMAGES)])
    rows = sorted(run("Ray Data", photos=photos)["scored"].take_all(), key=lambda row: row["id"])
    assert [list(row) for row in rows] == [["id", "logits"]] * len(IMAGES)
    np.testing.assert_allclose([row["logits"] for row in rows], expected, atol=1e-4)
