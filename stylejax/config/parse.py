"""YAML text as plain data, within limits that are checked before anything is built."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError, events

from stylejax.errors import UserError

MOST_BYTES = 64 * 1024
MOST_LEVELS = 16


def parse_file(path: Path) -> Any:
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is over a config's limit of 64 KiB. Is it a data file?")
    return _parse(path.read_bytes(), str(path))


def parse_value(text: str, assignment: str) -> Any:
    if len(text) > MOST_BYTES:
        raise UserError(f"{assignment[:40]}... is over a config's limit of 64 KiB.")
    return _parse(text, assignment if len(assignment) < 200 else f"{assignment[:200]}...")


def parse_text(text: str, assignment: str) -> Any:
    """A name or a path as it was typed, unless all of it is null, in quotes or in braces."""
    text = text.strip()
    enclosed = text[1:] and text[0] + text[-1] in ("''", '""', "{}")
    if enclosed or text in ("", "~", "null", "Null", "NULL") or len(text) > MOST_BYTES:
        return parse_value(text, assignment)
    return text


def _parse(source: str | bytes, origin: str) -> Any:
    try:
        _check_limits(source, origin)
        return _with_text_keys(YAML(typ="safe", pure=True).load(source))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark and isinstance(source, bytes) else ""
        problem = getattr(error, "problem", None) or "it is not UTF-8 text"
        if "'\\t'" in problem:
            problem = "it has a tab where only spaces may be"
        elif isinstance(source, bytes) and "\N{NO-BREAK SPACE}".encode() in source:
            problem += ". The file has no-break spaces, which YAML does not take for spaces"
        raise UserError(f"{origin}{line} is not valid YAML: {problem[:200]}.") from None
    # The library lets these through for 2024-13-45, `!!bool maybe` or `%YAML 1.9`.
    except (ValueError, TypeError, LookupError, AssertionError) as error:
        raise UserError(f"{origin} is not valid YAML: {str(error)[:200]}.") from None


def _check_limits(source: str | bytes, origin: str) -> None:
    """An alias counts as all that it stands for, since a few lines of them can fill any memory."""
    size = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    # Each open collection's anchor, the size before it, and the deepest level reached in it.
    opened: list[tuple[str | None, int]] = []
    deepest = [0]
    for event in YAML(typ="safe", pure=True).parse(source):
        if isinstance(event, events.CollectionStartEvent):
            anchors[event.anchor] = 0, MOST_LEVELS + 1  # one that holds itself has no end
            opened.append((event.anchor, size))
            deepest.append(len(opened))
            size += 1
        elif isinstance(event, events.CollectionEndEvent):
            (anchor, before), level = opened.pop(), deepest.pop()
            anchors[anchor] = size - before, level - len(opened)
            deepest[-1] = max(deepest[-1], level)
        elif isinstance(event, events.ScalarEvent | events.AliasEvent):
            if isinstance(event, events.ScalarEvent):
                anchors[event.anchor] = max(1, len(event.value)), 0
            length, levels = anchors.get(event.anchor, (0, 0))
            size, deepest[-1] = size + length, max(deepest[-1], len(opened) + levels)
        if deepest[-1] > MOST_LEVELS:
            raise UserError(f"{origin} is nested beyond the limit of {MOST_LEVELS} levels.")
        if size > MOST_BYTES:
            raise UserError(f"{origin} is over the limit of 64 KiB, with its aliases written out.")


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(inner) for key, inner in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list) else value
