"""Records as plain data in which each text stands once, though a turn is in many contexts."""

import hashlib
import json
from typing import Any

from stylejax.data.records import Case, Dialogue, Sentence, Splits, Transfer

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Case, Dialogue, Sentence, Transfer)}
_BLOCK = 2000


def pack(splits: Splits) -> dict[str, Any]:
    ids: dict[str, int] = {}
    last: tuple[str, ...] = ()

    def refer(value: Any) -> Any:
        """Of a context, how many of the last one's final turns open it, and then its own."""
        nonlocal last
        if isinstance(value, str):
            return ids.setdefault(value, len(ids))
        sizes = range(len(value) - 1, max(0, len(value) - 4), -1)
        kept = next((size for size in sizes if last[-size:] == value[:size]), 0)
        last = value
        return [kept, *(ids.setdefault(text, len(ids)) for text in value[kept:])]

    kind = next((type(records[0]) for records in splits.values() if records), Sentence)
    fields = {
        split: [[refer(record[at]) for record in records] for at in range(len(kind._fields))]
        for split, records in splits.items()
    }
    return {"kind": kind.__name__, "fields": fields, "texts": list(ids)}


def unpack(packed: dict[str, Any]) -> Splits:
    text = packed["texts"].__getitem__
    last: tuple[str, ...] = ()

    def look_up(ids: Any) -> Any:
        nonlocal last
        if isinstance(ids, int):
            return text(ids)
        last = (*last[len(last) - ids[0] :], *map(text, ids[1:]))
        return last

    return {
        split: list(map(_KINDS[packed["kind"]], *(list(map(look_up, it)) for it in fields)))
        for split, fields in packed["fields"].items()
    }


def checksum(splits: Splits) -> str:
    """The SHA-256 of `json.dumps(splits)`, which is too large to hold at once."""
    digest = hashlib.sha256(b"{")
    for at, (split, records) in enumerate(splits.items()):
        digest.update(f'{", " * bool(at)}"{split}": ['.encode())
        for start in range(0, len(records), _BLOCK):
            block = json.dumps(records[start : start + _BLOCK])[1:-1]
            digest.update(f"{', ' * bool(start)}{block}".encode())
        digest.update(b"]")
    digest.update(b"}")
    return digest.hexdigest()
