"""CSV and TSV text as rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from stylejax.data.formats.options import SAMPLED, check_length
from stylejax.errors import UserError

SEPARATORS = "\t,;|"

# A row's first line, and its cells.
Row = tuple[int, list[str]]


def lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))


def placed_lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    return ((f"{path}, line {at}", line) for at, line in enumerate(lines(text), 1))


def rows(path: Path, text: str, separator: str) -> list[Row]:
    """Returns the rows that are not empty."""
    reader = csv.reader(lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    found, line = [], 1
    try:
        for cells in reader:
            found.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if separator != "\t" and "field limit" in str(error):
            # The csv module's limit is over ours, so this raises.
            check_length(f"{path}, line {line}", text)
        if separator != "\t":
            raise UserError(
                f"{path}, line {line} is not valid CSV: {error}. A cell that opens with a "
                "quotation mark must end with one, and those inside it must be doubled."
            ) from None
        found = []
    if separator == "\t" and (not found or _swallows_tabs(found)):
        found = [(at, typed.split("\t")) for at, typed in enumerate(text.split("\n"), 1)]
    return [(line, cells) for line, cells in found if filled(cells)]


def _swallows_tabs(found: list[Row]) -> bool:
    """A spreadsheet quotes its TSV cells, but in a typed file a quotation mark is just text.

    Read as a quote, it fails, or runs over a tab and leaves a row that is short or has two lines.
    """
    width = max(2, *(len(row) for _, row in found))
    tabbed = ((row, cell) for _, row in found for cell in row if "\t" in cell)
    return any(len(row) < width or "\n" in cell for row, cell in tabbed)


def opening(text: str, separator: str, count: int = SAMPLED) -> list[Row]:
    """Returns the first rows that are not empty. Each line is read alone, as it may be a title."""
    starts = ([line[: csv.field_size_limit()]] for line in lines(text))
    cut = (next(csv.reader(start, delimiter=separator, skipinitialspace=True)) for start in starts)
    return list(islice(((at, cells) for at, cells in enumerate(cut, 1) if filled(cells)), count))


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]
