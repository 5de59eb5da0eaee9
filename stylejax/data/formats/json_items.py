"""JSON and JSON Lines text as a series of items, and the fields of one."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stylejax.data.formats.columns import SPEAKER, USUAL, WORDS, Columns, find, plain_name
from stylejax.errors import UserError

_SPACE = re.compile(r"[\s\ufeff]*")


def items(path: Path, text: str, chats: bool = False) -> Iterator[tuple[str, Any]]:
    """Each line's value or, where the file is one list, each of its elements, with its place.

    With `chats`, a list of messages stays whole, as one conversation.
    """
    values = _values(path, text)
    if (first := next(values, None)) is None:
        return
    if second := next(values, None):
        yield from (first, second)
        yield from values
        return
    listed = _unwrap(path, first[1], chats)
    if isinstance(listed, list) and not (chats and _is_chat(path, listed)):
        yield from ((f"{path}, record {at}", item) for at, item in enumerate(listed, 1))
    else:
        yield first[0], listed


def pick(place: str, item: Any, wanted: Columns) -> list[Any] | None:
    """The values of the wanted fields, if `item` has them all."""
    fields = flat(item)
    places = find(place, list(fields), wanted)
    values = list(fields.values())
    return places and [values[at] for at in places]


def flat(item: Any) -> dict[str, Any]:
    """An object's fields, with those of the objects directly inside it as `outer.inner`."""
    if not isinstance(item, dict):
        return {}
    inner = {
        f"{outer}.{name}": value
        for outer, fields in item.items()
        if isinstance(fields, dict)
        for name, value in fields.items()
    }
    return item | inner


def _values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    # A reply such as 42 is text, spelled as the file spells it.
    decoder = json.JSONDecoder(
        object_pairs_hook=_distinct, parse_int=str, parse_float=str, parse_constant=lambda _: None
    )
    end, line, counted = 0, 1, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that is cut short fails only once the next one has begun.
            at = line if path.suffix.lower() == ".jsonl" else error.lineno
            problem = error.msg.removesuffix(" at").removesuffix(" starting")
            raise UserError(f"{path}, line {at} is not valid JSON: {problem}.") from None
        except RecursionError:
            raise UserError(f"{path}, line {line} is nested too deeply.") from None
        except KeyError as error:
            raise UserError(f"{path}, from line {line}: an object has {error} twice.") from None
        yield f"{path}, line {line}", value


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise KeyError(name)
        fields[name] = value
    return fields


def _unwrap(path: Path, value: Any, chats: bool) -> Any:
    """The list in an export such as `{"version": 1, "data": [...]}`."""
    if not isinstance(value, dict):
        return value
    lists = {
        name: inner
        for name, inner in value.items()
        if isinstance(inner, list) and inner and isinstance(inner[0], dict | list)
    }
    if chats and any(_is_chat(path, inner) for inner in lists.values()):
        return value
    if len(lists) > 1:
        raise UserError(
            f"{path} has several lists ({', '.join(lists)}). Put each in a file of its own, such "
            "as train.json and test.json, and give their folder."
        )
    return next(iter(lists.values()), value)


def _is_chat(path: Path, listed: list[Any]) -> bool:
    """Whether a file's one list is a single conversation, and not a list of records."""
    if not listed or not isinstance(first := listed[0], dict):
        return bool(listed) and isinstance(first, str) and path.suffix.lower() == ".jsonl"
    names = set(map(plain_name, first))
    record = names & {*USUAL["response"], *USUAL["conversation"]}
    return bool(names & {*SPEAKER} and names & {*WORDS}) and not record
