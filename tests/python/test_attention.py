"""The attention that exporters spell out runs as one node."""

import pytest

from material import shared, shared_folders

TRANSFORMERS = shared_folders(
    *(f"models/exported/{name}_*/about.json" for name in ("bert", "gpt2", "llama", "whisper"))
)


@pytest.mark.parametrize("folder", TRANSFORMERS)
def test_exported_transformers_hold_no_scores(cli, folder):
    (model,) = (file for file in shared(folder).glob("model.*") if file.suffix in (".onnx", ".ort"))
    lines = [line.split() for line in cli("plan", str(model)).stdout.splitlines()]
    launched = [words[1].rpartition(".")[2] for words in lines if words[:1] == ["launch"]]
    assert launched.count("Attention") == 1
    assert "Softmax" not in launched
