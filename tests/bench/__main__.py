"""Checks Plait's results, and prints tables of its speed and memory beside ONNX Runtime's."""

import argparse
import os
import platform
import sys
from importlib.metadata import version

from bench import footprint, real_models, scheduler
from bench.cache import FORMATS
from bench.workloads import TOLERANCE, WORKLOADS

_TABLES = ("models", "scheduler")


def main() -> int:
    """Runs the benchmark, and returns the exit status."""
    args = _arguments()
    print(_preamble(args.rounds))
    agreed = True
    if "models" in args.tables:
        agreed &= real_models.print_table(args.models, args.formats, args.threads, args.rounds)
    if "scheduler" in args.tables:
        agreed &= scheduler.print_table(args.groups, args.rounds)
    if not agreed:
        print(f"results differ by more than {TOLERANCE:g} of the largest output", file=sys.stderr)
        return 1
    return 0


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=_TABLES)
    parser.add_argument(
        "--rounds", type=_positive, default=15, metavar="N", help="blocks timed of each rival"
    )
    rows = parser.add_argument_group("rows of the table of models")
    rows.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    rows.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    rows.add_argument("--threads", nargs="+", type=_positive, default=[1, 2], metavar="N")
    rows = parser.add_argument_group("rows of the scheduler's table")
    groups = list(scheduler.GROUPS)
    rows.add_argument("--groups", nargs="+", choices=groups, default=groups)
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
        f"Times and their ratios are medians over interleaved rounds ({rounds})."
    )


if __name__ == "__main__":
    sys.exit(main())
