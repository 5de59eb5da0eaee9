"""A table as records: by its header or, if it has none, by the order of its columns."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stylejax.data.formats import delimited, tables
from stylejax.data.formats.columns import USUAL, columns, message_columns, plain_name
from stylejax.data.formats.contents import (
    GREETINGS,
    SAMPLED,
    Sample,
    kind_of_values,
    missing,
    sample_of,
)
from stylejax.data.formats.objects import read_objects
from stylejax.data.formats.options import Reading
from stylejax.data.formats.pairs import make_record, without_marks
from stylejax.data.formats.tables import ABOVE_HEADER, Header, usual_separator
from stylejax.errors import UserError

SUFFIXES = (".tsv", ".csv")

_LABEL = re.compile(r"\s*(?:[\w#:()-]+(?:[ ./][\w#()-]+){0,2})?\s*")
_HEADER_WORDS = {name for names in USUAL.values() for name in names}
_HEADER_WORDS |= {"id", "speaker", "utterance", "column", "col", "src", "tgt"}


def read_table(path: Path, text: str, reading: Reading) -> list[Any]:
    if header := find_header(path, text, reading) or _speaker_and_text(text, reading):
        return read_objects(str(path), _rows(path, text, header, reading), reading)
    is_text = path.suffix.lower() not in SUFFIXES and not reading.setting(reading.data.format, path)
    if is_text and reading.kind == "style":
        raise UserError(
            f"{reading.key}: {path} has several texts on a line, as a dialogue has. Give it as "
            "data.dialogue, or add a header that calls one column text. If each line is one text, "
            f"set data.format.{reading.stream}=lines."
        )
    if is_text and "\t" not in text and text.strip():
        others = ", a speaker's name before each turn, or __eou__ after it"
        raise UserError(
            f"{reading.key}: {path} must be a .tsv, .csv, .jsonl or .json file, or else have tabs "
            f"between its columns{others * (reading.kind == 'dialogue')}. If it is so, name its "
            f"reader with data.format.{reading.stream}."
        )
    records = []
    for line, row in _by_position(path, text, reading):
        values = [row[:-1], row[-1]] if reading.kind == "dialogue" else row
        records += make_record(f"{path}, line {line}", values, reading)
    return without_marks(str(path), records, reading)


def find_header(path: Path, text: str, reading: Reading) -> Header | None:
    """Returns the first row that names the columns of records, messages or conversations."""
    if reading.data.header is False:
        return None
    layouts = [columns(reading)]
    if reading.kind != "transfer":
        layouts.append(message_columns(reading))
        if re.search(r"\[\s*['\"{]", text[:5000]):
            layouts.append(columns(reading, ["conversation"]))
    headers = filter(None, (tables.find_header(path, text, wanted) for wanted in layouts))
    return min(headers, key=lambda header: header.line, default=None)


def _speaker_and_text(text: str, reading: Reading) -> Header | None:
    """Returns a header for two columns that have none, if the first holds a few names."""
    for separator in delimited.SEPARATORS * (
        reading.data.header is None and reading.kind != "transfer"
    ):
        top = [delimited.filled(row) for _, row in delimited.opening(text, separator, SAMPLED)]
        names = [row[0] for row in top if len(row) == 2]
        spoken = 4 * len(names) >= 3 * len(top) and kind_of_values(names) == "a few repeated names"
        if spoken and (names.count(names[0]) > 1 or kind_of_values([top[0][-1]]) == "text"):
            return Header(separator, 0, ["speaker", "text"], [0, 1])
    return None


def _rows(path: Path, text: str, header: Header, reading: Reading) -> Iterator[tuple[str, Any]]:
    for line, row in delimited.opening(text, header.separator, ABOVE_HEADER):
        if line < header.line:
            reading.account.skip(f"{path}, line {line}", "above the header", " ".join(row))
    names = [name.strip() for name in header.names]
    for line, row in tables.under_header(path, text, header.whole()):
        yield f"{path}, line {line}", dict(zip(names, tables.with_lists(header, row), strict=True))


def _by_position(path: Path, text: str, reading: Reading) -> Iterator[delimited.Row]:
    """Yields each row's cells. With tabs, a pair may have further ones for earlier turns."""
    wanted = columns(reading)
    if not delimited.opening(text, usual_separator(path), 1):
        return
    separator = _separator(path, text, len(wanted))
    # Only with tabs can further cells be told from a separator inside unquoted text.
    turns = separator == "\t" and reading.kind == "dialogue"
    _check_top(path, delimited.opening(text, separator, SAMPLED), turns, reading)
    rows = delimited.rows(path, text, separator)[bool(reading.data.header) :]
    reading.account.note(f"{path.name}: columns by position, separated by {separator!r}")
    # A spreadsheet may have empty columns to the left of the text.
    margin = min((next(at for at, c in enumerate(row) if c.strip()) for _, row in rows), default=0)
    for line, row in rows:
        filled = delimited.filled(row)
        if len(row) < len(wanted) or (len(filled) > len(wanted) and not turns):
            raise UserError(
                f"{path}, line {line} is not a {' and a '.join(wanted)}"
                f"{f' separated by {separator!r}' * (len(wanted) > 1)}. Put quotes around text "
                f"that contains {separator!r}. For another layout, add a header with those names."
                + " A file of pairs is data.dialogue."
                * (reading.kind == "style")
            )
        yield line, filled if len(filled) >= len(wanted) else [*row[margin:], ""][:2]


