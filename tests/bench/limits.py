"""What the machine can do at most, and how much of it a model calls for."""

import ctypes
import functools
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from bench import timing
from bench.cache import model_file
from bench.workloads import WORKLOADS

_FLOPS = 10**9  # for each thread
_CACHEFULS = 8.1  # that are read; streams a power of two apart would slow each other
_USUAL_CACHE_BYTES = 32 << 20  # where the system does not say

# The multiplications of a node, from the shapes of its first two inputs and of its output.
_PRODUCTS: dict[str, Callable[[list[int], list[int], list[int]], int]] = {
    "Conv": lambda _, w, y: math.prod(y) * math.prod(w[1:]),
    "ConvTranspose": lambda x, w, _: math.prod(x) * math.prod(w[1:]),
    "Gemm": lambda a, _, y: math.prod(a) * y[-1],
    "LSTM": lambda x, w, _: x[0] * x[1] * w[0] * w[1] * (w[2] + w[1] // 4),
    **dict.fromkeys(
        ("MatMul", "MatMulInteger", "MatMulNBits"), lambda a, _, y: math.prod(y) * a[-1]
    ),
}


@dataclass(frozen=True)
class Work:
    """That of one run."""

    flops: int  # of the products and convolutions, by their definitions
    weight_bytes: int  # without the tables that rows are gathered from

    def streamed_bytes(self) -> int:
        """Returns the weights that must come from memory: none if they fit in the cache."""
        return self.weight_bytes if self.weight_bytes > _cache_bytes() else 0


@functools.cache
def work_of(workload: str) -> Work:
    """Counts a workload's work."""
    return count(model_file(WORKLOADS[workload].model, "onnx"), WORKLOADS[workload].runner)


def count(model: Path | bytes, runner: Callable[[Any], Callable[[], object]]) -> Work:
    """Counts the work of a run from ONNX Runtime's profile, which has the real shapes."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.add_session_config_entry("session.disable_prepacking", "1")  # It hides weights.
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        session = onnxruntime.InferenceSession(model, options)
        runner(session)()
        events = json.loads(Path(session.end_profiling()).read_text())
    start = max(event["ts"] for event in events if event["name"] == "model_run")
    flops = weight_bytes = 0
    for node in (e["args"] for e in events if e["cat"] == "Node" and e["ts"] >= start):
        if node["op_name"] != "Gather":
            weight_bytes += int(node["parameter_size"])
        if products := _PRODUCTS.get(node["op_name"]):
            operands = *node["input_type_shape"][:2], node["output_type_shape"][0]
            flops += 2 * products(*(shape for each in operands for shape in each.values()))
    return Work(flops, weight_bytes)


def flops_a_second(threads: int) -> float:
    """Measures the peak of float32 multiply-adds, for some milliseconds."""
    multiply_add = _library().multiply_add
    return _rate(threads, _FLOPS, lambda _: multiply_add(ctypes.c_size_t(_FLOPS)))


def bytes_a_second(threads: int) -> float:
    """Measures how fast memory is read, for some milliseconds."""
    read, parts = _library().read_memory, np.array_split(_memory(), threads)
    size = parts[-1].nbytes
    return _rate(threads, size, lambda thread: read(parts[thread].ctypes, ctypes.c_size_t(size)))


def _rate(threads: int, amount: int, loop: Callable[[int], object]) -> float:
    processors = sorted(os.sched_getaffinity(0))[:threads]

    def measure(thread: int) -> float:
        # So short a thread would not be moved to a free processor in time.
        os.sched_setaffinity(0, {processors[thread]})
        return amount / timing.once(lambda: loop(thread))

    with ThreadPoolExecutor(len(processors)) as pool:
        return sum(pool.map(measure, range(len(processors))))


@functools.cache
def _library() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "limits.so")
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, "-o", path, Path(__file__).with_suffix(".c")], check=True)
        library = ctypes.CDLL(str(path))
    library.cache_bytes.restype = ctypes.c_long
    return library


def _cache_bytes() -> int:
    size: int = _library().cache_bytes()
    return size if size > 0 else _USUAL_CACHE_BYTES


@functools.cache
def _memory() -> NDArray[np.float32]:
    return np.ones(int(_CACHEFULS * _cache_bytes()) // 4, np.float32)
