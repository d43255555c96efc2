"""Installing for Python."""

import sys

import pytest

from material import ROOT

PIP = f"{sys.executable} -m pip --quiet"
PROGRAM = """
import sys, numpy, plait
assert plait.__file__.startswith(sys.prefix)
rows = numpy.loadtxt(sys.argv[1] + "/held_out.txt", numpy.float32)
session = plait.InferenceSession(sys.argv[1] + "/digits.ort")
print(session.run(None, {"pixels": rows[:, 1:65]})[0].argmax(1))
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_empty_environment_runs_a_model(shell, url, clone, tmp_path, source):
    requirement = f"'git+{url}#subdirectory=bindings/python'"
    if source == "wheel":
        shell(tmp_path, f"{PIP} wheel --no-deps '{clone}/bindings/python'")
        requirement = "plait-*.whl"
    (tmp_path / "program.py").write_text(PROGRAM)
    script = f"""
        {sys.executable} -m venv --without-pip venv
        {PIP} --python venv install --no-compile {requirement}
        venv/bin/python program.py '{ROOT}/examples/digits'
    """
    assert shell(tmp_path, script) == "[0 1 2 3 4 5 6 7 8 9]\n"
