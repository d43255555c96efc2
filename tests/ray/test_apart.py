"""Plait does without Ray and never starts it, and the tests start it nowhere but on loopback."""

import os
import subprocess
import sys

import pytest

from bench.cluster import LOOPBACK
from peers import run_python


def test_plait_does_not_import_ray_and_says_how_to_get_it():
    printed = run_python("""
        import sys, plait
        assert "ray" not in sys.modules
        sys.modules["ray"] = None
        try:
            import plait.ray
        except ImportError as error:
            print(error)
    """)
    assert "plait.ray needs Ray" in printed
    assert "[ray]" in printed


def test_a_pipeline_starts_no_cluster():
    printed = run_python("""
        import plait.ray, ray
        try:
            plait.ray.Pipeline("model.onnx", 2)
        except plait.InvalidArgumentError as error:
            print(error, ray.is_initialized())
    """)
    assert printed == "a pipeline needs a cluster: call ray.init first False\n"


def test_the_tests_refuse_ray_without_the_wrappers_settings(tmp_path):
    command = [sys.executable, "-c", "from bench.cluster import *; confined_ray()"]
    environment = os.environ | {"HOME": str(tmp_path)}
    result = subprocess.run(command, cwd=LOOPBACK.parents[1], env=environment, capture_output=True)
    assert result.returncode == 1
    assert b"run this through" in result.stderr


@pytest.mark.parametrize(
    ("unshare", "message"),
    [
        ("exit 1", "no network namespace could be made"),
        ('while [[ $1 == --* ]]; do shift; done; exec "$@"', "there is no namespace of processes"),
    ],
    ids=["refused", "ignored"],
)
def test_the_wrapper_stops_without_its_namespaces(unshare, message, tmp_path, monkeypatch):
    (tmp_path / "unshare").write_text(f"#!/usr/bin/env bash\n{unshare}\n")
    (tmp_path / "unshare").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    result = subprocess.run([LOOPBACK, "echo", "ran"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
