"""The table of a model in stages on Ray, beside one session."""

import contextlib
import itertools
import os
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from statistics import median

import plait
from bench import footprint, timing
from bench.cache import model_file
from bench.cluster import LOOPBACK, add_node, inside, local_cluster, stage_actors
from bench.runtimes import open_session
from bench.table import figure, print_head, print_row
from bench.workloads import TOLERANCE, Results, difference, images

_STAGES, _TARGET = 2, 1.5
_IMAGES = 24  # that are timed in a block
_FILLING_RUNS = 3  # before those

_FIGURES = ("Speed", "Images/s", "Session images/s", "Weights", "Weights MiB", "Resident MiB")


def print_table(rounds: int) -> bool:
    """Prints it from a process that can reach only itself, and returns whether results agreed."""
    path = model_file("resnet50", "onnx")
    sys.stdout.flush()
    command = [LOOPBACK, sys.executable, "-m", __name__, path, rounds]
    return subprocess.run(list(map(str, command)), check=False).returncode == 0


def _print_table(path: Path, rounds: int) -> bool:
    session = open_session("plait", path, threads=1)
    with local_cluster("near", cpus=_STAGES) as cluster:
        caption = (
            f"ResNet-50 in {_STAGES} stages of one thread, beside one session of one thread, on a "
            "steady stream of batches. Speed is the ratio of their throughputs, and bold marks one "
            f"under {_TARGET}. Between nodes, which share this machine, tensors go through TCP. "
            "For each stage, Weights is its share of what the session has prepared, and Resident "
            "the memory of its process, with Python and Ray but without the object store."
        )
        print_head(caption, ["Balance"], ["Nodes", "Batch", *_FIGURES])
        agreed = [
            _print_rows(path, session, "cost", ["near", "near"], [1, 4], rounds),
            _print_rows(path, session, "weights", ["near", "near"], [1], rounds),
        ]
        add_node(cluster, "far", cpus=_STAGES)
        agreed.append(_print_rows(path, session, "cost", ["near", "far"], [1], rounds))
    return all(agreed)


def _print_rows(
    path: Path,
    session: plait.InferenceSession,
    balance: str,
    nodes: list[str],
    batches: list[int],
    rounds: int,
) -> bool:
    from plait.ray import Pipeline, Stage  # Only now is it safe to import Ray.

    def print_batch(batch: int) -> bool:
        label, feeds = (balance, str(len(set(nodes))), str(batch)), images(batch)
        if difference(pipeline.run(None, feeds), session.run(None, feeds)) > TOLERANCE:
            print_row(*label, "wrong", *[""] * (len(_FIGURES) - 1))
            return False
        endless = itertools.repeat(feeds)
        blocks = [
            lambda: _seconds(pipeline.run_many(None, endless), batch, _FILLING_RUNS),
            lambda: _seconds((session.run(None, each) for each in endless), batch, 1),
        ]
        seconds = timing.in_turns(blocks, rounds)
        speed, whole = median(timing.speeds(*seconds)), session.memory_usage().weights
        weights = [usage.weights for usage in pipeline.memory_usage()]
        print_row(
            *label,
            figure(speed, bold=speed < _TARGET),
            *(figure(1 / median(each)) for each in seconds),
            ", ".join(f"{each / whole:.0%}" for each in weights),
            ", ".join(figure(each / 2**20) for each in weights),
            ", ".join(figure(_resident(actor) / 2**20) for actor in stage_actors()),
        )
        return True

    stages = [Stage(resources={node: 1}) for node in nodes]
    with Pipeline(path, stages, balance=balance) as pipeline:
        return all(list(map(print_batch, batches)))


def _seconds(stream: Generator[Results, None, None], batch: int, untimed: int) -> float:
    """Returns the time for each image."""
    with contextlib.closing(stream):
        list(itertools.islice(stream, untimed))
        return timing.once(lambda: list(itertools.islice(stream, _IMAGES // batch))) / _IMAGES


def _resident(actor: object) -> int:
    status = f"{inside(actor, os.getpid)}/status"
    sizes = (footprint.proc_field(status, key) for key in ("RssAnon", "RssFile"))
    return sum(int(size.removesuffix("kB")) for size in sizes) * 1024


if __name__ == "__main__":
    sys.exit(not _print_table(Path(sys.argv[1]), int(sys.argv[2])))
