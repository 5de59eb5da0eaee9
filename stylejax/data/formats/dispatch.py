"""One file as records, by the reader that its name and its text call for."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from stylejax.data.formats import chats, delimited, json_items, logs, prose, subtitles, tables
from stylejax.data.formats.columns import columns, message_columns
from stylejax.data.formats.contents import SAMPLED, kind_of_values
from stylejax.data.formats.exports import ANY
from stylejax.data.formats.headerless import read_headless
from stylejax.data.formats.markdown import without_markup
from stylejax.data.formats.messages import Message, make_records
from stylejax.data.formats.objects import read_objects
from stylejax.data.formats.options import Reading, read_bytes
from stylejax.data.formats.pairs import make_record, without_marks
from stylejax.data.formats.references import split_references
from stylejax.data.formats.scripts import read_script
from stylejax.data.formats.unread import check_opening
from stylejax.data.records import Sentence
from stylejax.errors import UserError

JSON, TABLES, PARQUET = (".jsonl", ".json", ".ndjson"), (".tsv", ".csv"), ".parquet"
TEXT = (".txt", ".text", ".md", ".srt", ".vtt", ".fountain", ".log", "")

END_OF_UTTERANCE = "__eou__"

# A spreadsheet puts quotes around a line of a transcript that has a comma.
_QUOTED_LINE = re.compile(r'(?m)^"(?=[^"\n]{1,80}: )((?:[^"]|"")++)"[,;\t]*$')


def read_file(path: Path, reading: Reading) -> list[Any]:
    if (suffix := path.suffix.lower()) == PARQUET:
        return read_objects(str(path), _parquet_rows(path), reading)
    text = reading.text(path)
    if reading.stream == "test" and (found := split_references(path, text, reading)):
        return read_objects(str(path), found, reading)
    if suffix in JSON:
        pair = columns(reading) if reading.kind == "dialogue" else None
        items = json_items.items(path, text, pair=pair)
        del text  # which is as large as all its messages
        return read_objects(str(path), items, reading)
    if suffix == ".md":
        text = without_markup(path, text, reading.account)
    # With `data.prose`, the user has said what a text file is.
    settled = reading.kind == "style" and reading.data.prose is not None and not reading.speaker
    if suffix in TEXT and settled:
        return list(map(Sentence, prose.read_style(path, text, reading)))
    check_opening(path, text, reading)
    if reading.kind == "dialogue" and END_OF_UTTERANCE in text and suffix in TEXT:
        return _marked_dialogues(path, text, reading)
    header = _find_header(path, text, reading)
    # A table of one column may be a transcript.
    lone = header and not header.names[1:] and reading.data.prose is None
    if (lone or not header) and (messages := find_messages(path, text, reading)) is not None:
        return make_records(messages, reading)
    if header:
        return read_objects(str(path), _rows(path, text, header, reading), reading)
    if reading.kind == "style" and suffix in TEXT and not _has_columns(text):
        return list(map(Sentence, prose.read_style(path, text, reading)))
    return _headless_table(path, text, reading)


def find_messages(path: Path, text: str, reading: Reading) -> list[Message] | None:
    """Of a text file, if it says who speaks or is subtitles."""
    if reading.kind == "transfer":
        return None
    text = re.sub("[\xa0\u2000-\u200a\u202f\u3000]", " ", text)
    text = re.sub(r"\u200f|\x1b\[[\d;]*m", "", text)
    if subtitles.are_subtitles(text):
        return subtitles.read_subtitles(path, text, reading)
    is_table = path.suffix.lower() in TABLES
    lines = _QUOTED_LINE.sub(lambda line: line[1].replace('""', '"'), text)
    lines = re.sub(r"(?m)(?<![,;])[,;]++$", "", lines) if is_table else lines
    if logs.is_log(lines):
        return logs.read_log(path, lines, reading)
    if _has_columns(text) or (is_table and _is_even(text)):
        return None
    return read_script(path, lines, reading)


def _is_even(text: str) -> bool:
    """Whether some separator cuts nearly every row into cells."""
    for separator in delimited.SEPARATORS:
        cut = [
            bool(delimited.filled(row)[1:])
            for _, row in delimited.opening(text, separator, SAMPLED)
        ]
        if sum(cut) >= 0.8 * len(cut):
            return True
    return False


def _has_columns(text: str) -> bool:
    """Whether most lines have a turn's end in them, or a tab that follows no name or number."""
    lines = list(islice(filter(str.strip, delimited.lines(text)), SAMPLED))
    inner = re.compile(rf"[^\W\d].*(?<!:)\t\s*\S|{END_OF_UTTERANCE}")
    return 2 * sum(bool(inner.search(line[:2000])) for line in lines) > max(2, len(lines))


