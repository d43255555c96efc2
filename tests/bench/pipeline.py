"""The table of a model in stages on Ray, beside one session."""

import functools
import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import plait
from bench import footprint, timing
from bench.cache import model_file
from bench.cluster import LOOPBACK, inside, stage_actors, two_nodes
from bench.runtimes import open_session
from bench.table import figure, print_head, print_row
from bench.workloads import TOLERANCE, WORKLOADS, Results, difference

_WORKLOAD = WORKLOADS["resnet50"]
_STAGES, _TARGET = 2, 1.5
_RUNS = 40  # in a block


def print_table(rounds: int) -> bool:
    """Prints it from a process that can reach only itself, and returns whether results agreed."""
    path = model_file(_WORKLOAD.model, "onnx")
    sys.stdout.flush()
    command = [LOOPBACK, sys.executable, "-m", __name__, path, str(rounds)]
    return subprocess.run(list(map(str, command)), check=False).returncode == 0


def _print_table(path: Path, rounds: int) -> bool:
    session, feeds = open_session("plait", path, threads=1), _WORKLOAD.feeds()
    expected = session.run(None, feeds)
    caption = (
        f"ResNet-50 in {_STAGES} stages of one thread, on a Ray node each, beside one session of "
        f"one thread. Speed is the ratio of their runs a second, over streams of {_RUNS} images "
        f"with their filling and draining; bold marks one under {_TARGET}. For each stage, Weights "
        f"is its share of the session's {figure(session.memory_usage().weights / 2**20)} MiB, "
        "and Resident its process's memory, Python and Ray included, but not the object store."
    )
    figures = ("Speed", "Runs/s", "Session runs/s", "Weights", "Weights MiB", "Resident MiB")
    print_head(caption, ["Balance"], figures)

    def alone() -> Iterable[Results]:
        return (session.run(None, feeds) for _ in range(_RUNS))

    with two_nodes(cpus=1):
        from plait.ray import Pipeline

        for balance in ("cost", "weights"):
            with Pipeline(path, _STAGES, balance=balance) as pipeline:

                def staged(pipeline: Pipeline = pipeline) -> Iterable[Results]:
                    return pipeline.run_many(None, itertools.repeat(feeds, _RUNS))

                if max(difference(results, expected) for results in staged()) > TOLERANCE:
                    print_row(balance, "wrong", *[""] * (len(figures) - 1))
                    return False
                blocks = [functools.partial(_seconds, each) for each in (staged, alone)]
                seconds = timing.in_turns(blocks, rounds)
                _print_row(balance, seconds, pipeline.memory_usage(), session.memory_usage())
    return True


def _seconds(stream: Callable[[], Iterable[Results]]) -> float:
    return timing.once(lambda: list(stream())) / _RUNS


def _print_row(
    balance: str,
    seconds: list[list[float]],
    stages: list[plait.MemoryUsage],
    whole: plait.MemoryUsage,
) -> None:
    speed = median(timing.speeds(*seconds))
    processes = [f"{inside(actor, os.getpid)}/status" for actor in stage_actors()]
    resident = [
        sum(int(footprint.proc_field(status, key).split()[0]) for key in ("RssAnon", "RssFile"))
        for status in processes
    ]
    print_row(
        balance,
        figure(speed, bold=speed < _TARGET),
        *(figure(1 / median(each)) for each in seconds),
        ", ".join(f"{stage.weights / whole.weights:.0%}" for stage in stages),
        ", ".join(figure(stage.weights / 2**20) for stage in stages),
        ", ".join(figure(kibibytes / 2**10) for kibibytes in resident),
    )


if __name__ == "__main__":
    sys.exit(not _print_table(Path(sys.argv[1]), int(sys.argv[2])))
