"""Markdown tables, printed a row at a time."""

from collections.abc import Sequence


def print_head(caption: str, labels: Sequence[str], figures: Sequence[str]) -> None:
    """Starts a table that has columns of text, and then columns of numbers."""
    print(f"\n{caption}\n")
    print_row(*labels, *figures)
    print_row(*["---"] * len(labels), *["--:"] * len(figures))


def print_row(*cells: str) -> None:
    """Prints a row at once, since the next one may be long in coming."""
    print("|", " | ".join(cells), "|", flush=True)
