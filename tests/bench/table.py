"""Markdown tables, printed a row at a time."""

from collections.abc import Sequence

import numpy as np


def print_head(caption: str, labels: Sequence[str], figures: Sequence[str]) -> None:
    """Starts a table that has columns of text, and then columns of numbers."""
    print(f"\n{caption}\n")
    print_row(*labels, *figures)
    print_row(*["---"] * len(labels), *["--:"] * len(figures))


def print_row(*cells: str) -> None:
    """Prints a row at once, since the next one may be long in coming."""
    print("|", " | ".join(cells), "|", flush=True)


def figure(number: float, bold: bool = False) -> str:
    """Returns a number to three digits."""
    text = np.format_float_positional(number, precision=3, fractional=False, trim="-")
    return f"**{text}**" if bold else text


def name_of(workload: str, suffix: str) -> str:
    """Returns the label of a row, which names the format unless it is ONNX."""
    return f"{workload}.{suffix}".removesuffix(".onnx")
