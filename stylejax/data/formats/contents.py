"""What a column's values show it to be, and so which columns to ask the user for."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

import regex

from stylejax.data.formats.columns import SPEAKER, USUAL, Columns, find, named, plain_name
from stylejax.data.formats.options import excerpt

SAMPLED = 200
GREETINGS = {"hi", "hello", "hey", "good", "morning", "thanks", "yes", "no", "ok", "bye", "you"}

# The first values under each name.
Sample = dict[str, list[Any]]
Kind = Literal["lists", "numbers or dates", "a few repeated names", "text"]

_REPLIES = (*USUAL["response"], "target", "chosen")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = re.compile(rf"(?i)(?=.*\d)(?:[\d\s:/.,+-]|(?<=\d)[TZE]|[AP]M|UTC|{_MONTH})+")
_NAME = regex.compile(
    r"[\w.#@'’-]*\w:?|(?:[\p{Lu}\d][\w.'’-]* (?:(?:of|the|and) )*)+[\p{Lu}\d#][\w'’-]*:?"
)
_TEXT = regex.compile(r"\s\p{Ll}|\p{L}.*\p{Sentence_Terminal}\W*$|\p{Lo}{6}")


def sample_of(rows: Iterable[Mapping[str, Any]]) -> Sample:
    found: Sample = {}
    spellings: dict[str, str] = {}
    for row in rows:
        for name, value in row.items():
            found.setdefault(spellings.setdefault(plain_name(name), name), []).append(value)
    return found


def kind_of_values(values: Sequence[Any]) -> Kind | None:
    """None if they are too few or too mixed to tell."""
    texts = [value.strip()[:200] for value in values if isinstance(value, str) and value.strip()]
    if sum(isinstance(value, list) for value in values) > len(texts):
        return "lists"

    def share(matches: Iterable[object]) -> float:
        return sum(map(bool, matches)) / max(1, len(texts))

    if share(map(_NUMBER.fullmatch, texts)) > 0.8:
        return "numbers or dates"
    distinct = set(map(str.casefold, texts))
    few = 3 * len(distinct) <= 2 * len(texts) and not distinct & GREETINGS
    # Speakers come back. A short context with several replies does not.
    back = len(list(groupby(texts))) > len(distinct)
    if few and back and share(map(_NAME.fullmatch, texts)) > 0.8:
        return "a few repeated names"
    return "text" if share(map(_TEXT.search, texts)) >= 0.5 else None


def missing(place: str, sample: Sample, wanted: Columns) -> str:
    """A message that names the absent fields, and the keys that would put that right."""
    names = list(sample)
    absent = [field for field, known in wanted.items() if not find(place, names, {field: known})]
    texts = sum(kind_of_values(values) == "text" for values in sample.values())
    paired = absent == ["text"] and (texts > 1 or named(names, USUAL["response"]))
    return (
        f"{place} has no {' or '.join(wanted[field][0] for field in absent)} column "
        f"(found: {excerpt(', '.join(filter(None, map(str.strip, names))), 200)}). "
        + advice(sample, wanted, absent)
        + "\nA file of pairs is data.dialogue." * bool(paired)
    )


def advice(sample: Sample, wanted: Columns, absent: list[str]) -> str:
    kinds = {name: kind_of_values(values) for name, values in sample.items() if name.strip()}
    speakers = [name for name in named(kinds, SPEAKER) if kinds[name] != "text"]
    speakers += [name for name, kind in kinds.items() if kind == "a few repeated names"]
    texts = [
        name
        for name, kind in kinds.items()
        if kind != "numbers or dates" and name not in speakers
        if not _has_word(name, ["id", "rejected"]) and (any(sample[name]) or not sample[name])
    ]
    taken = [it for field in wanted.keys() - absent for it in named(kinds, wanted[field])[:1]]
    if len(set(texts) - set(taken)) > len(absent):
        likely = "lists" if "conversation" in wanted else "text"
        texts = [name for name in texts if kinds[name] == likely]
    free = [name for name in texts if name not in taken]
    # The one that is named like a reply comes last, and is the style of a file of pairs.
    free.sort(key=lambda it: _has_word(it, _REPLIES) - _has_word(it, USUAL["context"]))
    keys = dict(
        zip(absent, free if len(free) == len(absent) else ["NAME"] * len(absent), strict=True)
    )
    if "response" in wanted and len(texts) == 1 and speakers:
        keys = {"speaker": speakers[0], "text": texts[0]}
    elif "response" in wanted and len(texts) == 1 and absent[1:]:
        return (
            "A dialogue needs both, or else who says each text (data.columns.speaker). Text alone "
            "can be data.style."
        )
    elif absent == ["text"] and free and _has_word(free[-1], _REPLIES):
        keys = {"text": free[-1]}
    typed = (shlex.quote(f"data.columns.{field}={name.strip()}") for field, name in keys.items())
    return f"Name {'them' if len(keys) > 1 else 'it'} with {' '.join(typed)}"


def _has_word(name: str, words: Iterable[str]) -> bool:
    return not set(re.split(r"\W", plain_name(name))).isdisjoint(words)
