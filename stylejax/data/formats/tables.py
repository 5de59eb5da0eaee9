"""Tables with a header, and tables of one column."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stylejax.data.formats import delimited, json_items
from stylejax.data.formats.columns import USUAL, Columns, find, plain_name
from stylejax.data.formats.options import excerpt, read_text
from stylejax.errors import UserError

# A header may have this many rows above it, such as a title.
ABOVE_HEADER = 5

_OF_TEXT = {"message", *USUAL["response"], *USUAL["text"], "source", "target"}


class Header(NamedTuple):
    separator: str
    line: int
    names: list[str]
    places: list[int]

    def whole(self) -> "Header":
        """With every column wanted."""
        return self._replace(places=list(range(len(self.names))))


def read_columns(path: Path, encoding: str, names: Sequence[str]) -> Iterator[delimited.Row]:
    """The line number and the named cells of each row that is not empty."""
    text = read_text(path, encoding)
    if not (header := find_header(path, text, {name: (name,) for name in names})):
        raise UserError(f"{path} needs a header with the columns {', '.join(names)}.")
    return under_header(path, text, header)


def lone_column(path: Path, text: str, name: str) -> list[delimited.Row]:
    """The rows of a table with no header, which must then have no other column than `name`."""
    for separator in delimited.SEPARATORS:
        rows = [row for _, row in delimited.opening(text, separator, 200)]
        if 2 * sum(len(row) > 1 for row in rows) > len(rows):
            raise UserError(
                f"{path} needs a header with a {name} column (its first row is: "
                f"{excerpt(', '.join(rows[0]))}). If it is plain lines, name it .txt."
            )
    return _lone_cells(path, text)


def unfenced(text: str) -> str:
    """Without the Markdown fence that a copy from a page or a chat leaves around it."""
    fenced = re.fullmatch(r"(?s)\s*```\w*(\n.*\n)```\s*", text)
    return fenced[1] if fenced else text


def find_header(path: Path, text: str, wanted: Columns) -> Header | None:
    headers = [
        Header(separator, line, names, places)
        for separator in sorted(
            delimited.SEPARATORS, key=lambda each: each != usual_separator(path)
        )
        for line, names in delimited.opening(text, separator, ABOVE_HEADER + 1)
        if (places := find(f"{path}, line {line}", names, wanted))
    ]
    return min(headers, key=lambda header: header.line, default=None)


def usual_separator(path: Path) -> str:
    return "," if path.suffix.lower() == ".csv" else "\t"


def under_header(path: Path, text: str, header: Header) -> Iterator[delimited.Row]:
    # Empty lines stand in for the header and what is above it, to keep the lines' numbers.
    below = "\n" * header.line + "".join(text.split("\n", header.line)[header.line :])
    names = [name.strip() for name in header.names]
    rows = delimited.rows(path, below, header.separator) if names[1:] else _lone_cells(path, below)
    for line, row in rows:
        if delimited.filled(row[len(names) :]):
            raise UserError(
                f"{path}, line {line} has more cells than the header. "
                f"Put quotes around text that contains {header.separator!r}."
            )
        row += [""] * (len(names) - len(row))
        # Files that were joined end to end repeat their header.
        if any(row[at].strip().removeprefix("\ufeff") != names[at] for at in header.places):
            yield line, [row[at] for at in header.places]


def with_lists(header: Header, cells: list[str]) -> list[Any]:
    """A cell may hold a list of messages or, where turns are expected, of texts."""
    return [
        json_items.listed_in(cell)
        if cell[:1] == "[" and (plain_name(name) not in _OF_TEXT or "role" in cell)
        else cell
        for name, cell in zip(header.names, cells, strict=True)
    ]


def _lone_cells(path: Path, text: str) -> list[delimited.Row]:
    """With one column, a comma needs no quotes, and gets none where the separator is another."""
    with contextlib.suppress(UserError):
        rows = delimited.rows(path, text, ",")
        if all(len(row) == 1 for _, row in rows):
            return rows
    return [(line, ["\t".join(row)]) for line, row in delimited.rows(path, text, "\t")]
