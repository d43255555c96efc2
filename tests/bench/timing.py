"""Times rivals in turn, so that the machine's noise falls on all alike."""

import functools
import time
from collections.abc import Callable, Sequence
from statistics import median

_BLOCK_SECONDS = 0.15
_BLOCK_RUNS = 3  # at least
_PAUSE_SECONDS = 0.1  # for the other rivals' spinning workers to park


def in_turns(blocks: Sequence[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Returns what each block measures in each round. They take turns to go first."""
    figures: list[list[float]] = [[] for _ in blocks]
    for first in range(rounds):
        for turn in range(len(blocks)):
            block = (first + turn) % len(blocks)
            figures[block].append(blocks[block]())
    return figures


def race(rivals: Sequence[Callable[[], object]], rounds: int) -> list[list[float]]:
    """Returns the seconds per run, in each round, of rivals that share this process."""
    return in_turns([functools.partial(_block, rival) for rival in rivals], rounds)


def speeds(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Returns a ratio for each round, which is above 1 if ours was faster."""
    return [their / our for our, their in zip(ours, theirs, strict=True)]


def once(run: Callable[[], object]) -> float:
    """Returns the seconds that one call takes."""
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def _block(run: Callable[[], object]) -> float:
    time.sleep(_PAUSE_SECONDS)
    run()  # Wakes the workers, and refills the caches.
    seconds: list[float] = []
    end = time.perf_counter() + _BLOCK_SECONDS
    while len(seconds) < _BLOCK_RUNS or time.perf_counter() < end:
        seconds.append(once(run))
    return median(seconds)
