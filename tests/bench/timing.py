"""Times two rivals in turn, so that the machine's noise falls on both alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

_BLOCK_SECONDS = 0.15
_BLOCK_RUNS = 3  # at least
_PAUSE_SECONDS = 0.1  # for the other rival's spinning workers to park


@dataclass(frozen=True)
class Timing:
    """The medians, over all rounds, of each rival's seconds per run and of their ratio."""

    ours: float
    theirs: float
    speed: float  # above 1 if ours is faster


def race(ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> Timing:
    """Times a block of runs of each rival per round. They take turns to go first."""
    pairs = []
    for turn in range(rounds):
        if turn % 2:
            their_seconds, our_seconds = _block(theirs), _block(ours)
        else:
            our_seconds, their_seconds = _block(ours), _block(theirs)
        pairs.append((our_seconds, their_seconds))
    return Timing(
        ours=median(our for our, _ in pairs),
        theirs=median(their for _, their in pairs),
        speed=median(their / our for our, their in pairs),
    )


def _block(run: Callable[[], object]) -> float:
    time.sleep(_PAUSE_SECONDS)
    run()  # Wakes the workers, and refills the caches.
    seconds: list[float] = []
    end = time.perf_counter() + _BLOCK_SECONDS
    while len(seconds) < _BLOCK_RUNS or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return median(seconds)
