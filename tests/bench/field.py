"""The rivals of one row of a table, with their results checked."""

import contextlib
import functools
import math
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bench.cache import model_file
from bench.contestant import FURTHER, ORT, PLAIT, Contestant, FailedError, Rival, entered
from bench.workloads import TOLERANCE, WORKLOADS, Results, difference

QUANTIZED_SLACK = 1.5
"""How many times ONNX Runtime's error a quantized model's may be."""


@dataclass
class Field:
    """Each rival is either ready to be timed, or has the word for why it is not."""

    ready: dict[Rival, Contestant] = field(default_factory=dict)
    barred: dict[Rival, str] = field(default_factory=dict)
    errors: dict[Rival, float] = field(default_factory=dict)  # of those that gave results

    def runs_in(self, seconds: float) -> int:
        """Returns how many of ONNX Runtime's runs fill a time. All rivals do as many."""
        runs = 1
        for _ in range(2):  # The first is slow, since the process was stopped.
            # All do them, so that their generators stay at the same token.
            times = {rival: each.ask("seconds", 0, runs) for rival, each in self.ready.items()}
            if (runs := math.ceil(seconds / times[ORT])) < 100:
                break
        return runs


@contextlib.contextmanager
def gathered(
    workload: str, suffix: str, threads: int, further: Sequence[str] = ()
) -> Iterator[Field]:
    """Opens a workload in Plait, ONNX Runtime and some of FURTHER, all at once.

    The right results are ONNX Runtime's, and for a quantized model those of the float32 one: its
    integer kernels saturate, so they only set how large an error may be.
    """
    path, exact = model_file(WORKLOADS[workload].model, suffix), WORKLOADS[workload].exact
    with contextlib.ExitStack() as stack:
        contestants = {
            rival: stack.enter_context(entered(rival, workload, path, threads))
            for rival in (ORT, PLAIT, *(FURTHER[name] for name in further))
        }
        theirs = contestants[ORT].finish()
        right = _exact_results(workload, exact) if exact else theirs
        gathering = Field({ORT: contestants.pop(ORT)}, errors={ORT: difference(theirs, right)})
        limit = max(TOLERANCE, QUANTIZED_SLACK * gathering.errors[ORT])
        for rival, contestant in contestants.items():
            try:
                error = gathering.errors[rival] = difference(contestant.finish(), right)
            except FailedError as failure:
                gathering.barred[rival], reason = "fails", textwrap.shorten(str(failure), 300)
            else:
                if error <= limit:
                    gathering.ready[rival] = contestant
                    continue
                gathering.barred[rival], reason = "wrong", f"off by {error:.1e}, over {limit:.1e}"
            print(f"{workload}, {rival.label}: {reason}", file=sys.stderr)
        yield gathering


@functools.cache
def _exact_results(workload: str, model: str) -> Results:
    with entered(ORT, workload, model_file(model, "onnx"), threads=0) as contestant:
        results: Results = contestant.finish()
    return results