def _find_header(path: Path, text: str, reading: Reading) -> tables.Header | None:
    """Of records, of messages or of conversations."""
    if reading.data.header is False:
        return None
    layouts = [columns(reading)]
    if reading.kind != "transfer":
        layouts.append(message_columns(reading))
        if re.search(r"\[\s*['\"{]", text[:5000]):
            layouts.append(columns(reading, ["conversation"]))
    headers = filter(None, (tables.find_header(path, text, wanted) for wanted in layouts))
    header = min(headers, key=lambda it: it.line, default=None)
    # In a book, "line" may stand alone or between commas.
    if header and reading.kind == "style" and path.suffix.lower() in TEXT:
        tabbed = header.separator == "\t" and header.names[1:]
        return header if tabbed or (header.line == 1 and header.places[1:]) else None
    return header


def _rows(
    path: Path, text: str, header: tables.Header, reading: Reading
) -> Iterator[tuple[str, dict[str, Any]]]:
    for line, row in delimited.opening(text, header.separator, tables.ABOVE_HEADER):
        if line < header.line:
            reading.account.skip(f"{path}, line {line}", "above the header", " ".join(row))
    names = [name.strip() for name in header.names]
    for line, row in tables.under_header(path, text, header.whole()):
        yield f"{path}, line {line}", dict(zip(names, tables.with_lists(header, row), strict=True))


def _parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    import pyarrow
    from pyarrow import parquet

    try:
        batches = parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).iter_batches()
        for at, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield f"{path}, row {at}", json_items.as_json(row)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise UserError(f"{path} is not a Parquet file that can be read: {error}") from None


def _headless_table(path: Path, text: str, reading: Reading) -> list[Any]:
    plain = path.suffix.lower() in TEXT
    if plain and reading.kind != "style" and "\t" not in text and text.strip():
        others = ", a speaker's name before each turn, or __eou__ after it"
        raise UserError(
            f"{reading.key}: {path} must be a .tsv, .csv, .jsonl or .json file, or else have tabs "
            f"between its columns{others * (reading.kind == 'dialogue')}."
        )
    if reading.kind != "transfer" and (rows := _headless_script(path, text, reading)):
        reading.account.note(f"{path.name}: a speaker and their words in each row")
        return make_records(chats.read_rows(rows, ANY, reading.account, script=True), reading)
    if plain and reading.kind == "style":
        raise UserError(
            f"{reading.key}: {path} has several texts on a line, as a dialogue has. Give it as "
            "data.dialogue, or add a header that calls one column text. If each line is one text, "
            "set data.prose=false."
        )
    records = []
    for line, row in read_headless(path, text, reading):
        values = [row[:-1], row[-1]] if reading.kind == "dialogue" else row
        records += make_record(f"{path}, line {line}", values, reading)
    return without_marks(records, reading)


def _headless_script(path: Path, text: str, reading: Reading) -> list[tuple[str, Any]] | None:
    """Two columns, of which the first is a few names. So is the first row's, or it is a header."""
    for separator in delimited.SEPARATORS if reading.data.header is None else "":
        top = [delimited.filled(row) for _, row in delimited.opening(text, separator, SAMPLED)]
        names = [row[0] for row in top if len(row) == 2]
        if 4 * len(names) < 3 * len(top) or kind_of_values(names) != "a few repeated names":
            continue
        if names.count(names[0]) > 1 or kind_of_values([top[0][-1]]) == "text":
            rows = delimited.rows(path, text, separator)
            return [_speech(f"{path}, line {line}", row, separator) for line, row in rows]
    return None


def _speech(place: str, row: list[str], separator: str) -> tuple[str, dict[str, str]]:
    *speaker, said = delimited.filled(row)
    if speaker[1:]:
        raise UserError(
            f"{place} has more than a speaker and their words. Put quotes around text that "
            f"contains {separator!r}."
        )
    return place, {"speaker": "".join(speaker), "text": said}


def _marked_dialogues(path: Path, text: str, reading: Reading) -> list[Any]:
    reading.account.note(f"{path.name}: a conversation a line, with {END_OF_UTTERANCE}")
    records = []
    for line, said in enumerate(delimited.lines(text), 1):
        turns = delimited.filled(said.split(END_OF_UTTERANCE))
        messages = chats.read_list(f"{path}, line {line}", turns, reading.account)
        records += make_records(messages, reading)
    return records
