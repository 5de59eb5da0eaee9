"""CSV files that are meant to be opened in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_csv(path: Path, rows: Iterable[Sequence[str | float | None]]) -> None:
    # Without the byte-order mark, Excel garbles whatever is not ASCII.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_inert, row) for row in rows)


def _inert(cell: str | float | None) -> str | float | None:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
