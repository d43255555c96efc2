"""The table of speed and memory on real models."""

import functools
import itertools
from collections.abc import Sequence
from statistics import median

from bench import footprint, timing
from bench.cache import model_file
from bench.runtimes import RUNTIMES, open_session
from bench.table import print_head, print_row
from bench.workloads import TOLERANCE, WORKLOADS, difference

_CAPTION = (
    "Speed is ORT's time over Plait's. "
    "Difference is the largest error, as a share of the largest output."
)
_LABELS = ("Model", "File")
_FIGURES = (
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


def print_table(
    workloads: Sequence[str], formats: Sequence[str], threads: Sequence[int], rounds: int
) -> bool:
    """Prints a row for each combination, and returns whether all results agreed."""
    for workload, suffix in itertools.product(workloads, formats):
        model_file(WORKLOADS[workload].model, suffix)
    print_head(_CAPTION, _LABELS, _FIGURES)
    agreed = [_measure(*row, rounds) for row in itertools.product(workloads, formats, threads)]
    return all(agreed)


def _measure(workload: str, suffix: str, threads: int, rounds: int) -> bool:
    """Prints one row, and returns whether the results agreed. Wrong results are not timed."""
    path = model_file(WORKLOADS[workload].model, suffix)
    feeds = WORKLOADS[workload].feeds()
    runs = [functools.partial(open_session(r, path, threads).run, None, feeds) for r in RUNTIMES]
    error = difference(*(run() for run in runs))
    label = (workload, f".{suffix}", str(threads))
    if error > TOLERANCE:
        print_row(*label, "wrong", *[""] * (len(_FIGURES) - 3), f"{error:.1e}")
        return False

    seconds = timing.race(runs, rounds)
    footprints = [footprint.measure(runtime, path, threads, feeds) for runtime in RUNTIMES]
    print_row(
        *label,
        f"{median(timing.speeds(*seconds)):.2f}",
        *(f"{median(each) * 1e3:.2f}" for each in seconds),
        *(f"{each.peak_bytes / 2**20:.0f}" for each in footprints),
        *(f"{each.open_seconds * 1e3:.0f}" for each in footprints),
        f"{error:.1e}",
    )
    return True