def _separator(path: Path, text: str, width: int) -> str:
    """The one that cuts the most rows into as many cells as the others, and enough of them."""

    def fit(separator: str) -> tuple[int, bool, bool]:
        sizes = [len(row) for _, row in delimited.opening(text, separator, SAMPLED)]
        enough = [size for size in sizes if size >= width]
        even = len(enough) if separator == "\t" else max(map(enough.count, enough), default=0)
        return even, separator == "\t", separator == usual_separator(path)

    if width == 1:
        return usual_separator(path)
    second, best = sorted(delimited.SEPARATORS, key=fit)[-2:]
    if 2 * fit(best)[0] < len(delimited.opening(text, best, SAMPLED)):
        return usual_separator(path)
    if best != "\t" and fit(best)[0] == fit(second)[0]:
        raise UserError(f"{path} could be separated by {best!r} or by {second!r}. Add a header.")
    return best


def _check_top(path: Path, rows: list[delimited.Row], turns: bool, reading: Reading) -> None:
    """Refuse to take a header, or a column of numbers or labels, for text."""
    wanted, data = columns(reading), reading.data
    titles = min(ABOVE_HEADER, len(rows) - 1) if len(wanted) > 1 else 0
    top = next((at for at in range(titles + 1) if len(delimited.filled(rows[at][1])) > 1), 0)
    (line, first), others = rows[top], [row for _, row in rows[top + 1 :]]
    sample: Sample = {name: [] for name in first}
    sample |= sample_of(dict(zip(first, row, strict=False)) for row in others)
    named = reading.stream != "test" and any(getattr(data.columns, field) for field in wanted)
    if named or (data.header and len(delimited.filled(first)) > len(wanted)):
        raise UserError(missing(str(path), sample, wanted))
    if data.header is None and _is_header(first, others):
        fits = turns or len(delimited.filled(first)) <= len(wanted)
        raise UserError(
            f"{missing(str(path), sample, wanted)}\nIts line {line} looks like a header. "
            f"If it is text, put a header above it{', or set data.header=false' * fits}."
        )
    if data.header is False or len(delimited.filled(first)) <= len(wanted):
        return
    for column in zip(*map(delimited.filled, others or [first]), strict=False):
        numbers = all(re.fullmatch(r"[\d:/. T-]+", cell) for cell in column)
        labels = all(map(_LABEL.fullmatch, column)) and 2 * len(set(column)) <= len(column)
        if numbers or labels:
            raise UserError(
                f"{path} has a column of {'numbers' if numbers else 'labels'}, and no header to "
                f"say which columns are text. Add one that names the {' and the '.join(wanted)}"
                f"{', or the speaker and the text' * ('source' not in wanted)}."
                + " If all are text, set data.header=false."
                * turns
            )


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """It has only labels, and either a header's words, or words unlike the sentences under it."""
    if not all(map(_LABEL.fullmatch, first)):
        return False
    below = {word for row in others for word in _words(row)}
    if (_words(first) & _HEADER_WORDS) - below or "_" in "".join(first):
        return True
    if _words(first) <= below or _words(first) & GREETINGS:
        return False
    return 2 * sum(not all(map(_LABEL.fullmatch, row)) for row in others) >= max(1, len(others))


def _words(row: list[str]) -> set[str]:
    return set(re.findall(r"[^\W\d]+", plain_name(" ".join(row))))
