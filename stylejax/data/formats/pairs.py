"""A row as one record, and the ways in which data sets spread a context over fields and marks."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from stylejax.data.formats import chats, delimited, prose
from stylejax.data.formats.columns import FIELDS, named, plain_name
from stylejax.data.formats.options import Reading, check_length
from stylejax.data.formats.unspoken import Markup, spoken
from stylejax.data.records import Dialogue, Transfer
from stylejax.data.text.normalise import is_blank
from stylejax.errors import UserError

_END_OF_TURN, _END_OF_TEXT = re.compile(r"\sEOS\s"), "<|endoftext|>"
_NO_INPUT = re.compile(r"(?i)\W*no ?input(?: required)?\W*")  # Alpaca's
_WEIGHT = re.compile(r"\s*[01]\.0 ")


@functools.lru_cache(maxsize=256)
def context_fields(names: tuple[str, ...], found: str) -> tuple[list[str], list[str]]:
    """Those of the earlier turns, the oldest first, and those that make up the last turn."""
    numbered = {
        int(match[1]): name
        for name in names
        if (match := re.fullmatch(r"context/(\d{1,3})", plain_name(name)))
    }
    earlier = [*named(names, ["history"]), *(numbered[at] for at in sorted(numbered)[::-1])]
    asked, about = named(names, ["instruction", "question"]), named(names, ["input", "context"])
    return earlier, [asked[0], about[0]] if asked and about else [found]


def whole_context(row: Mapping[str, Any], found: str) -> Any:
    """With Alpaca's and Dolly's instruction, and DialoGPT's earlier turns."""
    earlier, last = ([row[name] for name in it] for it in context_fields(tuple(row), found))
    if not earlier and not last[1:]:
        return last[0]
    earlier += [value for value in last if isinstance(value, list)]
    turns = [turn for value in earlier for it in _listed(value) for turn in _listed(it)]
    texts = (it for it in last if it and isinstance(it, str) and not _NO_INPUT.fullmatch(it))
    return [*turns, " ".join(texts)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * (value is not None)


def make_record(place: str, values: list[Any], reading: Reading) -> list[Any]:
    """The record that a row's values make, or none if one of them is empty."""
    fields, values = FIELDS[reading.kind], ["" if value is None else value for value in values]
    if reading.kind == "dialogue":
        turns = [it for it in _listed(values[0]) if not (isinstance(it, str) and is_blank(it))]
        answer = _listed(values[1])
        if answer and all(isinstance(it, dict) for it in answer):
            *earlier, values[1] = chats.turns(place, answer, reading.account) or [""]
            turns += earlier
        turns = chats.turns(place, turns, reading.account)
        values[0] = tuple(filter(None, (spoken(place, turn, "plain", reading) for turn in turns)))
    markup: Markup = "typed" if reading.kind == "style" else "plain"
    values = [
        spoken(place, check_length(place, value), markup, reading)
        if isinstance(value, str)
        else value
        for value in values
    ]
    for field, value in zip(fields, values, strict=True):
        if not isinstance(value, str | tuple):
            raise UserError(f"{place}: the {field} must be text.")
        if is_blank(value) if isinstance(value, str) else not value:
            rest = [text for it in values for text in (it if isinstance(it, tuple) else [str(it)])]
            reading.account.skip(place, f"the {field} is empty", " ".join(rest))
            return []
    if reading.kind == "style":
        return prose.read_cell(place, values[0], reading)
    return [Dialogue(*values) if reading.kind == "dialogue" else Transfer(*values)]


def without_marks(source: str, records: list[Any], reading: Reading) -> list[Any]:
    """StyleFusion's and DialoGPT's. Where a mark is rare, it is taken for a word."""
    if reading.kind != "dialogue":
        return records
    account = reading.account
    marked = sum(bool(_END_OF_TURN.search(context[0])) for context, _ in records if not context[1:])
    if marked and 20 * marked >= len(records):
        account.conversations = True
        account.note("EOS in a context separates its turns")
        records = [
            Dialogue(tuple(delimited.filled(_END_OF_TURN.split(" EOS ".join(context)))), response)
            for context, response in records
        ]
    ended = sum(_END_OF_TEXT in context[-1] + response for context, response in records)
    if 2 * ended > len(records):
        account.note(f"{_END_OF_TEXT} ends a turn")
        joined = (_END_OF_TEXT.join([*context, response]) for context, response in records)
        turns = [delimited.filled(text.split(_END_OF_TEXT)) for text in joined]
        for lone in (some[0] for some in turns if len(some) == 1):
            account.skip(source, "fewer than two turns", lone)
        records = [Dialogue(tuple(some[:-1]), some[-1]) for some in turns if some[1:]]
    if records and all(_WEIGHT.match(it) for context, last in records for it in (*context, last)):
        account.note("each turn opens with its weight")
        weighted, records = records, []
        for context, response in weighted:
            *earlier, last = (turn.strip()[4:] for turn in (*context, response))
            if response.strip()[0] == "1":
                records.append(Dialogue(tuple(earlier), last))
            else:
                account.skip(source, "a response of weight 0", " ".join([*earlier, last]))
    return records
