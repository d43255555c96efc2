"""Running a test on onnxruntime too, or in a process of its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import onnxruntime
import pytest

import plait

either_runtime = pytest.mark.parametrize("runtime", [plait, onnxruntime], ids=lambda m: m.__name__)


def run_python(script, *arguments):
    """Returns what a script prints. It must end well, and print no error."""
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    result = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120, check=False
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout
