"""The command line, when there is no room for what it writes."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from material import ROOT
from tiny_models import FEEDS

RUN = [ROOT / "build" / "plait", "run", "model.onnx", "feeds.npz"]


@pytest.fixture(autouse=True)
def files(model_path, monkeypatch):
    monkeypatch.chdir(model_path.parent)
    np.savez("feeds.npz", **FEEDS)


@pytest.mark.parametrize("flags", ["-o old.npz", "--output sum -o old.npy", "--trace trace"])
def test_a_file_that_finds_no_room_fails_and_changes_nothing(flags):
    for name in ("old.npz", "old.npy"):
        Path(name).write_text("The old file.")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    command = ["prlimit", "--fsize=100", *RUN, *flags.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert flags.split()[-1] in result.stderr
    assert result.stderr.endswith("file too large\n")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_report_that_finds_no_room_fails(flags):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*RUN, *flags], stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1
    assert b"no space left" in result.stderr
