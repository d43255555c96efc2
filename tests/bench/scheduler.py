"""The table of what the scheduler costs and gains. Each row compares two things, A and B."""

import functools
import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench import footprint, graphs, timing
from bench.cache import model_file
from bench.graphs import Case
from bench.runtimes import RUNTIMES, open_session
from bench.table import figure, print_head, print_row
from bench.workloads import TOLERANCE, difference, sentences

_CAPTION = (
    "Each row compares A with B. Middle half is the range of the ratio over the middle half of "
    "the rounds, and the rows of a session against its twin show how much of that is noise. "
    "Planning is timed once, from opening to the end of the first run, in a fresh process."
)
_NAMES = dict(zip(RUNTIMES, ("Plait", "ORT"), strict=True))

_TRIPS = 10_000
_BRANCH_NODES = 500
_NEW_LENGTHS = range(9, 33)  # tokens
_PLANNED_NODES = (10_000, 100_000)
_PATIENCE_SECONDS = 60  # for a large graph to open and run
_LOOPING_SECONDS = 0.02  # before an endless Loop is terminated


@dataclass(frozen=True)
class _Row:
    case: str
    a: str
    b: str
    of_a: Sequence[float]  # for each round
    of_b: Sequence[float]  # empty if B did not finish
    unit: str = "ms"

    def cells(self) -> list[str]:
        scale = {"ms": 1e3, "MiB": 2**-20}[self.unit]
        a, b = (
            f"{figure(median(each) * scale)} {self.unit}" if each else "unfinished"
            for each in (self.of_a, self.of_b)
        )
        ratios = timing.speeds(self.of_a, self.of_b) if self.of_b else []
        ratio = f"{median(ratios):.2f}" if ratios else ""
        spread = "{:.2f} to {:.2f}".format(*np.percentile(ratios, [25, 75])) if ratios[1:] else ""
        return [self.case, self.a, self.b, a, b, ratio, spread]


class _WrongResultError(Exception):
    """Wrong results are not timed."""


def print_table(groups: Sequence[str], rounds: int) -> bool:
    """Prints the rows of some of GROUPS, and returns whether all results were right."""
    print_head(_CAPTION, ("Case", "A", "B"), ("Of A", "Of B", "B / A", "Middle half"))
    right = True
    for group in groups:
        try:
            for row in GROUPS[group](rounds):
                print_row(*row.cells())
        except _WrongResultError as error:
            print(f"{group}: {error}", file=sys.stderr)
            right = False
    return right


def _overhead(rounds: int) -> Iterator[_Row]:
    # The long chain shows the cost of a node where that of the call from Python counts for little.
    cases = {
        f"Loop of 2 tiny nodes, {_TRIPS:,} trips": graphs.float_loop(_TRIPS),
        f"Loop that counts to {_TRIPS:,}": graphs.counting_loop(_TRIPS),
        "Chain of 1,000 tiny nodes": graphs.chain(1000),
        "Chain of 10,000 tiny nodes": graphs.chain(10_000),
    }
    for name, case in cases.items():
        seconds = timing.race([_checked(case, runtime) for runtime in RUNTIMES], rounds)
        yield _Row(name, "Plait", "ORT", seconds[0], seconds[1])


def _branches(rounds: int) -> Iterator[_Row]:
    case = graphs.two_branches(_BRANCH_NODES)
    for runtime, name in _NAMES.items():
        two, one = timing.race([_checked(case, runtime, threads) for threads in (2, 1)], rounds)
        yield _Row("Two branches", f"{name}, 2 threads", f"{name}, 1 thread", two, one)


def _modes(rounds: int) -> Iterator[_Row]:
    cases = {
        "Chain of 1,000 tiny nodes": graphs.chain(1000),
        "Two branches": graphs.two_branches(_BRANCH_NODES),
        "MiniLM, 16 tokens": _minilm(16)[0],
    }
    for name, case in cases.items():
        modes = ("AUTO", "ORT_SEQUENTIAL", "AUTO", "ORT_PARALLEL")
        runs = [_checked(case, "plait", mode=mode) for mode in modes]
        auto, serial, twin, parallel = timing.race(runs, rounds)
        if median(timing.speeds(serial, parallel)) >= 1:
            yield _Row(name, "automatic", "serial, the better", auto, serial)
        else:
            yield _Row(name, "automatic", "parallel, the better", auto, parallel)
        yield _Row(name, "automatic", "its twin", auto, twin)


