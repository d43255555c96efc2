"""The samples of the README, of the command line's help, and of the pages beside them."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from material import ROOT
from samples import samples
from tiny_models import parsed

COMMANDS = ["run", "info", "plan", "bench", "profile", "verify", "convert", "split", "doctor"]
SCRIPTS = {
    f"{page}: {name}": script
    for page in ("docs/cli.md", "docs/options.md", "docs/split.md")
    for name, script in samples(page, "sh").items()
}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a script among the files that the samples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(ROOT / "build"), prepend=os.pathsep)
    classifier = """g (float[n, 3, h, w] image) => (float[n, 3, 1, 1] logits) {
        features = Relu (image)  logits = GlobalMaxPool (features) }"""
    encoder = """g (int64[batch, sequence] input_ids, int64[batch, sequence] attention_mask)
        => (int64[batch, sequence] logits) {
        kept = Mul (input_ids, attention_mask)  logits = Neg (kept) }"""
    onnx.save(parsed(classifier), "model.onnx")
    onnx.save(parsed(encoder), "encoder.onnx")
    shutil.copy(ROOT / "examples/digits/digits.ort", "model.ort")
    shutil.copy(ROOT / "tests/testdata/account.tflite", "model.tflite")
    ids = np.ones((1, 4), np.int64)
    np.save("image.npy", np.ones((1, 3, 8, 8), np.float32))
    np.save("ids.npy", ids)
    np.save("mask.npy", ids)
    np.savez("inputs.npz", ids, ids)

    def run(script):
        for tool in re.findall(r"\| (jq|dot) ", script):
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not installed")
        # Measurements are cut short, and jq fails for a key that is absent.
        script = re.sub(r"plait (bench|profile)", r"\g<0> --runs 1", script).replace(
            "jq ", "jq -e "
        )
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], check=True)

    return run


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_of_the_manual_runs(shell, name):
    shell(SCRIPTS[name])


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_examples_of_the_help_run(shell, cli, command):
    shell(re.search(r"Examples:\n(.+?)\n\n", cli(*command.split(), "--help").stdout, re.S)[1])


def test_the_manual_has_every_command_and_flag(cli):
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", cli("--help").stdout)
    assert listed == [*COMMANDS, "help", "completion"]
    manual = (ROOT / "docs/cli.md").read_text()
    for command in COMMANDS:
        assert f"\n## plait {command}\n" in manual
        flags = re.findall(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", cli(command, "--help").stdout)
        assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_the_table_of_options_has_every_key_of_the_header():
    keys = re.findall(r'(?m)^ \*   "(\w+)"  ', (ROOT / "include/plait.h").read_text())
    rows = re.findall(r'(?m)^\| `"(\w+)"` \|', (ROOT / "docs/options.md").read_text())
    assert sorted(keys) == sorted(rows) != []


@pytest.mark.parametrize("page", ["README.md", "docs/options.md"])
def test_the_python_of_a_page_runs(page):
    program = "\n".join(samples(page, "python").values())
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_the_readme_gets_a_user_running():
    lines = "".join(samples("README.md", "sh").values())
    for target in re.findall(r"(?m)^make ([\w-]+)", lines):
        assert re.search(rf"(?m)^{target}:", (ROOT / "Makefile").read_text())
    # `make python` installs so, and `make test` is what runs this.
    for folder in re.findall(r"pip install (\./\S+)", lines):
        assert (ROOT / folder / "pyproject.toml").exists()
    for line in re.findall(r"(?m)^(?:make run|build/plait) .*", lines):
        subprocess.run(line, shell=True, cwd=ROOT, check=True)


@pytest.mark.parametrize("language", ["go", "python"])
def test_the_worked_operators_are_the_code_that_tests_run(language):
    for block in samples("docs/adding-an-operator.md", language).values():
        before, *parts = re.split(r"(?m)^(?://|#) (\S+/\S+)$", block)
        assert before == "", "an excerpt begins with the path of its file"
        for path, excerpt in zip(parts[::2], parts[1::2], strict=True):
            assert " ".join(excerpt.split()) in " ".join((ROOT / path).read_text().split())
