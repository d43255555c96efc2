"""Public and exported models give the results that their own runtimes recorded."""

import json

import numpy as np
import pytest

import plait
from bench.workloads import difference
from material import shared

MODELS = [
    "trained/onnx_mnist",
    "trained/onnx_ultraface",
    "trained/onnx_basic_pitch",
    "trained/onnx_silero_vad",
    "trained/ort_mnist",
    "trained/ort_basic_pitch_fixed",
    "exported/bert_dynamo",
    "exported/bert_torchscript",
    "exported/bert_torchscript_ort",
    "exported/cnn_dynamo",
    "exported/cnn_torchscript_ort",
    "exported/gpt2_torchscript",
    "exported/llama_dynamo_ort",
    "exported/lstm_torchscript",
    "exported/whisper_torchscript",
]


class Recording:
    def __init__(self, name):
        self.folder = shared(f"models/{name}")
        (self.model,) = self.folder.glob("model.*")
        about = json.loads((self.folder / "about.json").read_text())
        with np.load(self.folder / "io.npz") as io:
            self.feeds = {name: io[f"in{i}"] for i, name in enumerate(about["inputs"])}
            self.results = {name: io[f"out{i}"] for i, name in enumerate(about["outputs"])}
        self.tolerance = about["tolerance"]

    def check(self, results):
        assert difference(results, list(self.results.values())) <= self.tolerance


@pytest.fixture(params=MODELS)
def recording(request):
    return Recording(request.param)


@pytest.mark.parametrize("threads", [1, 2])
def test_from_python(recording, threads):
    options = plait.SessionOptions()
    options.intra_op_num_threads = threads
    session = plait.InferenceSession(recording.model, options)
    # The second run meets the memory that the first one left.
    for _ in range(2):
        recording.check(session.run(list(recording.results), recording.feeds))


def test_from_the_command_line(recording, cli, tmp_path):
    cli("run", recording.model, recording.folder / "io.npz", "-o", "out.npz")
    with np.load(tmp_path / "out.npz") as saved:
        recording.check([saved[name] for name in recording.results])


def test_a_state_carries_a_real_models_recurrence():
    recording = Recording("trained/onnx_silero_vad")
    session = plait.InferenceSession(recording.model)
    options = plait.RunOptions()
    options.state = session.create_state({"stateN": "state"})
    by_hand, carried = dict(recording.feeds), dict(recording.feeds)
    for _ in range(4):
        expected, by_hand["state"] = session.run(["output", "stateN"], by_hand)
        np.testing.assert_array_equal(session.run(None, carried, options), [expected])
        carried.pop("state", None)
