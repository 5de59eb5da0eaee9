"""Lines and records from text, TSV, CSV and JSON Lines files."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stylejax.errors import UserError

_SEPARATORS = {".tsv": "\t", ".csv": ","}
SUFFIXES = (*_SEPARATORS, ".jsonl")

# A header may have this many rows above it, such as a title.
_ABOVE_HEADER = 5


class Columns(NamedTuple):
    """The names that a file may give its two fields; messages use the first of each."""

    given: tuple[str, ...]
    wanted: tuple[str, ...]


class Row(NamedTuple):
    given: tuple[str, ...]
    wanted: str


class _Header(NamedTuple):
    separator: str
    line: int
    width: int
    places: list[int]


# For each column, the names that it may have.
Names = Sequence[Sequence[str]]


def read_text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"{encoding} is not a known encoding.") from None
    except UnicodeError:
        text = "\0"
    # UTF-16 without a byte-order mark is valid UTF-8, with every other character a NUL.
    if "\0" in text:
        raise UserError(
            f"{path} is not {encoding.upper()} text. Save it as such. Or, if all your files have "
            "another encoding, such as cp1252 or utf-16, name it with data.encoding (in score and "
            "survey, --encoding)."
        )
    return text


def read_rows(path: Path, encoding: str, columns: Columns) -> list[Row]:
    """The file's records. Empty rows are passed over; a row with only one field is an error."""
    text = read_text(path, encoding)
    parse = _json_rows if path.suffix.lower() == ".jsonl" else _table_rows
    rows = []
    for line, given, wanted in parse(path, text, columns):
        turns = tuple(turn for turn in given if turn.strip())
        if not turns or not wanted.strip():
            missing = columns.wanted[0] if turns else columns.given[0]
            raise UserError(
                f"{path}, line {line}: the {missing} is empty. Fill it or drop the row."
            )
        rows.append(Row(turns, wanted))
    return rows


def read_columns(
    path: Path, encoding: str, names: Sequence[str]
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the named cells of each row that is not empty."""
    text, columns = read_text(path, encoding), [[name.lower()] for name in names]
    if not (header := _find_header(text, columns)):
        raise UserError(f"{path} needs a header with the columns {', '.join(names)}.")
    return _under_header(path, text, columns, header)


def read_field(path: Path, encoding: str, name: str) -> list[str]:
    """One key of each JSON line, or one column of a table that has a header."""
    if path.suffix.lower() == ".jsonl":
        rows = _json_rows(path, read_text(path, encoding), Columns((name,), (name,)))
        return [value for _, _, value in rows]
    return [value for _, (value,) in read_columns(path, encoding, [name])]


def _json_rows(path: Path, text: str, columns: Columns) -> Iterator[tuple[int, list[str], str]]:
    for line, source in enumerate(text.split("\n"), 1):
        if not source.strip():
            continue
        try:
            record = json.loads(source)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(f"{path}, line {line} is not a JSON object on one line.")
        if (places := _find(list(record), columns)) is None:
            needed = " and ".join(dict.fromkeys(f'"{names[0]}"' for names in columns))
            raise UserError(f"{path}, line {line} needs {needed} (found: {', '.join(record)}).")
        given, wanted = (list(record.values())[place] for place in places)
        given = given if isinstance(given, list) else [given]
        if not all(isinstance(field, str) for field in (*given, wanted)):
            raise UserError(
                f"{path}, line {line}: the {columns.given[0]} and {columns.wanted[0]} must be text."
            )
        yield line, given, wanted


def _table_rows(path: Path, text: str, columns: Columns) -> Iterator[tuple[int, list[str], str]]:
    if header := _find_header(text, columns):
        for line, (given, wanted) in _under_header(path, text, columns, header):
            yield line, [given], wanted
        return
    separator = _SEPARATORS[path.suffix.lower()]
    rows = _cells(path, text, separator)
    for line, cells in rows[:1]:
        if any(_find(cells, [names]) for names in columns):
            raise UserError(
                f"{path}, line {line} looks like a header (found: {', '.join(cells)}), but needs "
                f"both a {columns.given[0]} and a {columns.wanted[0]} column, under those names."
            )
    for line, cells in rows:
        *turns, last = [cell for cell in cells if cell.strip()]
        # Only with tabs can further cells be told from a separator inside unquoted text.
        if not turns or (separator != "\t" and len(turns) > 1):
            raise UserError(
                f"{path}, line {line} is not a {columns.given[0]} and a {columns.wanted[0]} "
                f"separated by {separator!r}. For another layout, add a header with those names."
            )
        yield line, turns, last


def _under_header(
    path: Path, text: str, columns: Names, header: _Header
) -> Iterator[tuple[int, list[str]]]:
    for line, cells in _cells(path, text, header.separator):
        if line <= header.line:
            continue
        if any(cell.strip() for cell in cells[header.width :]):
            raise UserError(
                f"{path}, line {line} has more cells than the header. "
                f"Put quotes around text that contains {header.separator!r}."
            )
        cells += [""] * (header.width - len(cells))
        if _find(cells, columns) is None:
            yield line, [cells[place] for place in header.places]


def _find_header(text: str, columns: Names) -> _Header | None:
    lines = ((at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip())
    for _, (at, line) in zip(range(_ABOVE_HEADER + 1), lines, strict=False):
        for separator in "\t,;|":
            names = [name.strip('" ') for name in line.split(separator)]
            if places := _find(names, columns):
                return _Header(separator, at, len(names), places)
    return None


def _find(names: Sequence[str], columns: Names) -> list[int] | None:
    names = [name.strip().lower() for name in names]
    found = [[names.index(name) for name in known if name in names] for known in columns]
    return [places[0] for places in found] if all(found) else None


def _cells(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        if separator != "\t":
            raise UserError(f"{path}, line {reader.line_num} is not valid CSV: {error}.") from None
        rows = []
    # A spreadsheet quotes its TSV cells, but in a typed file a quotation mark is just text, and
    # reading it as a quote either fails or swallows the next tab.
    if separator == "\t" and (not rows or any("\t" in cell for _, row in rows for cell in row)):
        rows = [(at, line.split("\t")) for at, line in enumerate(text.split("\n"), 1)]
    return [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]
