"""Test sets that give a context several references: in numbered columns, or as a JSON list."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from stylejax.data.formats import json_items, tables
from stylejax.data.formats.columns import USUAL, columns, find, plain_name
from stylejax.data.formats.options import Item, Reading

# Where a file has both, a response is some system's, and a reference is the answer.
_NAMES = ("reference", "ref", "gold", *USUAL["response"], "replies", "target")

# What tells a name's columns apart, as in responses, response_2, Reply B or response.1.
_MARK = r"(?:s|[ .#]*\(?\d+\)?| [a-e])?"


def split_references(path: Path, text: str, reading: Reading) -> list[Item]:
    """Returns a context and a response for each reference, or nothing if a row has neither."""
    pairs = []
    for place, item in _items(path, text, reading):
        if not (row := json_items.flat(item)):
            continue
        if not (find(place, row, columns(reading, ["context"])) and (names := _find(row, reading))):
            return []
        given = [text for name in names for text in json_items.as_list(row.pop(name)) if text]
        others = {name: value for name, value in row.items() if plain_name(name) != "response"}
        pairs += [(place, others | {"response": reference}) for reference in given or [""]]
    return pairs


def _items(path: Path, text: str, reading: Reading) -> Iterable[Item]:
    if path.suffix.lower() in (".json", ".jsonl"):
        return json_items.items(path, text, chats=True)
    header = tables.find_header(path, text, columns(reading, ["context"]))
    if not header or reading.data.header is False or not _find(header.names, reading):
        return []
    return tables.items(path, text, header)


def _find(names: Collection[str], reading: Reading) -> list[str]:
    """Returns the names of the columns that hold references."""
    for known in filter(None, (reading.data.columns.response, *_NAMES)):
        pattern = re.compile(re.escape(plain_name(known)) + _MARK)
        if found := [name for name in names if pattern.fullmatch(plain_name(name))]:
            return found
    return []
