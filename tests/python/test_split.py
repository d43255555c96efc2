"""Splitting: the parts, run in order and wired by name, give what the whole model gives."""

import json

import numpy as np
import pytest

import plait
from material import shared, shared_folders


def chain(paths, feeds, options=None):
    """Runs the parts as their metadata and ports alone say, and returns the model's outputs."""
    values, given = dict(feeds), []
    for stage, path in enumerate(paths):
        part = plait.InferenceSession(path, options)
        about = part.get_modelmeta().custom_metadata_map
        assert (about["plait.stage"], about["plait.stages"]) == (str(stage), str(len(paths)))
        taken = {port.name: values[port.name] for port in part.get_inputs()}
        names = [port.name for port in part.get_outputs()]
        values |= zip(names, part.run(None, taken), strict=True)
        given += names
    assert len(given) == len(set(given))
    assert set(json.loads(about["plait.outputs"])) <= set(given)
    return [values[name] for name in json.loads(about["plait.outputs"])]


UNCUT = {
    "onnx_silero_vad": r'node "If_0" \(If\) has 100% of its \w+, and control flow stays whole',
    "tfl_mnist_lstm_f32": "it keeps variables",
    "tfl_mnist_lstm_int8": "it keeps variables",
    "tfl_wakeword_vars_int8": "it keeps variables",
}


@pytest.mark.parametrize(("stages", "balance"), [(2, "cost"), (3, "weights")])
@pytest.mark.parametrize("name", shared_folders("models/*/*/io.npz"))
def test_the_parts_of_a_shared_model_give_its_results(name, stages, balance, tmp_path):
    folder = shared(name)
    (source,) = folder.glob("model.*")
    about = json.loads((folder / "about.json").read_text())
    if folder.name in UNCUT:
        with pytest.raises(plait.InvalidArgumentError, match=UNCUT[folder.name]):
            plait.split(source, tmp_path, stages, balance=balance)
        return
    paths = plait.split(source, tmp_path, stages, balance=balance)
    with np.load(folder / "io.npz") as io:
        feeds = {name: io[f"in{i}"] for i, name in enumerate(about["inputs"])}
    whole = plait.InferenceSession(source).run(None, feeds)
    for got, want in zip(chain(paths, feeds), whole, strict=True):
        if isinstance(want, list):
            assert got == want
            continue
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got, want, 0, about["tolerance"] * np.abs(want).max(initial=0))
