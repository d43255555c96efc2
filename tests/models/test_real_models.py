"""ResNet-50 and MiniLM match ONNX Runtime, as batch and length change on one session."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from onnx.helper import np_dtype_to_tensor_dtype, tensor_dtype_to_np_dtype

from bench.cache import FORMATS, model_file
from bench.runtimes import open_session
from bench.workloads import TOLERANCE, difference, images, sentences

RUN_MODEL = Path(__file__).parents[2] / "build" / "run_model"

RUNS = {
    "resnet50": [images(1), images(3), images(2), images(1)],
    "minilm": [
        sentences(16),
        sentences(128),
        sentences(37, 5, 20),
        sentences(1),
        sentences(512, 300),
        sentences(16),
    ],
}


class Reference:
    """A model file, the feeds of its runs in turn, and ONNX Runtime's results."""

    def __init__(self, model, suffix):
        self.path, self.runs = model_file(model, suffix), RUNS[model]
        session = open_session("onnxruntime", self.path, threads=0)
        self.input_names = [port.name for port in session.get_inputs()]
        self.results = [session.run(None, feeds) for feeds in self.runs]

    def check(self, results):
        errors = [difference(*pair) for pair in zip(results, self.results, strict=True)]
        assert max(errors) <= TOLERANCE, errors


@pytest.fixture(scope="module", params=[(m, f) for m in RUNS for f in FORMATS], ids=".".join)
def reference(request):
    return Reference(*request.param)


@pytest.mark.parametrize("threads", [1, 2])
def test_from_python(reference, threads):
    session = open_session("plait", reference.path, threads)
    reference.check([session.run(None, feeds) for feeds in reference.runs])


def test_from_c(reference, tmp_path):
    folders = [tmp_path / str(run) for run in range(len(reference.runs))]
    for folder, feeds in zip(folders, reference.runs, strict=True):
        folder.mkdir()
        for index, name in enumerate(reference.input_names):
            write_tensor(folder / f"in{index}.bin", feeds[name])
    subprocess.run([RUN_MODEL, reference.path, *folders], check=True)
    reference.check([[read_tensor(f) for f in sorted(each.glob("out*.bin"))] for each in folders])


def write_tensor(path, array):
    header = [np_dtype_to_tensor_dtype(array.dtype), array.ndim, *array.shape]
    path.write_bytes(np.array(header, np.int64).tobytes() + array.tobytes())


def read_tensor(path):
    with path.open("rb") as file:
        element, rank = np.fromfile(file, np.int64, 2)
        shape = np.fromfile(file, np.int64, rank)
        return np.fromfile(file, tensor_dtype_to_np_dtype(element)).reshape(shape)
