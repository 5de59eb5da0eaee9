"""Which of a header's names, or of an object's keys, hold the text."""

import dataclasses
import re
import unicodedata
from collections.abc import Sequence

from stylejax.data.formats.options import Reading, excerpt
from stylejax.errors import UserError

# For each field of a record, the names that it may have, the likeliest first.
Columns = dict[str, tuple[str, ...]]

USUAL: Columns = {
    "context": ("context", "prompt", "question", "query", "input", "message", "user"),
    "response": ("response", "reply", "answer", "output", "assistant", "bot", "completion"),
    "conversation": ("messages", "conversations", "conversation", "dialogue", "dialog", "turns"),
    "text": ("text", "sentence", "line", "content"),
    "source": ("source",),
    "target": ("target",),
}
SPEAKER = ("role", "from", "speaker", "author", "sender")
WORDS = ("content", "value", "text", "message", "utterance")
FIELDS = {
    "dialogue": ("context", "response"),
    "style": ("text",),
    "transfer": ("source", "target"),
}


def columns(reading: Reading, fields: Sequence[str] = ()) -> Columns:
    """A name that the user gave must be there, though a test file may have the usual ones."""
    found, given = {}, dataclasses.asdict(reading.data.columns)
    for field in fields or FIELDS[reading.kind]:
        own = (given[field],) if given[field] else ()
        found[field] = own if own and reading.stream != "test" else own + USUAL[field]
    return found


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name)).strip("\"'. ").casefold()


def find(place: str, names: Sequence[str], wanted: Columns) -> list[int] | None:
    """Where each field is among `names`, if all are."""
    plain = list(map(plain_name, names))
    found = [
        [name for name in map(plain_name, known) if name in plain] for known in wanted.values()
    ]
    if not all(found):
        return None
    for name, *_ in found:
        if plain.count(name) > 1:
            raise UserError(f"{place} has two columns named {name}. Rename one.")
    return [plain.index(name) for name, *_ in found]


def missing(place: str, names: Sequence[str], wanted: Columns) -> str:
    """A message that names the absent fields, and the keys that would put that right."""
    places = {field: find(place, names, {field: known}) for field, known in wanted.items()}
    absent = [field for field, at in places.items() if not at]
    free = [name.strip() for at, name in enumerate(names) if [at] not in places.values()]
    likely = len(free) == len(absent) and not {"id", *SPEAKER} & set(map(plain_name, free))
    guesses = free if likely else ["NAME"] * len(absent)
    keys = [f"data.columns.{field}={name}" for field, name in zip(absent, guesses, strict=True)]
    return (
        f"{place} has no {' or '.join(wanted[field][0] for field in absent)} column "
        f"(found: {excerpt(', '.join(filter(None, map(str.strip, names))), 200)}). "
        f"Name {'them' if absent[1:] else 'it'} with "
        + " ".join(f"'{key}'" if key.count(" ") else key for key in keys)
    )
