"""JSON and JSON Lines text as a series of items, and the fields of one."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stylejax.data.formats.columns import SPEAKER, SPOKEN, USUAL, Columns, find, named, plain_name
from stylejax.data.formats.options import Account
from stylejax.errors import UserError

SUFFIXES = (".jsonl", ".json", ".ndjson")

_OPENING = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|"[^\n]*"\s*[,\]]))')
_SPACE = re.compile(r"[\s\ufeff]*")
_LIST = re.compile(r"""(?s)\s*\[\s*(['"{\[].*['"}\]]\s*)?\]\s*""")
# NumPy prints no comma between two items, and Python would then join them.
_ITEM_END = re.compile(r"""(?s)('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\})(\s+(?=['"{]))?""")


def is_json(path: Path, opening: str) -> bool:
    """Tells JSON by the file's name, or else by how its text opens."""
    return path.suffix.lower() in SUFFIXES or bool(_OPENING.match(opening))


def items(
    path: Path,
    text: str,
    chats: bool = False,
    pair: Columns | None = None,
    account: Account | None = None,
) -> Iterator[tuple[str, Any]]:
    """Each line's value or, where the file is one list, each of its elements, with its place.

    With `chats`, a list of messages stays whole, as one conversation. With `pair`, so does an
    object that has those fields, or a line's list of texts.
    """
    values = _values(path, text)
    del text
    if (first := next(values, None)) is None:
        return
    if second := next(values, None):
        yield from (first, second)
        yield from values
        return
    listed = first[1] if pair and pick(*first, pair) else _unwrap(path, first[1], chats, account)
    texts = isinstance(listed, list) and all(isinstance(item, str) for item in listed)
    if isinstance(listed, list) and not ((chats or (pair and texts)) and _is_chat(path, listed)):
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
    return item | inner if inner else item


def text_in(value: Any) -> str:
    """Returns all the strings in a value, however deep they lie."""
    if isinstance(value, dict | list | tuple):
        return " ".join(
            filter(None, map(text_in, value.values() if isinstance(value, dict) else value))
        )
    return value if isinstance(value, str) else ""


def listed_in(cell: str) -> Any:
    """The list that pandas wrote into a table's cell, or else the cell."""
    if _LIST.fullmatch(cell):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=str, parse_float=str)
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return as_json(ast.literal_eval(_ITEM_END.sub(lambda m: m[1] + "," * bool(m[2]), cell)))
    return cell


def as_json(value: Any) -> Any:
    """As `items` gives it, with numbers and times as text."""
    if isinstance(value, dict):
        return {str(name): as_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if value is None or isinstance(value, bool) else str(value)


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


def _unwrap(path: Path, value: Any, chats: bool, account: Account | None) -> Any:
    """The list in an export such as `{"version": 1, "data": [...]}`."""
    if not isinstance(value, dict):
        return value
    if not chats and (rows := _data_frame(value)):
        return rows
    lists = {
        name: inner
        for name, inner in [*value.items(), ("chats", flat(value).get("chats.list"))]
        if isinstance(inner, list) and inner and isinstance(inner[0], dict | list)
    }
    if chats and any(_is_chat(path, inner) for inner in lists.values()):
        return value
    names = named(lists, (*USUAL["conversation"], "chats"))[:1] or list(lists)
    if len(names) > 1:
        raise UserError(
            f"{path} has several lists ({', '.join(lists)}). Put each in a file of its own, such "
            "as train.json and test.json, and give their folder."
        )
    if account and names and (rest := text_in([value[key] for key in value if key not in names])):
        account.skip(path, f"beside the list of {names[0]}", rest)
    return lists[names[0]] if names else value


def _data_frame(value: dict[str, Any]) -> list[Any] | None:
    """The rows of a table that pandas wrote by columns, by its index, or as names and data."""
    inner = list(value.values())
    if value.keys() - {"index"} == {"columns", "data"} and all(
        isinstance(it, list) for it in inner
    ):
        rows = (row for row in value["data"] if isinstance(row, list))
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in rows]
    if all(isinstance(it, dict) and it for it in inner):
        if all(map(str.isdigit, value)):
            return inner
        if all(it.keys() == inner[0].keys() for it in inner) and all(map(str.isdigit, inner[0])):
            return [{name: column[at] for name, column in value.items()} for at in inner[0]]
    even = inner[1:] and all(isinstance(it, list) and len(it) == len(inner[0]) for it in inner)
    if even and not any(isinstance(cell, dict | list) for it in inner for cell in it[:1]):
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    return None


def _is_chat(path: Path, listed: list[Any]) -> bool:
    """Whether a file's one list is a single conversation, and not a list of records."""
    if not listed or not isinstance(first := listed[0], dict):
        return bool(listed) and isinstance(first, str) and path.suffix.lower() == ".jsonl"
    names = set(map(plain_name, first))
    record = names & {*USUAL["response"], *USUAL["conversation"]}
    return bool(names & {*SPEAKER} and names & {*SPOKEN}) and not record
