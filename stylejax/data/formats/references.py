"""Test sets whose contexts have several references, or the answers to a question, or neither."""

import logging
import re
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from stylejax.data.formats import json_items, tables
from stylejax.data.formats.columns import USUAL, columns, find, named, plain_name
from stylejax.data.formats.contents import Sample, kind_of_values, sample_of
from stylejax.data.formats.contexts import turns
from stylejax.data.formats.objects import read_objects
from stylejax.data.formats.options import Item, Reading
from stylejax.data.formats.pairs import context_fields, whole_context
from stylejax.data.records import Case
from stylejax.errors import UserError

# Where a file has both, a response is some system's, and a reference is the right one.
_NAMES = ("reference", "ref", "gold", *USUAL["response"], "replies", "target")

# This ending tells a name's columns apart, as in responses, response_2, Reply B or response.1.
_MARK = r"(?:s|[ .#]*\(?\d+\)?| [a-e])?"

log = logging.getLogger(__name__)


def read_test_rows(path: Path, text: str, reading: Reading) -> list[Any]:
    """Returns the records of JSON or a table that names a context in each row, or else nothing."""
    rows = [(at, row) for at, item in _items(path, text, reading) if (row := json_items.flat(item))]
    if not (rows and all(find(at, row, columns(reading, ["context"])) for at, row in rows)):
        return []
    sample, pairs = sample_of(row for _, row in rows), []
    if _find_answers(sample) or _has_only_contexts(sample, reading):
        cells = (row[name] for _, row in rows for name in _find_answers(row))
        if listed := [cell for cell in cells if isinstance(cell, str) and ", " in cell]:
            log.warning("%s: %r is one answer. Put | between several.", path, listed[0])
        found = [_case(place, row, reading) for place, row in rows]
        return reading.account.sift(path, "the context is empty", found, lambda c: not c.context)
    if named(sample, ["question"]) and named(sample, ["answer"]):
        log.info("%s: its answer is a reference reply. For answer_accuracy, name it answers.", path)
    for place, row in rows:
        if not (names := _find(row, reading)):
            return []
        given = [text for name in names for text in json_items.as_list(row.pop(name)) if text]
        others = {name: value for name, value in row.items() if plain_name(name) != "response"}
        pairs += [(place, others | {"response": reference}) for reference in given or [""]]
    return read_objects(path, pairs, reading)


def _items(path: Path, text: str, reading: Reading) -> Iterable[Item]:
    if path.suffix.lower() in json_items.SUFFIXES:
        return json_items.items(path, text, chats=True)
    header = tables.find_header(path, text, columns(reading, ["context"]))
    if not header or reading.data.header is False:
        return []
    is_sure = header.line == 1 or _find(header.names, reading)
    return tables.items(path, text, header) if is_sure else []


def _has_only_contexts(sample: Sample, reading: Reading) -> bool:
    """Tells whether rows have no replies.

    Other text may be replies under a name that we do not know, and a message is a chat's.
    """
    context = named(sample, columns(reading, ["context"])["context"])[0]
    others = sample.keys() - {*chain(*context_fields(tuple(sample), context))}
    has_text = any(kind_of_values(sample[name]) in ("text", "lists") for name in others)
    return not (has_text or _find(sample, reading) or named([context], ["message", "user"]))


def _case(place: str, row: dict[str, Any], reading: Reading) -> Case:
    def values(names: list[str]) -> tuple[str, ...]:
        found = [value for name in names for value in json_items.as_list(row.pop(name))]
        if not all(isinstance(value, str) for value in found):
            raise UserError(f"{place}: the {names[0]} must be text, or a list of texts.")
        return tuple(filter(str.strip, found))

    context = turns(place, whole_context(row, *find(place, row, columns(reading, ["context"]))))
    for name in (names := _find_answers(row)):
        if isinstance(row[name], str):
            row[name] = re.split(r"\s*[|;]\s*", row[name])
    answers = values(names)
    return Case(tuple(filter(str.strip, context)), values(_find(row, reading)), answers=answers)


def _find_answers(names: Collection[str]) -> list[str]:
    """Returns the names of the columns that hold answers. Beside `answers`, `answer_2` is one."""
    own = _matching(names, f"answers{_MARK}")
    return own and own + _matching(names, r"answer ?\d+")


def _find(names: Collection[str], reading: Reading) -> list[str]:
    """Returns the names of the columns that hold references."""
    for known in filter(None, (reading.data.columns.response, *_NAMES)):
        if found := _matching(names, re.escape(plain_name(known)) + _MARK):
            return found
    return []


def _matching(names: Collection[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, plain_name(name))]
