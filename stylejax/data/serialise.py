"""Records as plain data in which each text stands once, though a turn is in many contexts."""

import hashlib
import json
from typing import Any

from stylejax.data.records import Case, Dialogue, Sentence, Splits, Transfer

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Case, Dialogue, Sentence, Transfer)}
_BLOCK = 2000


def pack(splits: Splits) -> dict[str, Any]:
    ids: dict[str, int] = {}

    def refer(value: Any) -> Any:
        if isinstance(value, str):
            return ids.setdefault(value, len(ids))
        return [ids.setdefault(text, len(ids)) for text in value]

    kind = next((type(records[0]) for records in splits.values() if records), Sentence)
    fields = {
        split: [[refer(record[at]) for record in records] for at in range(len(kind._fields))]
        for split, records in splits.items()
    }
    return {"kind": kind.__name__, "fields": fields, "texts": list(ids)}


def unpack(packed: dict[str, Any]) -> Splits:
    text = packed["texts"].__getitem__

    def look_up(field: list[Any]) -> list[Any]:
        return [text(ids) if isinstance(ids, int) else tuple(map(text, ids)) for ids in field]

    return {
        split: list(map(_KINDS[packed["kind"]], *map(look_up, fields)))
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
