"""The command line at a terminal: progress, Ctrl-C and completion."""

import contextlib
import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import numpy as np
import onnx
import pytest

from material import ROOT
from tiny_models import ENDLESS, counter, model, node, port

PATIENCE = 60


@pytest.fixture(autouse=True)
def _files(tmp_path, model_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", "absent.so")
    np.savez("endless.npz", **ENDLESS)
    onnx.save(counter(), "counter.onnx")


@contextlib.contextmanager
def started(arguments, stderr=subprocess.PIPE, ignoring=""):
    signals = ["--default-signal", *[f"--ignore-signal={ignoring}"] * bool(ignoring)]
    command = ["env", *signals, ROOT / "build" / "plait", *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(screen, pattern):
    text = ""
    while not re.search(pattern, text):
        assert select.select([screen], [], [], PATIENCE)[0], text
        text += os.read(screen, 1024).decode()
    return text


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("run counter.onnx endless.npz", "Running"),
        ("verify counter.onnx endless.npz", "Comparing with a plain run"),
        ("bench model.onnx --runs 1000000000", r"Measuring: run \d+ of 1"),
        ("profile model.onnx --runs 1000000000", r"Measuring: run \d+ of 1"),
    ],
)
def test_a_terminal_sees_one_line_of_progress_which_is_erased(arguments, status):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    with started(arguments, terminal) as process:
        text = read_until(screen, rf"\r\[\d+\.\ds\] {status}")
        process.send_signal(signal.SIGINT)
        text += read_until(screen, "\n")
        assert process.communicate(timeout=PATIENCE)[0] == ""
    os.close(screen)
    os.close(terminal)
    *drawn, blank, message, _ = text.split("\r")
    assert (blank.strip(), message) == ("", "plait: interrupted")
    assert max(map(len, drawn)) <= min(len(blank), 39)


def test_a_pipe_sees_no_progress(cli):
    result = cli("run", "counter.onnx", "endless.npz", "--timeout", "600ms", status=1)
    assert re.fullmatch(r"plait: [^\n]*deadline[^\n]*\n", result.stderr)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_process_after_its_object(stop):
    with started("run counter.onnx endless.npz -o out.npz --json --device cuda,cpu") as process:
        assert "using cpu" in process.stderr.readline()
        process.send_signal(stop)
        output, _ = process.communicate(timeout=PATIENCE)
    assert (process.returncode, json.loads(output)["error"]["code"]) == (-stop, "interrupted")
    assert not Path("out.npz").exists()


def test_a_signal_that_was_ignored_stays_so():
    arguments = "run counter.onnx endless.npz --device cuda,cpu --timeout 300ms"
    with started(arguments, ignoring="HUP") as process:
        process.stderr.readline()
        process.send_signal(signal.SIGHUP)
        assert process.wait(PATIENCE) == 1


def test_a_conversion_that_is_stopped_leaves_no_part_of_a_file(cli, tmp_path):
    nodes = [node("Add", ["x", "w"], ["y"])]
    onnx.save(model(nodes, [port("x", [1])], [port("y")], w=np.ones(2**24, "f")), "large.onnx")
    folder = tmp_path / "out"
    folder.mkdir()
    with started("convert large.onnx out/large.plait") as process:
        while not any(folder.iterdir()) and process.poll() is None:
            pass
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    if left := [path.name for path in folder.iterdir()]:  # The signal came too late.
        assert left == ["large.plait"]
        cli("verify", "out/large.plait")
    else:
        assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["do"], ["doctor"]),
        (["run", "--pre"], ["--precision"]),
        (["bench", "--precision", ""], ["tf32", "float32", "float16"]),
        (["info", ""], ["onnx", "ort", "tflite", "circle", "plait"]),
        (["verify", "model.onnx", ""], ["npy", "npz"]),
        (["info", "model.onnx", ""], []),
    ],
)
def test_the_shell_is_offered_what_fits(cli, words, offers):
    *lines, _ = cli("__complete", *words).stdout.splitlines()
    assert [line.partition("\t")[0] for line in lines] == offers
