"""Checks Plait's results against ONNX Runtime's, and prints a table of their speed and memory."""

import argparse
import itertools
import os
import platform
import sys
from importlib.metadata import version

from bench import footprint, timing
from bench.cache import FORMATS, model_file
from bench.runtimes import RUNTIMES, open_session
from bench.workloads import TOLERANCE, WORKLOADS, difference

_COLUMNS = (
    "Model",
    "File",
    "Threads",
    "Speed",
    "Plait ms",
    "ORT ms",
    "Plait peak MiB",
    "ORT peak MiB",
    "Plait open ms",
    "ORT open ms",
    "Difference",
)


def main() -> int:
    """Runs the benchmark, and returns the exit status."""
    args = _arguments()
    for workload, suffix in itertools.product(args.models, args.formats):
        model_file(WORKLOADS[workload].model, suffix)

    print(_preamble(args.rounds), end="\n\n")
    _print_row(*_COLUMNS)
    _print_row("---", "---", *["--:"] * (len(_COLUMNS) - 2))
    rows = itertools.product(args.models, args.formats, args.threads)
    agreed = [
        _measure(workload, suffix, threads, args.rounds) for workload, suffix, threads in rows
    ]
    if not all(agreed):
        print(f"results differ by more than {TOLERANCE:g} of the largest output", file=sys.stderr)
        return 1
    return 0


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--threads", nargs="+", type=_positive, default=[1, 2], metavar="N")
    parser.add_argument(
        "--rounds", type=_positive, default=15, metavar="N", help="blocks timed of each runtime"
    )
    return parser.parse_args()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)


def _preamble(rounds: int) -> str:
    return (
        f"Plait {version('plait')} and ONNX Runtime (ORT) {version('onnxruntime')}, "
        f"from Python {platform.python_version()} on {platform.system()} {platform.machine()}: "
        f"{footprint.proc_field('cpuinfo', 'model name')}, "
        f"{len(os.sched_getaffinity(0))} processors.\n"
        f"Speed is ORT's time over Plait's, the median over interleaved rounds ({rounds}). "
        "Difference is the largest error, as a share of the largest output."
    )


def _measure(workload: str, suffix: str, threads: int, rounds: int) -> bool:
    """Prints one row, and returns whether the results agreed. Wrong results are not timed."""
    path = model_file(WORKLOADS[workload].model, suffix)
    feeds = WORKLOADS[workload].feeds()
    ours, theirs = (open_session(runtime, path, threads) for runtime in RUNTIMES)
    error = difference(ours.run(None, feeds), theirs.run(None, feeds))
    label = (workload, f".{suffix}", str(threads))
    if error > TOLERANCE:
        _print_row(*label, "wrong", *[""] * (len(_COLUMNS) - len(label) - 2), f"{error:.1e}")
        return False

    times = timing.race(lambda: ours.run(None, feeds), lambda: theirs.run(None, feeds), rounds)
    footprints = [footprint.measure(runtime, path, threads, workload) for runtime in RUNTIMES]
    _print_row(
        *label,
        f"{times.speed:.2f}",
        f"{times.ours * 1e3:.2f}",
        f"{times.theirs * 1e3:.2f}",
        *(f"{each.peak_bytes / 2**20:.0f}" for each in footprints),
        *(f"{each.open_seconds * 1e3:.0f}" for each in footprints),
        f"{error:.1e}",
    )
    return True


def _print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
