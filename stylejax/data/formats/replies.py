"""A file of any system's replies, put in the order of a test set's contexts."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stylejax.data.formats import delimited, json_items, tables
from stylejax.data.formats.columns import USUAL, find
from stylejax.data.formats.contexts import CONTEXT, turns
from stylejax.data.formats.options import excerpt, read_text
from stylejax.data.records import Context
from stylejax.errors import UserError

_WRITTEN = ("prediction", "hypothesis", "generated", "generation", "generated response")
_RESPONSE = {"response": (*_WRITTEN, *USUAL["response"], "responses", "replies", "text")}

log = logging.getLogger(__name__)


class _Row(NamedTuple):
    """`bare` is the line itself, where it holds nothing: an empty reply, or only a gap."""

    place: str
    text: str
    context: Context | None = None
    bare: str | None = None
    others: tuple[tuple[str, Any], ...] = ()


def read_replies(path: Path, encoding: str, contexts: Sequence[Context]) -> list[str]:
    """Rows that carry their context go to it. Others stay in order, however many they are."""
    text = tables.unfenced(read_text(path, encoding))
    if json_items.is_json(path, text):
        rows = [_object(place, item) for place, item in json_items.items(path, text)]
    elif header := _header(path, text, len(contexts)):
        cells = list(tables.under_header(path, text, header.whole()))
        rows = list(_with_gaps(path, text, header.line, cells, header.names))
    else:
        rows = _unnamed(path, text, contexts)
    if not any(row.context for row in rows):
        rows = _with_found_contexts(rows, contexts)
    if any(row.context for row in rows):
        return _by_context(path, [row for row in rows if row.bare is None], contexts)
    return [row.text for row in _by_position(rows, len(contexts))]


def _object(place: str, item: Any) -> _Row:
    if isinstance(item, str | None):
        return _Row(place, item or "", bare="null" if item is None else None)
    fields = json_items.flat(item)
    return _row(place, list(fields), list(fields.values())) if fields else _Row(place, "", bare="")


def _row(place: str, names: Sequence[str], values: Sequence[Any]) -> _Row:
    reply, context = (find(place, names, wanted) for wanted in (_RESPONSE, CONTEXT))
    if not (reply and isinstance(text := values[reply[0]], str | None)):
        raise UserError(f'{place} needs "response", as text (found: {excerpt(", ".join(names))}).')
    if (other := find(place, names, {"response": ("response",)})) and other != reply:
        raise UserError(f"{place} has both response and {names[reply[0]]}. Keep the one to score.")
    others = tuple(
        each for at, each in enumerate(zip(names, values, strict=True)) if at != reply[0]
    )
    return _Row(
        place, text or "", turns(place, values[context[0]]) if context else None, None, others
    )


def _with_found_contexts(rows: list[_Row], contexts: Sequence[Context]) -> list[_Row]:
    """A column that mostly holds the test set's contexts is theirs, whatever its name."""
    known = set(map(_letters, contexts)) - {""}
    matches = Counter(
        name
        for row in rows
        for name, value in row.others
        if isinstance(value, str) and _letters([value]) in known
    )
    for name, count in matches.most_common(1):
        if 2 * count > sum(row.bare is None for row in rows):
            return [it._replace(context=turns(it.place, dict(it.others).get(name))) for it in rows]
    return rows


def _header(path: Path, text: str, count: int) -> tables.Header | None:
    """In a file of plain lines, "Answer, sir." is a reply."""
    header = tables.find_header(path, text, _RESPONSE)
    if not header or path.suffix.lower() in (".csv", ".tsv"):
        return header
    if not header.names[1:]:
        return header if header.line == 1 and text.strip().count("\n") >= count else None
    return header if header.separator == "\t" or find(str(path), header.names, CONTEXT) else None


