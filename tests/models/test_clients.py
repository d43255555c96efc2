"""Unmodified libraries give on Plait the results that they give on ONNX Runtime."""

import json
import os
import subprocess
from pathlib import Path

import clients
import numpy as np
import pytest

import plait
from bench.cache import clients_python


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """Runs a client on both runtimes, holds them against each other, and returns its answers."""
    python, folder = clients_python(), tmp_path_factory.mktemp("clients")
    (folder / "plait").symlink_to(Path(plait.__file__).parent)

    def report(client, runtime):
        path = folder / f"{client}-{runtime}.json"
        command = [python, clients.__file__, client, runtime, path]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)
        found = json.loads(path.read_text())
        assert found["loaded"] == [runtime]
        return found

    def compare(client):
        ours, theirs = report(client, "plait"), report(client, "onnxruntime")
        assert ours["answers"] == theirs["answers"]
        np.testing.assert_allclose(ours["scores"], theirs["scores"], rtol=0, atol=1e-4)
        return ours["answers"]

    return compare


def test_magika_tells_the_kinds_of_files(answers):
    kinds = ["python", "json", "csv", "png", "zip", "wav"]
    assert answers("magika") == {kind: kind for kind in kinds}


def test_rapidocr_reads_a_page_either_way_up(answers):
    upright, upside_down = answers("rapidocr")
    assert upright["lines"] == upside_down["lines"][::-1] == clients.LINES


def test_faster_whisper_finds_the_utterances(answers):
    spans = [[span["start"], span["end"]] for span in answers("faster_whisper")]
    np.testing.assert_allclose(np.divide(spans, clients.RATE), [[1.5, 3.5], [5, 6.5]], atol=0.3)
