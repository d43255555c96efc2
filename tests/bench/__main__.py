"""Checks Plait's results, and prints tables of its speed and memory beside its rivals'."""

import argparse
import itertools
import os
import platform
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from bench import (
    calls,
    footprint,
    growing_onnx,
    litert,
    opening,
    pipeline,
    resources,
    scaling,
    scheduler,
    speed,
)
from bench.cache import FORMATS, SILERO, model_file
from bench.contestant import FURTHER, ORT, PLAIT
from bench.workloads import WORKLOADS

_UNDER_LOAD = ("resnet18", "minilm-16", "mlp")
_CONVERTED = ("resnet50", "minilm-16")

# Each prints a table, and returns whether Plait's results were right.
_TABLES: dict[str, Callable[[argparse.Namespace], bool]] = {
    "speed": lambda a: speed.print_table(_files(a), a.threads, a.rivals, a.rounds, a.chart),
    "footprint": lambda a: resources.print_footprints(_files(a), max(a.threads), a.processes),
    "opening": lambda a: opening.print_table(_files(a, _CONVERTED), max(a.threads), a.processes),
    "load": lambda a: resources.print_load(_files(a, _UNDER_LOAD), a.threads, a.rounds),
    "litert": lambda a: litert.print_table(a.threads, a.rounds),
    "calls": lambda a: calls.print_table(a.rounds),
    "scaling": lambda a: scaling.print_table(a.growing, scaling.FORMATS, a.processes),
    "scheduler": lambda a: scheduler.print_table(a.groups, a.rounds),
    "pipeline": lambda a: pipeline.print_table(a.rounds),
}


def main() -> int:
    """Runs the benchmark, and returns the exit status."""
    args = _arguments()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's threads would spin in each new process.
    print(_preamble(args))
    right = [_TABLES[name](args) for name in args.tables]
    if not all(right):
        print("Plait failed, or gave wrong results", file=sys.stderr)
        return 1
    return 0


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=_TABLES, default=list(_TABLES))
    parser.add_argument(
        "--rounds", type=_positive, default=5, metavar="N", help="blocks timed of each rival"
    )
    models = parser.add_argument_group("the tables of models")
    models.add_argument(
        "--models",
        nargs="+",
        choices=WORKLOADS,
        metavar="NAME",
        help=f"of {', '.join(WORKLOADS)} (default: all; under load {', '.join(_UNDER_LOAD)}; "
        f"for opening {', '.join(_CONVERTED)})",
    )
    models.add_argument("--formats", nargs="+", choices=FORMATS, default=["onnx"])
    models.add_argument("--threads", nargs="+", type=_positive, default=[1, 2], metavar="N")
    models.add_argument(
        "--rivals", nargs="*", choices=FURTHER, default=list(FURTHER), help="beside ONNX Runtime"
    )
    models.add_argument(
        "--processes", type=_positive, default=3, metavar="N", help="for each footprint"
    )
    models.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the table of speed")
    groups = list(scheduler.GROUPS)
    rows = parser.add_argument_group("the scheduler's table")
    rows.add_argument("--groups", nargs="+", choices=groups, default=groups)
    growing = parser.add_argument_group("the table of scaling")
    growing.add_argument("--growing", nargs="+", choices=list(growing_onnx.MODELS))
    args = parser.parse_args()
    if args.chart and not args.chart.parent.is_dir():
        parser.error(f"argument --chart: there is no folder {args.chart.parent}")
    return args


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)


def _files(args: argparse.Namespace, usual: Iterable[str] = WORKLOADS) -> list[tuple[str, str]]:
    """Returns the workloads and formats that were asked for, once their files are made."""
    workloads = list(args.models or usual)
    if "silero" in workloads and not SILERO.exists():
        print(f"skipping silero: there is no {SILERO}", file=sys.stderr)
        workloads.remove("silero")
    files = list(itertools.product(workloads, args.formats))
    for workload, suffix in files:
        model_file(WORKLOADS[workload].model, suffix)
    return files


def _preamble(args: argparse.Namespace) -> str:
    further = [FURTHER[name] for name in args.rivals if "speed" in args.tables]
    rivals = [PLAIT, ORT, *(rival for rival in further if rival.apart)]
    return (
        f"{', '.join(f'{rival.label} {rival.version()}' for rival in rivals)}, "
        f"from Python {platform.python_version()} on {platform.system()} {platform.machine()}: "
        f"{footprint.proc_field('cpuinfo', 'model name')}, "
        f"{len(os.sched_getaffinity(0))} processors. ORT is ONNX Runtime.\n"
        f"Times and their ratios are medians over interleaved rounds ({args.rounds})."
    )


if __name__ == "__main__":
    sys.exit(main())