def _lengths(rounds: int) -> Iterator[_Row]:
    """Each round opens a session, and runs each length three times: new, repeated, and again.

    The mode is fixed, since the automatic one would spend the third run on trying the other.
    """
    warm_up, *cases = _minilm(_NEW_LENGTHS.start - 1, *_NEW_LENGTHS)
    session = open_session("plait", warm_up.model, threads=2)
    for case in cases:
        _check(session.run(None, case.feeds), case, "plait")

    seconds = np.zeros((3, rounds))
    for turn in range(rounds):
        session = open_session("plait", warm_up.model, threads=2, mode="ORT_PARALLEL")
        session.run(None, warm_up.feeds)
        for index in np.random.default_rng(turn).permutation(len(cases)):
            run = functools.partial(session.run, None, cases[index].feeds)
            seconds[:, turn] += [timing.once(run) / len(cases) for _ in seconds]
    new, second, third = seconds.tolist()
    name = f"MiniLM, {_NEW_LENGTHS[0]} to {_NEW_LENGTHS[-1]} tokens"
    yield _Row(name, "a new length", "its second run", new, second)
    yield _Row(name, "its third run", "its second run", third, second)


def _planning(_rounds: int) -> Iterator[_Row]:
    sizes = [f"{nodes:,} nodes" for nodes in _PLANNED_NODES]
    for shape, build in {"a chain": graphs.chain, "a wide graph": graphs.wide}.items():
        cases = [build(nodes) for nodes in _PLANNED_NODES]
        for runtime, name in _NAMES.items():
            finished = list(_footprints(cases, runtime))
            seconds = [each.ready_seconds for each in finished]
            added = [float(each.peak_bytes - each.start_bytes) for each in finished]
            for what, figures, unit in (("time", seconds, "ms"), ("memory", added, "MiB")):
                label = f"{name}'s {what} to plan {shape}"
                yield _Row(label, sizes[0], sizes[1], figures[:1], figures[1:], unit)


def _footprints(cases: Sequence[Case], runtime: str) -> Iterator[footprint.Footprint]:
    """Yields one for each case, up to the first that takes too long."""
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            path.write_bytes(case.model)
            try:
                measured = footprint.measure(runtime, path, 2, case.feeds, _PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                return
        _check(measured.results, case, runtime)
        yield measured


def _terminate(rounds: int) -> Iterator[_Row]:
    # ONNX Runtime would log each terminated run as an error.
    importlib.import_module("onnxruntime").set_default_logger_severity(4)
    case = graphs.counting_loop(_TRIPS)
    endless = {**case.feeds, "one": np.array(0)}
    delays: dict[str, list[float]] = {runtime: [] for runtime in RUNTIMES}
    sessions = {runtime: open_session(runtime, case.model, threads=2) for runtime in RUNTIMES}
    with ThreadPoolExecutor(1) as thread:
        for _ in range(rounds):
            for runtime, session in sessions.items():
                options = importlib.import_module(runtime).RunOptions()
                running = thread.submit(session.run, None, endless, options)
                time.sleep(_LOOPING_SECONDS)
                start = time.perf_counter()
                options.terminate = True
                running.exception()
                delays[runtime].append(time.perf_counter() - start)
                _check(session.run(None, case.feeds), case, runtime)
    ours, theirs = delays.values()
    yield _Row("From terminate to an endless Loop's return", "Plait", "ORT", ours, theirs)
    yield _Row("The same, at worst", "Plait", "ORT", [max(ours)], [max(theirs)])


GROUPS: dict[str, Callable[[int], Iterator[_Row]]] = {
    "overhead": _overhead,
    "branches": _branches,
    "modes": _modes,
    "lengths": _lengths,
    "planning": _planning,
    "terminate": _terminate,
}


def _minilm(*lengths: int) -> list[Case]:
    """Returns a case for each length, with ONNX Runtime's results."""
    model = model_file("minilm", "onnx").read_bytes()
    reference = open_session("onnxruntime", model, threads=2)
    return [Case(model, feeds, reference.run(None, feeds)) for feeds in map(sentences, lengths)]


def _checked(
    case: Case, runtime: str, threads: int = 2, mode: str | None = None
) -> Callable[[], object]:
    """Returns a function that runs the case on a session of its own, once its result is right."""
    run = functools.partial(open_session(runtime, case.model, threads, mode).run, None, case.feeds)
    _check(run(), case, runtime)
    return run


def _check(results: Sequence[NDArray[Any]], case: Case, runtime: str) -> None:
    if (error := difference(results, case.expected)) > TOLERANCE:
        raise _WrongResultError(f"the results of {runtime} are off by {error:.1e}")
