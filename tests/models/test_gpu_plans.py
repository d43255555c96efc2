"""Trained models lie wholly on a GPU, but for their arithmetic on shapes."""

import json
import subprocess
from pathlib import Path

import pytest

import plait
from bench.cache import model_file

BUILD = Path(__file__).parents[2] / "build"


@pytest.mark.parametrize("model", ["resnet50", "mobilenetv2", "minilm", "vit", "distilgpt2"])
def test_one_graph_lies_between_the_inputs_and_the_outputs(model, monkeypatch):
    path = model_file(model, "onnx")
    outputs = plait.InferenceSession(path).get_outputs()
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", str(BUILD / "simcuda" / "libsimcuda.so"))
    command = [BUILD / "plait", "plan", path, "--device=cuda", "--json"]
    (main,) = json.loads(subprocess.check_output(command))["functions"]

    steps = [step for segment in main["segments"] for step in segment["steps"]]
    assert sum(step.get("kernel") == "download" for step in steps) == len(outputs)
    assert sum(any("replayed" in step for step in s["steps"]) for s in main["segments"]) == 1
    for step in steps:
        if step["action"] == "launch" and not step.get("replayed"):
            assert (step["operator"], step["outputs"]) in [("Shape", [[2]]), ("Gather", [[1]])]
