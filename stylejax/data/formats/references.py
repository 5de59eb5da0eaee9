"""Test sets that give a context several references: in numbered columns, or as a JSON list."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stylejax.data.formats import json_items, tables
from stylejax.data.formats.columns import USUAL, columns, find, plain_name
from stylejax.data.formats.options import Reading

# Where a file has both, a response is some system's, and a reference is the answer.
_NAMES = ("reference", "ref", "gold", *USUAL["response"], "replies", "target")

# What tells a name's columns apart, as in responses, response_2, Reply B or response.1.
_MARK = r"(?:s|[ .#]*\(?\d+\)?| [a-e])?"

# A row's place, its fields' names, which may repeat, and their values.
_Row = tuple[str, Sequence[str], Sequence[Any]]


def split_references(path: Path, text: str, reading: Reading) -> list[tuple[str, Any]] | None:
    """A context and a response for each reference. None if the file has no such fields."""
    pairs = []
    for place, names, values in _rows(path, text, reading):
        context = find(place, names, columns(reading, ["context"]))
        if not (context and (places := _reference_places(names, reading))):
            return None
        given = [it if isinstance(it := values[at], list) else [it] for at in places]
        references = [it for some in given for it in some if it] or [""]
        others = {
            name: value
            for at, (name, value) in enumerate(zip(names, values, strict=True))
            if at not in places and plain_name(name) != "response"
        }
        pairs += [(place, others | {"response": it}) for it in references]
    return pairs or None


def _rows(path: Path, text: str, reading: Reading) -> list[_Row]:
    if path.suffix.lower() in (".json", ".jsonl"):
        items = [(at, json_items.flat(it)) for at, it in json_items.items(path, text, chats=True)]
        return [(place, list(fields), list(fields.values())) for place, fields in items if fields]
    header = tables.find_header(path, text, columns(reading, ["context"]))
    if not header or reading.data.header is False or not _reference_places(header.names, reading):
        return []
    rows = tables.under_header(path, text, header.whole())
    return [(f"{path}, line {at}", header.names, tables.with_lists(header, it)) for at, it in rows]


def _reference_places(names: Sequence[str], reading: Reading) -> list[int]:
    plain = list(map(plain_name, names))
    for name in filter(None, (reading.data.columns.response, *_NAMES)):
        pattern = re.compile(re.escape(plain_name(name)) + _MARK)
        if places := [at for at, each in enumerate(plain) if pattern.fullmatch(each)]:
            return places
    return []
