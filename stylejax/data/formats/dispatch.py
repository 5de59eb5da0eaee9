"""One file, or one series of objects, as records."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stylejax.data.formats import chats, delimited, json_items, prose, tables
from stylejax.data.formats.columns import FIELDS, columns, missing
from stylejax.data.formats.headerless import read_headless
from stylejax.data.formats.options import Reading, check_length
from stylejax.data.formats.references import split_references
from stylejax.data.records import Dialogue, Sentence, Transfer, pairs
from stylejax.data.text.normalise import is_blank
from stylejax.errors import UserError

JSON, TABLES, TEXT = (".jsonl", ".json"), (".tsv", ".csv"), (".txt", ".text", ".md", "")

END_OF_UTTERANCE, _END_OF_TURN = "__eou__", re.compile(r"\sEOS\s")


def read_file(path: Path, reading: Reading) -> list[Any]:
    text, suffix = reading.text(path), path.suffix.lower()
    if reading.stream == "test" and (found := split_references(path, text, reading)):
        return read_objects(found, reading)
    if suffix in JSON:
        paired = reading.data.columns.context or reading.data.columns.response
        items = json_items.items(path, text, chats=reading.kind == "dialogue" and not paired)
        return read_objects(items, reading)
    if reading.kind == "style" and suffix not in TABLES:
        return list(map(Sentence, prose.read_style(path, text, reading)))
    if reading.kind == "dialogue" and END_OF_UTTERANCE in text and suffix not in TABLES:
        return list(_marked_dialogues(path, text, reading))
    return _split_turns(list(_table(path, text, reading)), reading)


def read_objects(items: Iterable[tuple[str, Any]], reading: Reading) -> list[Any]:
    wanted, chat = columns(reading), columns(reading, ["conversation"])
    dialogue, own = reading.kind == "dialogue", reading.data.columns.conversation
    records: list[Any] = []
    for place, item in items:
        if item in (None, {}, []):
            continue
        values = json_items.pick(place, item, wanted)
        listed = json_items.pick(place, item, chat) if dialogue and (own or not values) else None
        if dialogue and isinstance(messages := listed[0] if listed else item, list):
            records += _conversation(place, messages, reading)
        elif values and not (dialogue and own and reading.stream != "test"):
            records += _record(place, values, reading)
        elif isinstance(item, dict):
            raise UserError(missing(place, list(json_items.flat(item)), _meant(item, reading)))
        elif reading.kind == "style":
            records += _record(place, [item], reading)
        else:
            raise UserError(f"{place} is not a JSON object.")
    return _split_turns(records, reading)


def _meant(item: dict[str, Any], reading: Reading) -> dict[str, tuple[str, ...]]:
    """The columns to ask for: a conversation, if that is what the object seems to hold."""
    wanted, chat = columns(reading), columns(reading, ["conversation"])
    if reading.kind != "dialogue" or json_items.pick("", item, chat):
        return wanted
    partly = any(json_items.pick("", item, {field: names}) for field, names in wanted.items())
    lists = any(isinstance(value, list) for value in json_items.flat(item).values())
    return chat if reading.data.columns.conversation or (lists and not partly) else wanted


def _table(path: Path, text: str, reading: Reading) -> Iterator[Any]:
    wanted = columns(reading)
    header = None if reading.data.header is False else tables.find_header(path, text, wanted)
    if header:
        used = [f"{f} is {header.names[at]!r}" for f, at in zip(wanted, header.places, strict=True)]
        reading.account.notes.append(f"{path.name}: {', '.join(used)}")
        for line, row in delimited.opening(text, header.separator, tables.ABOVE_HEADER):
            if line < header.line:
                reading.account.skip(f"{path}, line {line}", "above the header", " ".join(row))
    elif path.suffix.lower() in TEXT and "\t" not in text and text.strip():
        raise UserError(
            f"{reading.key}: {path} must be a .tsv, .csv, .jsonl or .json file, or else have tabs "
            f"between its columns{' or __eou__ after each turn' * (reading.kind == 'dialogue')}."
        )
    rows = tables.under_header(path, text, header) if header else read_headless(path, text, reading)
    for line, row in rows:
        values = [row[:-1], row[-1]] if reading.kind == "dialogue" else row
        yield from _record(f"{path}, line {line}", values, reading)


def _marked_dialogues(path: Path, text: str, reading: Reading) -> Iterator[Dialogue]:
    reading.account.notes.append(f"{path.name}: a conversation a line, with {END_OF_UTTERANCE}")
    for line, said in enumerate(delimited.lines(text), 1):
        if turns := delimited.filled(said.split(END_OF_UTTERANCE)):
            yield from _conversation(f"{path}, line {line}", turns, reading)


def _conversation(place: str, messages: list[Any], reading: Reading) -> list[Dialogue]:
    reading.account.conversations = True
    turns = chats.turns(place, messages, reading.account)
    if len(turns) < 2:
        reading.account.skip(place, "fewer than two turns", "".join(turns))
    return pairs(turns)


def _record(place: str, values: list[Any], reading: Reading) -> list[Any]:
    """The record that a row's values make, or none if one of them is empty."""
    fields, values = FIELDS[reading.kind], ["" if value is None else value for value in values]
    if reading.kind == "dialogue":
        given = values[0] if isinstance(values[0], list) else [values[0]]
        turns = [turn for turn in given if not (isinstance(turn, str) and is_blank(turn))]
        values[0] = tuple(chats.turns(place, turns, reading.account))
    for field, value in zip(fields, values, strict=True):
        if not isinstance(value, str | tuple):
            raise UserError(f"{place}: the {field} must be text.")
        if is_blank(check_length(place, value)) if isinstance(value, str) else not value:
            rest = [text for it in values for text in (it if isinstance(it, tuple) else [str(it)])]
            reading.account.skip(place, f"the {field} is empty", " ".join(rest))
            return []
    if reading.kind == "style":
        return list(map(Sentence, prose.read_cell(place, values[0], reading)))
    return [Dialogue(*values) if reading.kind == "dialogue" else Transfer(*values)]


def _split_turns(records: list[Any], reading: Reading) -> list[Any]:
    """StyleFusion's mark between turns. Where it is rare, it is taken for a word."""
    if reading.kind != "dialogue":
        return records
    marked = sum(
        any(map(_END_OF_TURN.search, context)) for context, _ in records if not context[1:]
    )
    if not marked or 20 * marked < len(records):
        return records
    reading.account.conversations = True
    reading.account.notes.append("EOS in a context separates its turns")
    return [
        Dialogue(tuple(delimited.filled(_END_OF_TURN.split(" EOS ".join(context)))), response)
        for context, response in records
    ]
