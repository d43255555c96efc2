"""Peak memory and time to open, measured in a fresh process that imports only one runtime."""

import importlib
import pickle
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from bench.runtimes import open_session
from bench.workloads import Feeds

RUNS = 3


@dataclass(frozen=True)
class Footprint:
    """What it takes a process to open a model and run it a few times."""

    open_seconds: float
    ready_seconds: float  # to the end of the first run, which finishes the planning
    start_bytes: int  # before opening
    peak_bytes: int  # of the whole process, Python and NumPy included
    results: list[NDArray[Any]]


def measure(
    runtime: str, path: Path, threads: int, feeds: Feeds, timeout: float | None = None
) -> Footprint:
    """Runs this module in a child process, and returns what it reports."""
    request = pickle.dumps((runtime, path, threads, feeds))
    command = [sys.executable, "-m", __name__]
    return Footprint(
        *pickle.loads(subprocess.check_output(command, input=request, timeout=timeout))
    )


def proc_field(file: str, key: str) -> str:
    """Returns the first value of a key in a file of /proc that has `key: value` lines."""
    fields = (line.partition(":") for line in Path("/proc", file).read_text().splitlines())
    return next((value.strip() for name, _, value in fields if name.strip() == key), "unknown")


def memory(key: str) -> int:
    """Returns a size of this process in bytes, by its key in /proc/self/status."""
    return int(proc_field("self/status", key).removesuffix("kB")) * 1024


def _report(runtime: str, path: Path, threads: int, feeds: Feeds) -> tuple[object, ...]:
    importlib.import_module(runtime)  # Importing is not part of opening.
    start_bytes, start = memory("VmRSS"), time.perf_counter()
    session = open_session(runtime, path, threads)
    opened = time.perf_counter()
    results = session.run(None, feeds)
    ready = time.perf_counter()
    for _ in range(RUNS - 1):
        session.run(None, feeds)
    return opened - start, ready - start, start_bytes, memory("VmHWM"), results


if __name__ == "__main__":
    pickle.dump(_report(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
