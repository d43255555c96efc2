"""Fetches the models of tests/ray/real_models.py, and runs that where nothing can be fetched."""

import subprocess
import sys

import pytest

from bench.cache import model_file
from bench.cluster import LOOPBACK


def run_on_loopback(selection):
    cases = LOOPBACK.with_name("real_models.py")
    subprocess.run([LOOPBACK, sys.executable, "-m", "pytest", cases, "-k", selection], check=True)


@pytest.mark.parametrize("model", ["minilm", "resnet50"])
def test_stages_match_one_session(model):
    model_file(model, "onnx")
    run_on_loopback(model)


def test_a_part_may_exceed_2_gib():
    run_on_loopback("exceed_2_gib")
