"""Peak memory and time to open, measured in a fresh process that imports only one runtime."""

import importlib
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.runtimes import open_session
from bench.workloads import WORKLOADS

_RUNS = 5


@dataclass(frozen=True)
class Footprint:
    """What it takes a process to open a model and run it a few times."""

    open_seconds: float
    peak_bytes: int  # of the whole process, Python and NumPy included


def measure(runtime: str, path: Path, threads: int, workload: str) -> Footprint:
    """Runs this module in a child process, and returns what it reports."""
    command = [sys.executable, "-m", __name__, runtime, str(path), str(threads), workload]
    seconds, peak = subprocess.check_output(command, text=True).split()
    return Footprint(float(seconds), int(peak))


def proc_field(file: str, key: str) -> str:
    """Returns the first value of a key in a file of /proc that has `key: value` lines."""
    fields = (line.partition(":") for line in Path("/proc", file).read_text().splitlines())
    return next((value.strip() for name, _, value in fields if name.strip() == key), "unknown")


def _report(runtime: str, path: str, threads: str, workload: str) -> None:
    feeds = WORKLOADS[workload].feeds()
    importlib.import_module(runtime)  # Importing is not part of opening.
    start = time.perf_counter()
    session = open_session(runtime, Path(path), int(threads))
    seconds = time.perf_counter() - start
    for _ in range(_RUNS):
        session.run(None, feeds)
    print(seconds, int(proc_field("self/status", "VmHWM").removesuffix("kB")) * 1024)


if __name__ == "__main__":
    _report(*sys.argv[1:])
