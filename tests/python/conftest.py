import subprocess

import pytest

import plait
from material import ROOT
from tiny_models import affine


@pytest.fixture
def session():
    return plait.InferenceSession(affine().SerializeToString())


@pytest.fixture
def model_path(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(affine().SerializeToString())
    return path


@pytest.fixture
def cli(tmp_path):
    """Runs the command line in tmp_path, and checks its exit status."""

    def run(*arguments, status=0):
        command = [ROOT / "build" / "plait", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result

    return run
