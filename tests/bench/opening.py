"""The table of .plait files: the time to open one, and the memory that processes share."""

import contextlib
import importlib
import itertools
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from bench import footprint
from bench.cache import model_file
from bench.runtimes import open_session
from bench.table import figure, name_of, print_head, print_row
from bench.workloads import WORKLOADS, Feeds, difference

_SHARERS = 4
_TARGET = 10


def print_table(files: Sequence[tuple[str, str]], threads: int, processes: int) -> bool:
    """Prints the table, and returns whether each .plait file gave the bits that its source does."""
    caption = (
        f"Each time is the median of fresh processes ({processes}) with threads = {threads}, and "
        "the file in the page cache. Speed is ORT's time to open over this one's, in bold if a "
        f".plait file's is below {_TARGET}. Ready is the time to open and give a first result. "
        f"Shared is the proportional set size of {_SHARERS} processes that have run the model."
    )
    figures = ("File MiB", "Speed", "Open ms", "Ready ms", "Shared MiB")
    print_head(caption, ["Model", "Opened by"], figures)
    same = [_compare(workload, suffix, threads, processes) for workload, suffix in files]
    return all(same)


def _compare(workload: str, suffix: str, threads: int, processes: int) -> bool:
    source, feeds = model_file(WORKLOADS[workload].model, suffix), WORKLOADS[workload].feeds()
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        converted = Path(folder, "model.plait")
        importlib.import_module("plait").convert(source, converted)
        ways = {
            "Plait, from .plait": ("plait", converted),
            "Plait": ("plait", source),
            "ORT": ("onnxruntime", source),
        }
        samples: dict[str, list[footprint.Footprint]] = {way: [] for way in ways}
        for _, way in itertools.product(range(processes), ways):
            samples[way].append(footprint.measure(*ways[way], threads, feeds))
        opens = {way: median(each.open_seconds for each in samples[way]) for way in ways}
        for way, (runtime, path) in ways.items():
            speed = opens["ORT"] / opens[way]
            print_row(
                name_of(workload, suffix),
                way,
                figure(path.stat().st_size / 2**20),
                figure(speed, bold=path == converted and speed < _TARGET),
                figure(opens[way] * 1e3),
                figure(median(each.ready_seconds for each in samples[way]) * 1e3),
                figure(_shared_bytes(runtime, path, threads, feeds) / 2**20),
            )
    return difference(samples["Plait, from .plait"][0].results, samples["Plait"][0].results) == 0


def _shared_bytes(runtime: str, path: Path, threads: int, feeds: Feeds) -> int:
    """Runs this module in several children, which end when their pipes are closed."""
    with contextlib.ExitStack() as stack:
        children = []
        for _ in range(_SHARERS):
            command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
            child = stack.enter_context(subprocess.Popen(command, 0, stdin=pipe, stdout=pipe))
            assert child.stdin
            assert child.stdout
            pickle.dump((runtime, path, threads, feeds), child.stdin)
            if not child.stdout.readline():
                raise ChildProcessError(f"{runtime} could not run {path}")
            children.append(child.pid)
        sizes = (footprint.proc_field(f"{pid}/smaps_rollup", "Pss") for pid in children)
        return sum(int(size.removesuffix("kB")) * 1024 for size in sizes)


def _hold(runtime: str, path: Path, threads: int, feeds: Feeds) -> None:
    session = open_session(runtime, path, threads)
    session.run(None, feeds)
    print(flush=True)
    sys.stdin.buffer.read()


if __name__ == "__main__":
    _hold(*pickle.load(sys.stdin.buffer))
