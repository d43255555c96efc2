"""The tables of what real models take: memory, time to open, and processors under load."""

import functools
import itertools
from collections.abc import Sequence
from statistics import median

from bench import footprint, timing
from bench.cache import model_file
from bench.contestant import ORT, PLAIT
from bench.field import gathered
from bench.runtimes import RUNTIMES
from bench.table import figure, name_of, print_head, print_row
from bench.workloads import WORKLOADS

_CALLERS = 8
_BLOCK_SECONDS = 0.15
_PAUSE_SECONDS, _IDLE_SECONDS = 0.25, 0.5


def print_footprints(files: Sequence[tuple[str, str]], threads: int, processes: int) -> bool:
    """Prints the table of memory and of opening. Its results are checked by that of speed."""
    caption = (
        f"Each figure is the median of fresh processes ({processes}) that open a model with "
        f"threads = {threads} and run it {footprint.RUNS} times. Peak is the resident memory of "
        "the whole process, and Ready the time to open and give a first result. Bold marks a loss."
    )
    kinds = ("peak MiB", "open ms", "ready ms")
    print_head(caption, ["Model"], [f"{who} {kind}" for kind in kinds for who in ("Plait", "ORT")])
    for workload, suffix in files:
        path, feeds = model_file(WORKLOADS[workload].model, suffix), WORKLOADS[workload].feeds()
        samples: dict[str, list[tuple[float, float, float]]] = {each: [] for each in RUNTIMES}
        for _, runtime in itertools.product(range(processes), RUNTIMES):
            took = footprint.measure(runtime, path, threads, feeds)
            sample = took.peak_bytes / 2**20, took.open_seconds * 1e3, took.ready_seconds * 1e3
            samples[runtime].append(sample)
        medians = (map(median, zip(*each, strict=True)) for each in samples.values())
        cells = (
            (figure(ours, bold=ours > theirs), figure(theirs))
            for ours, theirs in zip(*medians, strict=True)
        )
        print_row(name_of(workload, suffix), *itertools.chain(*cells))
    return True


def print_load(files: Sequence[tuple[str, str]], threads: Sequence[int], rounds: int) -> bool:
    """Prints the table of concurrent callers and of idleness, and returns whether all agreed."""
    caption = (
        f"{_CALLERS} Python threads call one session at once. Speed is Plait's runs a second over "
        f"ORT's. Idle is the share of a processor in use from {_PAUSE_SECONDS} s after a run."
    )
    figures = ("Threads", "Speed", "Plait runs/s", "ORT runs/s", "Plait idle", "ORT idle")
    print_head(caption, ["Model"], figures)
    agreed = [_load(*file, count, rounds) for file, count in itertools.product(files, threads)]
    return all(agreed)


def _load(workload: str, suffix: str, threads: int, rounds: int) -> bool:
    label = name_of(workload, suffix), str(threads)
    with gathered(workload, suffix, threads) as field:
        if PLAIT in field.barred:
            print_row(*label, field.barred[PLAIT], *[""] * 4)
            return False
        pair, runs = (
            (field.ready[PLAIT], field.ready[ORT]),
            field.runs_in(_BLOCK_SECONDS / _CALLERS),
        )
        blocks = [functools.partial(each.ask, "crowded_seconds", _CALLERS, runs) for each in pair]
        timing.in_turns(blocks, 1)  # Each caller's memory is allocated in this one.
        seconds = timing.in_turns(blocks, rounds)
        for each in pair:
            each.begin("idle_share", _PAUSE_SECONDS, _IDLE_SECONDS)
        idle = [each.finish() for each in pair]
    speed = median(timing.speeds(*seconds))
    print_row(
        *label,
        figure(speed, bold=speed < 1),
        *(figure(1 / median(each)) for each in seconds),
        *(f"{each:.2%}" for each in idle),
    )
    return True
