"""Rows and objects as records. Each is a message, a conversation or a record."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from stylejax.data.formats import chats, exports, json_items, pairs
from stylejax.data.formats.columns import (
    CHARACTER,
    USUAL,
    Columns,
    columns,
    find,
    message_columns,
    named,
)
from stylejax.data.formats.contents import (
    SAMPLED,
    Sample,
    advice,
    kind_of_values,
    missing,
    sample_of,
)
from stylejax.data.formats.messages import make_records
from stylejax.data.formats.options import Reading
from stylejax.errors import UserError

_NOT_TEXT = ("numbers or dates", "a few repeated names")


def read_objects(source: str, items: Iterable[tuple[str, Any]], reading: Reading) -> list[Any]:
    """`source` names the file, and each item comes with its place in it."""
    filled = ((place, item) for place, item in items if item not in (None, {}, []))
    first = list(islice(filled, SAMPLED))
    sample = sample_of(json_items.flat(item) for _, item in first)
    if export := _find_messages(source, sample, reading):
        who, what = (named(sample, names)[:1] for names in (export.speaker, export.text))
        reading.account.note(f"{export.name}: {', '.join(who)} says {', '.join(what)}")
        script = not export.sign and bool(
            named(who, (*CHARACTER, "name")) or reading.data.columns.speaker
        )
        chat = reading.data.columns.conversation
        messages = chats.read_rows(chain(first, filled), export, reading.account, script, chat)
        if not export.sign:
            _warn_of_unused(source, sample, [*what, *named(sample, export.time)], reading)
        return make_records(messages, reading)
    _check_columns(source, sample, reading)
    records = [
        it for place, item in chain(first, filled) for it in _read(place, item, sample, reading)
    ]
    return pairs.without_marks(records, reading)


def _find_messages(source: str, sample: Sample, reading: Reading) -> exports.Export | None:
    """The fields, if each row is a message."""
    data, wanted = reading.data, message_columns(reading)
    own = named(sample, filter(None, [data.columns.speaker]))
    if reading.kind == "dialogue":
        paired = data.columns.context or data.columns.response
        if not own and (
            find(source, list(sample), columns(reading)) or (paired and reading.stream != "test")
        ):
            return None
    elif reading.kind != "style" or (data.quoted_speech is True and not reading.speaker):
        return None
    text = named(sample, filter(None, [data.columns.text]))
    if (export := chats.find_export(sample)) and (
        text or reading.kind != "style" or not data.columns.text
    ):
        return export._replace(speaker=(*own,) or export.speaker, text=(*text,) or export.text)
    if any(
        kind_of_values(sample[name]) == "lists" for name in named(sample, USUAL["conversation"])
    ):
        return None
    speakers = [
        name
        for name in named(sample, wanted["speaker"])
        if name in own
        or (
            any(isinstance(it, str) for it in sample[name])
            and kind_of_values(sample[name]) != "text"
        )
    ]
    texts = [name for name in named(sample, wanted["text"]) if name not in speakers[:1]]
    if not (speakers and texts):
        return None
    find(source, list(sample), {"speaker": (speakers[0],), "text": (texts[0],)})
    # A script's `line` may be the line's number.
    texts.sort(key=lambda name: name not in text and kind_of_values(sample[name]) in _NOT_TEXT)
    if not text:
        _check_text(source, sample, "text", texts[0], reading)
    return exports.ANY._replace(speaker=(speakers[0],), text=(texts[0],))


def _check_columns(source: str, sample: Sample, reading: Reading) -> None:
    wanted, names = columns(reading), list(sample)
    if not (places := find(source, names, wanted)):
        return
    used = {field: [names[at]] for field, at in zip(wanted, places, strict=True)}
    if "context" in used and not reading.data.columns.context:
        used["context"] = [*chain(*pairs.context_fields(tuple(names), *used["context"]))]
    reading.account.note(
        ", ".join(f"{field} is {' + '.join(map(repr, it))}" for field, it in used.items())
    )
    for field, (name, *others) in used.items():
        # A sum's answer is a number, and a question's may be one of a few words.
        if not (others or field == "response" or getattr(reading.data.columns, field)):
            _check_text(source, sample, field, name, reading)
    _warn_of_unused(source, sample, [*chain(*used.values())], reading)


def _check_text(source: str, sample: Sample, field: str, name: str, reading: Reading) -> None:
    if sample[name][2:] and (kind := kind_of_values(sample[name])) in _NOT_TEXT:
        wanted: Columns = {field: ()} if field == "text" else columns(reading)
        raise UserError(
            f"{source}: its column {name} holds {kind}, and so is not the {field}. "
            + advice(sample, wanted, [field])
        )


def _warn_of_unused(source: str, sample: Sample, used: list[str], reading: Reading) -> None:
    unused = [
        name
        for name, values in sample.items()
        if name not in used and kind_of_values(values) == "text"
        if 2 * len(set(map(str, values))) > sum(map(bool, values))
    ]
    if unused and reading.stream != "test":
        reading.account.warn(
            f"{source} has text that is not used, in {', '.join(unused)}. The text that is used is "
            f"in {', '.join(used[:3])}. To change that, name the columns with data.columns."
        )


def _read(place: str, item: Any, sample: Sample, reading: Reading) -> list[Any]:
    wanted, row = columns(reading), json_items.flat(item)
    dialogue = reading.kind == "dialogue"
    own = dialogue and reading.data.columns.conversation
    places = find(place, names := list(row), wanted)
    if (own or not places) and (listed := _conversation(place, item, reading)) is not None:
        return make_records(chats.read_list(place, listed, reading.account), reading)
    if places and not (own and reading.stream != "test"):
        values = [row[names[at]] for at in places]
        if dialogue and not reading.data.columns.context:
            values[0] = pairs.whole_context(row, names[places[0]])
        return pairs.make_record(place, values, reading)
    if isinstance(item, dict):
        seen = {name: sample.get(name, [value]) for name, value in row.items()}
        raise UserError(missing(place, seen, _meant(row, reading)))
    if reading.kind == "style":
        return pairs.make_record(place, [item], reading)
    raise UserError(f"{place} is not a JSON object.")


def _conversation(place: str, item: Any, reading: Reading) -> list[Any] | None:
    """The messages that `item` is or holds. A style takes them only if they have speakers."""
    if reading.kind == "transfer" or (reading.kind == "style" and reading.data.columns.text):
        return None
    if isinstance(item, dict) and isinstance(item.get("mapping"), dict):
        return exports.from_chatgpt(item)
    (listed,) = json_items.pick(place, item, columns(reading, ["conversation"])) or [item]
    if not isinstance(listed, list):
        return None
    return (
        listed if reading.kind == "dialogue" or all(isinstance(it, dict) for it in listed) else None
    )


def _meant(row: dict[str, Any], reading: Reading) -> Columns:
    """The columns to ask for: a conversation, if that is what the object seems to hold."""
    wanted, chat = columns(reading), columns(reading, ["conversation"])
    if reading.kind != "dialogue" or json_items.pick("", row, chat):
        return wanted
    partly = any(json_items.pick("", row, {field: names}) for field, names in wanted.items())
    lists = any(isinstance(value, list) for value in row.values())
    return chat if reading.data.columns.conversation or (lists and not partly) else wanted
