"""Trained models match ONNX Runtime, as batch and lengths change on one session."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from onnx.helper import np_dtype_to_tensor_dtype, tensor_dtype_to_np_dtype

from bench.cache import model_file
from bench.runtimes import open_session
from bench.workloads import TOLERANCE, difference, images, noise, sentences

RUN_MODEL = Path(__file__).parents[2] / "build" / "run_model"


def text(*lengths):
    return {name: sentences(*lengths)[name] for name in ("input_ids", "attention_mask")}


def decoding(batch, sequence, source, width):
    ids = text(*[sequence] * batch)["input_ids"]
    return {"input_ids": ids, "encoded": noise(batch, source, width)}


def translating(sequence, *sources):
    mask = {"attention_mask": text(*sources)["attention_mask"]}
    return decoding(len(sources), sequence, max(sources), 512) | mask


def continuing(batch, sequence, past):
    names = [f"past.{layer}.{part}" for layer in range(6) for part in ("key", "value")]
    return {
        "input_ids": text(*[sequence] * batch)["input_ids"],
        "attention_mask": np.ones((batch, past + sequence), np.int64),
        **dict(zip(names, noise(len(names), batch, 12, past, 64), strict=True)),
    }


RUNS = {
    "resnet18": [images(1), images(3)],
    "vit": [images(1), images(2)],
    "detr": [images(1, 160, 224), images(2, 129, 97)],
    "distilbert": [text(16), text(37, 5, 20), text(1)],
    "distilgpt2": [continuing(1, 9, 0), continuing(1, 1, 9), continuing(3, 4, 17)],
    "t5-encoder": [text(16), text(37, 5, 20), text(1)],
    "t5-decoder": [translating(1, 11), translating(6, 20, 4, 9)],
    "whisper-encoder": [{"features": noise(batch, 80, 3000)} for batch in (1, 2)],
    "whisper-decoder": [decoding(1, 4, 1500, 384), decoding(3, 1, 50, 384)],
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


FILES = [*((model, "onnx") for model in RUNS), ("resnet50", "ort"), ("minilm", "ort")]


@pytest.fixture(scope="module", params=FILES, ids=".".join)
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
    files = [f"out{index}.bin" for index in range(len(reference.results[0]))]
    reference.check([[read_tensor(folder / file) for file in files] for folder in folders])


def write_tensor(path, array):
    header = [np_dtype_to_tensor_dtype(array.dtype), array.ndim, *array.shape]
    path.write_bytes(np.array(header, np.int64).tobytes() + array.tobytes())


def read_tensor(path):
    with path.open("rb") as file:
        element, rank = np.fromfile(file, np.int64, 2)
        shape = np.fromfile(file, np.int64, rank)
        return np.fromfile(file, tensor_dtype_to_np_dtype(element)).reshape(shape)