def _unnamed(path: Path, text: str, contexts: Sequence[Context]) -> list[_Row]:
    """With no header: each context and its reply, or else the replies alone."""
    known, is_table = set(map(_letters, contexts)), path.suffix.lower() in (".csv", ".tsv")
    for separator in delimited.SEPARATORS if is_table else "\t":
        opening = delimited.opening(text, separator, 20)
        if opening and all(row[1:] and _letters(row[:-1]) in known for _, row in opening):
            rows = delimited.rows(path, text, separator)
            return [_Row(f"{path}, line {at}", row[-1], tuple(row[:-1])) for at, row in rows]
    if is_table:
        rows = tables.lone_column(path, text, "response")
        return list(_with_gaps(path, text, 0, rows, ["response"]))
    return [
        _Row(f"{path}, line {at}", line.strip(), bare=None if line.strip() else "")
        for at, line in enumerate(delimited.lines(text), 1)
    ]


def _with_gaps(
    path: Path, text: str, top: int, rows: list[delimited.Row], names: Sequence[str]
) -> Iterator[_Row]:
    """With the empty rows too, which is how a spreadsheet saves an empty reply."""
    cells = dict(rows)
    for at, line in enumerate(delimited.lines(text), 1):
        if at in cells:
            yield _row(f"{path}, line {at}", names, cells[at])
            top = at + "".join(cells[at]).count("\n")
        elif at > top and not line.strip(f'{delimited.SEPARATORS}" \n'):
            yield _Row(f"{path}, line {at}", "", bare='""' * ('"' in line))


def _by_position(rows: list[_Row], count: int) -> list[_Row]:
    """A row that holds nothing is an empty reply only if the contexts need it to be."""
    for kept in ([it for it in rows if it.bare is None], [it for it in rows if it.bare != ""]):
        if len(kept) == count:
            return kept
    while rows[count : count + 1] and rows[-1].bare is not None:
        rows.pop()
    if len(rows) == count and (ends := [it for it in (rows[-1], rows[0]) if it.bare == ""]):
        log.warning(
            "%s is blank, and counts as an empty reply. If it is there by chance, a reply is "
            "missing, and others are scored against the wrong contexts.",
            ends[0].place,
        )
    return rows


def _by_context(path: Path, rows: list[_Row], contexts: Sequence[Context]) -> list[str]:
    """By the strictest likeness under which every context has a row."""
    keys: list[Callable[[Context], str]] = [_words, _letters, lambda it: _letters(it[-1:])]
    for key in keys:
        if set(map(key, contexts)) <= {key(row.context or ()) for row in rows}:
            return _match(rows, contexts, key)
    # A prompt may wrap its context in instructions.
    given = [_letters(row.context or ()) for row in rows]
    if len(rows) == len(contexts) and all(
        _letters(context[-1:]) in prompt for context, prompt in zip(contexts, given, strict=True)
    ):
        return [row.text for row in rows]
    answered = set(given)
    absent = [context for context in contexts if _letters(context) not in answered]
    raise UserError(
        f"{path} has no reply to {len(absent):,} of the test set's {len(contexts):,} contexts, "
        f"such as {excerpt(' / '.join(absent[0]))!r}. Is it for another test set? To match its "
        "replies by their order instead, remove their contexts."
    )


def _match(rows: list[_Row], contexts: Sequence[Context], key: Callable[..., str]) -> list[str]:
    """A context that the test set has several times takes its rows in turn."""
    places: dict[str, list[int]] = {}
    for at, context in enumerate(contexts):
        places.setdefault(key(context), []).append(at)
    groups: dict[str, list[_Row]] = {}
    for row in rows:
        groups.setdefault(key(row.context or ()), []).append(row)
    replies = [""] * len(contexts)
    for name, some in places.items():
        group = groups.pop(name)
        if len(group) != len(some) and (other := [it for it in group if it.text != group[0].text]):
            raise UserError(
                f"{other[0].place} answers the same context as {group[0].place}. The test set "
                f"has that context {len(some)} time(s), so give as many replies to it."
            )
        for turn, at in enumerate(some):
            replies[at] = group[turn % len(group)].text
    if extra := [row for group in groups.values() for row in group]:
        log.warning(
            "left out %d replies to contexts that the test set lacks, the first at %s.",
            len(extra),
            extra[0].place,
        )
    return replies


def _words(context: Sequence[str]) -> str:
    return " ".join(" ".join(context).split())


def _letters(context: Sequence[str]) -> str:
    text = unicodedata.normalize("NFKC", " ".join(context).replace("__eou__", ""))
    return re.sub(r"\W+", "", text.casefold())
