"""Public and exported models give the results that their own runtimes recorded."""

import contextlib
import os
from pathlib import Path

import numpy as np
import pytest

import plait
from bench import recording as recorded
from material import shared, shared_folders
from tiny_models import assert_same

MODELS = shared_folders("models/*/*/io.npz")


class Recording(recorded.Recording):
    def __init__(self, name):
        super().__init__(shared(name))

    def check(self, names, results):
        for name, got in zip(names, results, strict=True):
            wanted = self.results[name]
            if isinstance(got, list):  # Maps from each class's number are recorded as a matrix.
                assert all(list(row) == list(range(wanted.shape[1])) for row in got)
                got = np.array([list(row.values()) for row in got], wanted.dtype)
            if wanted.dtype.kind == "U":
                got, wanted = got.astype(object), wanted.astype(object)
                assert_same([got], [wanted])
            else:
                assert self.accepts(name, got), f"{name} is {got}, expected {wanted}"


@pytest.fixture(params=MODELS)
def recording(request):
    if "nchwc" in request.param and "avx512f" in Path("/proc/cpuinfo").read_text():
        pytest.skip("nothing shows that its blocks are of 8, and this processor's are of 16")
    return Recording(request.param)


@pytest.mark.parametrize("threads", [1, 2])
def test_from_python(recording, threads):
    options = plait.SessionOptions()
    options.intra_op_num_threads = threads
    session = plait.InferenceSession(recording.model, options)
    # The second run meets the memory that the first one left.
    for _ in range(2):
        recording.check(recording.results, session.run(list(recording.results), recording.feeds))


def test_no_kernel_is_harmed_by_a_file_that_is_cut_short(recording, tmp_path):
    options = plait.SessionOptions()
    options.intra_op_num_threads = 3
    plait.convert(recording.model, path := tmp_path / "model.plait", options)
    session, whole = plait.InferenceSession(path, options), path.read_bytes()

    def run():
        recording.check(recording.results, session.run(list(recording.results), recording.feeds))

    for eighths in range(7, 0, -1):  # Each cut is first met by another kernel, or by none.
        os.truncate(path, len(whole) * eighths // 8)
        with contextlib.suppress(plait.FileError):
            run()
    os.truncate(path, 0)
    with pytest.raises(plait.FileError, match="was overwritten"):
        run()
    path.write_bytes(whole)
    run()


def test_from_the_command_line(recording, cli, tmp_path):
    outputs = plait.InferenceSession(recording.model).get_outputs()
    names = [port.name for port in outputs if port.type.startswith("tensor")]  # as .npz holds
    picked = [f"--output={name}" for name in names if len(names) < len(outputs)]
    cli("run", recording.model, recording.folder / "io.npz", *picked, "-o", "out.npz")
    with np.load(tmp_path / "out.npz") as saved:
        recording.check(names, [saved[name] for name in names])


def test_a_state_carries_a_real_models_recurrence():
    recording = Recording("models/trained/onnx_silero_vad")
    session = plait.InferenceSession(recording.model)
    options = plait.RunOptions()
    options.state = session.create_state({"stateN": "state"})
    by_hand, carried = dict(recording.feeds), dict(recording.feeds)
    for _ in range(4):
        expected, by_hand["state"] = session.run(["output", "stateN"], by_hand)
        np.testing.assert_array_equal(session.run(None, carried, options), [expected])
        carried.pop("state", None)
