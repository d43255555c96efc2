"""The table of how time and memory grow with a model that is ten times as large in one respect."""

import contextlib
import importlib
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench import footprint
from bench.runtimes import open_session
from bench.table import figure, name_of, print_head, print_row
from bench.workloads import difference

FORMATS = ("onnx", "ort", "tflite", "plait")

_AS_ORT = ("deep", "ports", "initializers", "names")

_USUAL = 2000  # about the nodes of an exported BERT
_TOO_STEEP = 20
_THREADS = 2


class _Costs(NamedTuple):
    ready: float  # seconds of processor time, to open and run once
    run: float
    memory: float  # bytes


def print_table(kinds: Sequence[str] | None, formats: Sequence[str], processes: int) -> bool:
    """Prints the table, and returns whether each small .onnx file gave ORT's results."""
    caption = (
        f"Each model has {_USUAL:,} of one thing, and then ten times as many. Ready is the "
        "processor time to open it and run once, Run that of a later run, and Memory the growth of "
        f"the peak resident size: the least of fresh processes ({processes}). A ratio of the large "
        f"model to the small is 10 if the cost is linear, and in bold above {_TOO_STEEP}."
    )
    figures = ("Ready", "Run", "Memory", "Large: ready ms", "run ms", "MiB")
    print_head(caption, ["Model"], figures)
    right = True
    for kind in kinds or importlib.import_module("bench.growing_onnx").MODELS:
        with tempfile.TemporaryDirectory() as folder:
            for suffix in formats:
                paths = [Path(folder, f"{size}.{suffix}") for size in (_USUAL, 10 * _USUAL)]
                if all(_write(kind, path) for path in paths):
                    _print_row(name_of(kind, suffix), paths, processes)
                    right &= suffix != "onnx" or _agrees(paths[0])
    return right


def _write(kind: str, path: Path) -> bool:
    """Writes the model whose size and format the path names, if that format has such a model."""
    size, source = int(path.stem), path.with_suffix(".onnx")
    if path.suffix == ".tflite":
        make = importlib.import_module("bench.growing_litert").MODELS.get(kind)
        return bool(make and path.write_bytes(make(size)))
    if not source.exists():
        model = importlib.import_module("bench.growing_onnx").MODELS[kind](size)
        source.write_bytes(model.SerializeToString())
    if path.suffix == ".plait":
        importlib.import_module("plait").convert(source, path)
    if path.suffix == ".ort":
        if kind not in _AS_ORT:
            return False
        ort = importlib.import_module("onnxruntime")
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath, options.log_severity_level = str(path), 3
        ort.InferenceSession(source, options)
    return True


def _print_row(name: str, paths: Sequence[Path], processes: int) -> None:
    def measure(path: Path) -> Any:
        return pickle.loads(subprocess.check_output([sys.executable, "-m", __name__, path]))

    samples = [[measure(path) for path in paths] for _ in range(processes)]
    small, large = (_Costs(*costs) for costs in np.min(samples, axis=0))
    ratios = [figure(ratio, bold=ratio > _TOO_STEEP) for ratio in np.divide(large, small)]
    sizes = (large.ready * 1e3, large.run * 1e3, large.memory / 2**20)
    print_row(name, *ratios, *map(figure, sizes))


def _feeds(session: Any) -> dict[str, Any]:
    row, flag = np.array([[-1, 0, 0.5, 2]], np.float32), np.array([True])
    return {port.name: flag if "bool" in port.type else row for port in session.get_inputs()}


def _agrees(path: Path) -> bool:
    ours, theirs = (open_session(runtime, path, _THREADS) for runtime in ("plait", "onnxruntime"))
    feeds = _feeds(ours)
    return difference(ours.run(None, feeds), theirs.run(None, feeds)) < 1e-3


def _measure(path: Path) -> tuple[float, ...]:
    # The first use loads the core, which is no part of any model's cost.
    plait = importlib.import_module("plait")
    with contextlib.suppress(plait.InvalidModelError):
        plait.InferenceSession(b"")
    resident, times = footprint.memory("VmRSS"), [time.process_time()]
    session = open_session("plait", path, _THREADS)
    feeds = _feeds(session)
    for _ in range(10):
        session.run(None, feeds)
        times.append(time.process_time())
    ready, *runs = np.diff(times)
    return ready, min(runs), footprint.memory("VmHWM") - resident


if __name__ == "__main__":
    pickle.dump(_measure(Path(sys.argv[1])), sys.stdout.buffer)
