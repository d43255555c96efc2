"""Draws the table of speed: `chart.py FILE.svg`, with its rows as JSON on standard input.

It runs in the environment of rivals-requirements.txt.
"""

import json
import sys
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

_MET, _SHORT, _SLOWER = "#4a90c9", "#e8b04a", "#d1495b"
_MARKERS = {"Newest ORT": "o", "OpenVINO": "D"}
_EDGE = 4  # One distant mark would squeeze all else.


def _panel(axes: Any, models: list[str], rows: list[dict[str, Any]]) -> None:
    bars: dict[tuple[str, str], list[tuple[int, float]]] = {}
    for row in rows:
        speed = row["speeds"]["ORT"]
        kind = ("ORT, target met", _MET)
        if speed < row["target"]:
            kind = ("ORT, target missed", _SHORT) if speed >= 1 else ("ORT is faster", _SLOWER)
        bars.setdefault(kind, []).append((models.index(row["model"]), speed - 1))
    for (label, color), points in bars.items():
        axes.barh(*zip(*points, strict=True), left=1, color=color, label=label)

    def mark(label: str, values: dict[str, float], **style: Any) -> None:
        if values:
            axes.scatter(values.values(), list(map(models.index, values)), label=label, **style)

    mark("Target", {row["model"]: row["target"] for row in rows}, marker="|", s=150, color="black")
    for rival, marker in _MARKERS.items():
        speeds = {
            row["model"]: min(row["speeds"][rival], _EDGE) for row in rows if rival in row["speeds"]
        }
        mark(rival, speeds, marker=marker, s=20, color="white", edgecolors="black")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(ticker.LogLocator(base=2, subs=(1, 1.5)))
    axes.xaxis.set_major_formatter("{x:.3g}")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.set_xlabel(f"The rival's time over Plait's (marks stop at {_EDGE})")
    axes.set_axisbelow(True)
    axes.grid(color="#eeeeee")


def _draw(rows: list[dict[str, Any]], path: str) -> None:
    models = list(dict.fromkeys(row["model"] for row in rows))
    threads = sorted({row["threads"] for row in rows})
    figure = Figure(figsize=(10, 1.5 + 0.26 * len(models)), layout="constrained")
    (panels,) = figure.subplots(1, len(threads), sharex=True, sharey=True, squeeze=False)
    legend: dict[str, Any] = {}
    for axes, count in zip(panels, threads, strict=True):
        _panel(axes, models, [row for row in rows if row["threads"] == count])
        axes.set_title("1 thread" if count == 1 else f"{count} threads")
        legend |= {
            label: each for each, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    panels[0].set_yticks(range(len(models)), models)
    panels[0].set_ylim(len(models) - 0.4, -0.6)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=6, frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plait"}):
        figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    _draw(json.load(sys.stdin), sys.argv[1])
