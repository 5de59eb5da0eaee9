"""Which of a header's names, or of an object's keys, hold the text."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

from stylejax.data.formats.options import Reading
from stylejax.errors import UserError

# For each field of a record, the names that it may have, the likeliest first.
Columns = dict[str, tuple[str, ...]]

USUAL: Columns = {
    "context": (
        "context",
        "prompt",
        "question",
        "query",
        "input",
        "message",
        "user",
        "instruction",
    ),
    "response": ("response", "reply", "answer", "output", "assistant", "bot", "completion"),
    "conversation": (
        "messages",
        "conversations",
        "conversation",
        "dialogue",
        "dialog",
        "turns",
        "chat messages",
    ),
    "text": ("text", "sentence", "line", "content", "contents"),
    "source": ("source",),
    "target": ("target",),
}
# Who says a message: in a script, which may have stage directions, and elsewhere.
CHARACTER = (
    *("speaker", "character", "speaker name", "character name", "raw character text", "char"),
    *("player", "person", "who"),
)
SPEAKER = (
    *("role", "from", *CHARACTER, "author", "sender", "sender name", "author name", "author.name"),
    *("author.username", "author.role", "user.name", "username", "name", "user", "speaker id"),
    *("sender id", "speaker idx", "author id", "user id", "talker"),
)
SPOKEN = (
    *USUAL["text"],
    *("message", "utterance", "dialogue", "dialog", "value", "body", "speech", "quote"),
    *("spoken words", "parts", "line text", "message text", "player line", "msg"),
)
FIELDS = {
    "dialogue": ("context", "response"),
    "style": ("text",),
    "transfer": ("source", "target"),
}


def message_columns(reading: Reading) -> Columns:
    """A dialogue's text may have a usual name, since `data.columns.text` may be for the style."""
    speaker, text = (
        (it,) if it else () for it in (reading.data.columns.speaker, reading.data.columns.text)
    )
    usual = () if text and reading.kind == "style" else SPOKEN
    return {"speaker": speaker + SPEAKER, "text": text + usual}


def columns(reading: Reading, fields: Sequence[str] = ()) -> Columns:
    """A name that the user gave must be there, though a test file may have the usual ones."""
    found, given = {}, vars(reading.data.columns)
    for field in fields or FIELDS[reading.kind]:
        own = (given[field],) if given[field] else ()
        found[field] = own if own and reading.stream != "test" else own + USUAL[field]
    return found


@functools.lru_cache(maxsize=2**12)
def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name)).strip("\"'. ").casefold()


def find(place: str, names: Sequence[str], wanted: Columns) -> list[int] | None:
    """Where each field is among `names`, if all are."""
    plain = list(map(_key, names))
    found = [[name for name in map(_key, known) if name in plain] for known in wanted.values()]
    if not all(found):
        return None
    for name, *_ in found:
        if plain.count(name) > 1:
            raise UserError(f"{place} has two columns named {name}. Rename one.")
    return [plain.index(name) for name, *_ in found]


def named(names: Iterable[str], known: Iterable[str | None]) -> list[str]:
    """Those of `names` that are `known`, the likeliest first."""
    found = {_key(name): name for name in names}
    return [found[key] for key in dict.fromkeys(map(_key, filter(None, known))) if key in found]


@functools.lru_cache(maxsize=2**12)
def _key(name: str) -> str:
    """`senderName` is `sender name`."""
    return plain_name(name).replace(" ", "")
