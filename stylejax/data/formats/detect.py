"""Telling which reader a file needs, and refusing where that cannot be told."""

import re
from itertools import islice
from pathlib import Path

from stylejax.data.formats import delimited, json_items, logs, prose, scripts, sheets, subtitles
from stylejax.data.formats.contents import SAMPLED
from stylejax.data.formats.options import Reading
from stylejax.data.formats.unread import check_opening
from stylejax.errors import UserError

END_OF_UTTERANCE = "__eou__"

# A spreadsheet puts quotes around a line of a transcript that has a comma.
_QUOTED_LINE = re.compile(r'(?m)^"(?=[^"\n]{1,80}: )((?:[^"]|"")++)"[,;\t]*$')
# A turn's end, or a tab that follows no label or number.
_COLUMNS = re.compile(rf"[^\W\d].*(?<!:)\t\s*\S|{END_OF_UTTERANCE}")
_TIMED = re.compile(r"^.{0,50}\b\d\d?:\d\d\b")


def detect_format(path: Path, text: str, reading: Reading) -> str:
    """Returns the name of the reader for a file's text."""
    if json_items.is_json(path, text[:5000]):
        return "json"
    is_table, data = path.suffix.lower() in sheets.SUFFIXES, reading.data
    style_text = reading.kind == "style" and not is_table
    # With `data.prose`, the user has said what a text file is, unless it is plainly a chat.
    settled = style_text and data.prose is not None and not reading.speakers
    if not settled:
        check_opening(path, text, reading)
    if reading.kind == "dialogue" and END_OF_UTTERANCE in text and not is_table:
        return "turns"
    header = None if settled else sheets.find_header(path, text, reading)
    # In a book, "line" may stand alone or between commas.
    if header and style_text and not (header.separator == "\t" and header.names[1:]):
        header = header if header.line == 1 and header.places[1:] else None
    # A table of one column may be a transcript.
    if (header and (header.names[1:] or data.prose is not None)) or reading.kind == "transfer":
        return "table"
    if subtitles.are_subtitles(text):
        return "subtitles"
    if logs.is_log(typed := as_typed(path, text)):
        return "chat"
    if settled:
        return "prose" if data.prose else "lines"
    if _share(_COLUMNS, text) > 0.5 or (is_table and _is_even(text)):
        return "table"
    if script := scripts.is_script(typed, reading):
        return "script"
    if header or not style_text:
        return "table"
    name = "prose" if data.quoted_speech is True or prose.is_prose(text) else "lines"
    if script is None or _share(_TIMED, text) > 0.25:
        other, sign = ("script", "a speaker's name") if script is None else ("chat", "a time")
        key = f"data.format.{reading.stream}"
        raise UserError(
            f"{reading.key}: some lines of {path} open with {sign}, so it may be a {other}, or it "
            f"may be {name}. Say which, with {key}={other} or {key}={name}."
        )
    return name


def as_typed(path: Path, text: str) -> str:
    """Returns a transcript without the marks that a terminal or a spreadsheet added to it."""
    text = re.sub("[\xa0\u2000-\u200a\u202f\u3000]", " ", text)
    text = re.sub(r"\u200f|\x1b\[[\d;]*m", "", text)
    text = _QUOTED_LINE.sub(lambda line: line[1].replace('""', '"'), text)
    is_table = path.suffix.lower() in sheets.SUFFIXES
    return re.sub(r"(?m)(?<![,;])[,;]++$", "", text) if is_table else text


def _share(pattern: re.Pattern[str], text: str) -> float:
    """Returns the share of the first lines that have the pattern. One line is too few to tell."""
    lines = list(islice(filter(str.strip, delimited.lines(text)), SAMPLED))
    found = sum(bool(pattern.search(line[:2000])) for line in lines)
    return found / len(lines) if found > 1 else 0


def _is_even(text: str) -> bool:
    """Tells whether some separator cuts nearly every row into cells."""
    tables = (delimited.opening(text, separator, SAMPLED) for separator in delimited.SEPARATORS)
    return any(
        sum(len(delimited.filled(row)) > 1 for _, row in rows) >= 0.8 * len(rows) for rows in tables
    )
