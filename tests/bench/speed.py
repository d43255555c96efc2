"""The table of speed on real models."""

import functools
import itertools
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import limits, timing
from bench.cache import rivals_python
from bench.contestant import FURTHER, ORT, PLAIT, Rival
from bench.field import gathered
from bench.table import figure, name_of, print_head, print_row
from bench.workloads import WORKLOADS

_CAPTION = (
    "Under each rival is its time over Plait's, in bold where ORT's is short of the target. "
    "Plait's twin shows the noise. Limit is Plait's share of the FMA peak or, for weights that "
    "exceed the cache, of the memory's bandwidth, whichever is higher; Winograd and integer "
    "kernels can pass 100%. Difference is the largest error, as a share of the largest output; "
    "for a quantized model it is from float32, and ORT's follows."
)
_BLOCK_SECONDS = 0.05


@dataclass(frozen=True)
class _Row:
    name: str
    threads: int
    target: float
    speeds: dict[Rival, float]
    flops_a_second: float
    bytes_a_second: float


def print_table(
    files: Sequence[tuple[str, str]],
    threads: Sequence[int],
    further: Sequence[str],
    rounds: int,
    chart: Path | None,
) -> bool:
    """Prints a row for each file and count of threads, and returns whether Plait's were right."""
    rivals = [ORT, *(FURTHER[name] for name in further)]
    figures = ["Threads", "Target", *(rival.label for rival in rivals), "Plait ms", "ORT ms"]
    print_head(_CAPTION, ["Model"], [*figures, "Limit", "Difference"])
    measured = [
        _measure(*file, count, further, rounds) for file, count in itertools.product(files, threads)
    ]
    rows = [row for row in measured if row]
    for count in threads:
        if same := [row for row in rows if row.threads == count]:
            print(
                f"\nWith threads = {count}, the machine's peak was "
                f"{median(row.flops_a_second for row in same) / 1e9:.0f} GFLOP/s, and its memory "
                f"gave {median(row.bytes_a_second for row in same) / 1e9:.1f} GB/s."
            )
    if chart and rows:
        _draw(rows, chart)
    return all(measured)


def _measure(
    workload: str, suffix: str, threads: int, further: Sequence[str], rounds: int
) -> _Row | None:
    """Prints one row, and returns it unless Plait is barred."""
    name, target = name_of(workload, suffix), WORKLOADS[workload].target
    label = (name, str(threads), f"{target:g}")
    work = limits.work_of(workload)
    with gathered(workload, suffix, threads, further) as field:
        if PLAIT in field.barred:
            print_row(*label, field.barred[PLAIT], *[""] * (len(further) + 4))
            return None
        runs = field.runs_in(_BLOCK_SECONDS)
        # An untimed run wakes the workers and refills the caches, which a long run hardly feels.
        blocks = [
            functools.partial(contestant.ask, "seconds", int(runs > 1), runs)
            for contestant in field.ready.values()
        ]
        blocks.append(functools.partial(limits.flops_a_second, threads))
        blocks.append(functools.partial(limits.bytes_a_second, threads))
        *times, flop_rates, byte_rates = timing.in_turns(blocks, rounds)
    seconds = dict(zip(field.ready, times, strict=True))
    ours = seconds.pop(PLAIT)
    speeds = {rival: median(timing.speeds(ours, theirs)) for rival, theirs in seconds.items()}
    cells = field.barred | {rival: f"{speed:.2f}" for rival, speed in speeds.items()}
    share, limit = max(
        (median(timing.speeds(ours, [amount / rate for rate in rates])), limit)
        for limit, amount, rates in (
            ("FMA", work.flops, flop_rates),
            ("memory", work.streamed_bytes(), byte_rates),
        )
    )
    shown = (PLAIT, ORT) if WORKLOADS[workload].exact else (PLAIT,)
    print_row(
        *label,
        cells[ORT] if speeds[ORT] >= target else f"**{cells[ORT]}**",
        *(cells[FURTHER[each]] for each in further),
        *(figure(median(each) * 1e3) for each in (ours, seconds[ORT])),
        f"{share:.0%} {limit}",
        ", ".join(f"{field.errors[rival]:.1e}" for rival in shown),
    )
    return _Row(name, threads, target, speeds, median(flop_rates), median(byte_rates))


def _draw(rows: Sequence[_Row], path: Path) -> None:
    points = [
        {
            "model": row.name,
            "threads": row.threads,
            "target": row.target,
            "speeds": {rival.label: speed for rival, speed in row.speeds.items()},
        }
        for row in rows
    ]
    command: list[Path | str] = [rivals_python(), "-I", Path(__file__).with_name("chart.py"), path]
    subprocess.run(command, input=json.dumps(points), text=True, check=True)
