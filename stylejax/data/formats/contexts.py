"""The contexts that `generate` replies to: plain lines, JSON, or a table's column."""

import itertools
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stylejax.data.formats import chats, json_items, tables
from stylejax.data.formats.columns import USUAL, Columns, plain_name
from stylejax.data.formats.options import Account
from stylejax.data.records import Context
from stylejax.errors import UserError

CONTEXT: Columns = {"context": (*USUAL["context"], "contexts", "history", *USUAL["conversation"])}

_TEXTS = (*USUAL["text"], *USUAL["source"], "utterance")
_KNOWN = {"", "id", *_TEXTS, *(name for names in USUAL.values() for name in names)}

log = logging.getLogger(__name__)


def read_contexts(path: Path, arriving: Iterator[list[str]], rewrite: bool) -> Iterator[list[str]]:
    """Groups of lines become groups of contexts, with tabs between their turns.

    Only a table or a JSON document waits for the file's end. With `rewrite`, they are sentences.
    """
    names = CONTEXT["context"]
    wanted = {"context": (*_TEXTS, *names) if rewrite else (*names, *_TEXTS)}
    first = next(filter(None, arriving), [])
    groups, opening = itertools.chain([first], arriving), "\n".join(first).replace("\r", "\n")
    if json_items.is_json(path, opening) and json_items.pick(str(path), _parse(first[:1]), wanted):
        numbers = itertools.count(1)
        for lines in groups:
            places = [f"{path}, line {at}" for _, at in zip(lines, numbers, strict=False)]
            placed = zip(places, lines, strict=True)
            yield [_context(at, _parse([line]), wanted) for at, line in placed if line.strip()]
    elif json_items.is_json(path, opening):
        items = json_items.items(path, _whole(groups), chats=True)
        yield [_context(place, item, wanted) for place, item in items if item not in (None, {})]
    elif path.suffix.lower() == ".csv" or _has_header(path, opening, wanted):
        yield _column(path, _whole(groups), wanted)
    else:
        yield from groups


def turns(place: str, value: Any) -> Context:
    """Of a list of turns or of messages, or of a text with tabs or EOS between its turns."""
    if isinstance(value, list):
        return tuple(turn.replace("\t", " ") for turn in chats.turns(place, value, Account()))
    if not isinstance(value, str | None):
        raise UserError(f"{place}: the context must be text, or a list of turns.")
    return tuple(re.split(r"\t| EOS ", value or ""))


def _parse(lines: list[str]) -> Any:
    try:
        return json.loads("".join(lines), parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None


def _whole(groups: Iterator[list[str]]) -> str:
    return tables.unfenced("\n".join(itertools.chain.from_iterable(groups)).replace("\r", "\n"))


def _context(place: str, item: Any, wanted: Columns) -> str:
    found = [item] if isinstance(item, str | list) else json_items.pick(place, item, wanted)
    if not found:
        raise UserError(f'{place} must be a valid JSON object that has "{wanted["context"][0]}".')
    return "\t".join(turns(place, found[0]))


def _has_header(path: Path, opening: str, wanted: Columns) -> bool:
    """Among plain lines, "Question?" or "Message, sir" is something said, and no header."""
    header = tables.find_header(path, opening, wanted)
    if not header or path.suffix.lower() == ".tsv":
        return bool(header)
    names = [name.strip().lower() for name in header.names]
    if not names[1:]:
        return header.line == 1 and names[0] in ("context", "contexts")
    others = [plain_name(name) for at, name in enumerate(names) if at not in header.places]
    return header.line == 1 and bool(_KNOWN.intersection(others))


def _column(path: Path, text: str, wanted: Columns) -> list[str]:
    if header := tables.find_header(path, text, wanted):
        rows = list(tables.under_header(path, text, header))
    else:
        rows = tables.lone_column(path, text, "context")
        log.warning("%s has no header that says context, so its first row is one too.", path)
    return ["\t".join(turns(str(path), cell)) for _, (cell,) in rows]
