"""Tables with a header, and the one-column files that `score` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stylejax.data.formats import delimited, json_items
from stylejax.data.formats.columns import Columns, find
from stylejax.data.formats.options import read_text
from stylejax.errors import UserError

SUFFIXES = (".tsv", ".csv", ".jsonl")

# A header may have this many rows above it, such as a title.
ABOVE_HEADER = 5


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


def read_field(path: Path, encoding: str, name: str) -> list[str]:
    """One key of each JSON line, or one column of a table that has a header."""
    if path.suffix.lower() != ".jsonl":
        return [value for _, (value,) in read_columns(path, encoding, [name])]
    values = []
    for place, item in json_items.items(path, read_text(path, encoding)):
        found = json_items.pick(place, item, {name: (name,)})
        if not (found and isinstance(found[0], str)):
            raise UserError(f'{place} needs "{name}", as text.')
        values += found
    return values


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
    for line, row in delimited.rows(path, below, header.separator):
        if delimited.filled(row[len(names) :]):
            raise UserError(
                f"{path}, line {line} has more cells than the header. "
                f"Put quotes around text that contains {header.separator!r}."
            )
        row += [""] * (len(names) - len(row))
        # Files that were joined end to end repeat their header.
        if any(row[at].strip().removeprefix("\ufeff") != names[at] for at in header.places):
            yield line, [row[at] for at in header.places]
