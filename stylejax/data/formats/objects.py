"""Rows and objects as records. Each is a message, a conversation or a record."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from stylejax.data.formats import chats, exports, json_items, pairs
from stylejax.data.formats.columns import (
    CHARACTER,
    USUAL,
    columns,
    find,
    message_columns,
    named,
)
from stylejax.data.formats.contents import (
    NOT_TEXT,
    SAMPLED,
    Sample,
    kind_of_values,
    missing,
    sample_of,
)
from stylejax.data.formats.messages import make_records
from stylejax.data.formats.options import Reading, excerpt
from stylejax.errors import UserError, suggest

_TYPE_COLUMNS = ("type", "type name", "message type", "msg type")
_TEXT_TYPES = {"text", "message", "reply", "quote", "文本", "文字", "引用回复"}

Items = Iterable[tuple[str, Any]]


def read_objects(source: str, items: Items, reading: Reading) -> list[Any]:
    """Returns the records in `source`, whose items each come with their place in it."""
    filled = ((place, item) for place, item in items if item not in (None, {}, []))
    first = list(islice(filled, SAMPLED))
    rows: Items = chain(first, filled)
    values = [item for _, item in first]
    if reading.kind != "transfer" and _are_speeches(values):
        return read_objects(source, ((at, _speech(at, item)) for at, item in rows), reading)
    if reading.kind == "style":
        reading = reading.in_language_of(_phrases(values))
    sample = sample_of(map(json_items.flat, values))
    if _may_be_messages(source, sample, reading) and (export := _export(source, sample, reading)):
        given = reading.data.columns
        who, what = (named(sample, names)[:1] for names in (export.speaker, export.text))
        reading.account.note(
            f"{export.name}: the speaker is {''.join(who)!r}, the text {''.join(what)!r}"
        )
        if not export.sign:
            rows = _list_unused(source, rows, sample, [*what, *named(sample, export.time)], reading)
            for name in filter(None, (given.speaker, given.conversation)):
                if not named(sample, [name]):
                    reading.account.warn(f"{source} has no column {name}. {suggest(name, sample)}")
        return make_records(
            chats.read_rows(rows, export, reading.account, given.conversation), reading
        )
    rows = _list_unused(source, rows, sample, _used_columns(source, sample, reading), reading)
    records = [record for place, item in rows for record in _read(place, item, sample, reading)]
    return pairs.without_marks(source, records, reading)


def _phrases(value: Any) -> Iterator[str]:
    """Yields the strings in a value that can tell its language, as ids and labels cannot."""
    if isinstance(value, dict | list):
        for inner in islice(value.values() if isinstance(value, dict) else value, SAMPLED):
            yield from _phrases(inner)
    elif kind_of_values([value]) == "text":
        yield value


def _are_speeches(items: list[Any]) -> bool:
    """Tells whether each item is a list of a speaker and their words."""
    paired = all(isinstance(item, list) and len(item) == 2 for item in items)
    return paired and kind_of_values([item[0] for item in items]) == "a few repeated names"


def _speech(place: str, item: Any) -> dict[str, Any]:
    if not isinstance(item, list) or len(item) != 2:
        raise UserError(f"{place} is not a speaker and their words, as those before it are.")
    return {"speaker": item[0], "text": item[1]}


def _may_be_messages(source: str, sample: Sample, reading: Reading) -> bool:
    data, given = reading.data, reading.data.columns
    if any(kind_of_values(sample[it]) == "lists" for it in named(sample, USUAL["conversation"])):
        return False
    if reading.kind == "dialogue":
        paired = (given.context or given.response) and reading.stream != "test"
        found = find(source, list(sample), columns(reading))
        return bool(named(sample, [given.speaker]) or not (paired or found))
    if given.text and not named(sample, [given.text]):
        return False
    return reading.kind == "style" and (data.quoted_speech is not True or bool(reading.speakers))


def _export(source: str, sample: Sample, reading: Reading) -> exports.Export | None:
    """The fields of a message, if the rows have them."""
    wanted, given = message_columns(reading), reading.data.columns
    speaker, text = tuple(named(sample, [given.speaker])), tuple(named(sample, [given.text]))
    if export := chats.find_export(sample):
        return export._replace(speaker=speaker or export.speaker, text=text or export.text)
    speakers = speaker or [
        name
        for name in named(sample, wanted["speaker"])
        if any(isinstance(value, str) for value in sample[name])
        and kind_of_values(sample[name]) != "text"
    ]
    texts = [name for name in text or named(sample, wanted["text"]) if name not in speakers[:1]]
    if not (speakers and texts):
        return None
    # A script's `line` may be the line's number.
    said = min(texts, key=lambda name: kind_of_values(sample[name]) in NOT_TEXT)
    if not text:
        _check_text(source, sample, "text", said)
    script = bool(named(speakers[:1], (*CHARACTER, "name", given.speaker)))
    export = exports.ANY._replace(speaker=(speakers[0],), text=(said,), script=script)
    # Where a column says that some messages are text, the others are pictures, calls and notices.
    column = "".join(named(sample, _TYPE_COLUMNS)[:1])
    if _TEXT_TYPES.isdisjoint(str(value).lower() for value in sample.get(column, ())):
        return export
    return export._replace(
        is_notice=lambda row: str(row.get(column) or "text").lower() not in _TEXT_TYPES
    )


def _used_columns(source: str, sample: Sample, reading: Reading) -> list[str]:
    """Returns the columns that make a record, or none if the rows have no such columns."""
    wanted, names = columns(reading), list(sample)
    if not (places := find(source, names, wanted)):
        return []
    used = {field: [names[at]] for field, at in zip(wanted, places, strict=True)}
    if "context" in used and not reading.data.columns.context:
        used["context"] = [*chain(*pairs.context_fields(tuple(names), *used["context"]))]
    reading.account.note(
        ", ".join(f"{field} is {' + '.join(map(repr, some))}" for field, some in used.items())
    )
    for field, (name, *others) in used.items():
        # A sum's answer is a number, and a question's may be one of a few words.
        if not (others or field == "response" or getattr(reading.data.columns, field)):
            _check_text(source, sample, field, name)
    return [*chain(*used.values())]


def _check_text(source: str, sample: Sample, field: str, name: str) -> None:
    if sample[name][2:] and (kind := kind_of_values(sample[name])) in NOT_TEXT:
        raise UserError(
            f"{source}: its column {name} holds {kind}, and so is not the {field}. Name the right "
            f"one with data.columns.{field}=NAME (found: {excerpt(', '.join(sample), 200)})."
            + "\nIf it says who speaks, name data.columns.speaker and data.columns.text."
            * (field == "context")
        )


def _list_unused(
    source: str, rows: Items, sample: Sample, used: list[str], reading: Reading
) -> Items:
    """Passes the rows on, and lists the text in their other columns as left out."""
    unused = [
        name for name in sample if name not in used and kind_of_values(sample[name]) == "text"
    ]
    # A column of a few values, such as an episode's title, is no reason to warn.
    varied = [
        name
        for name in unused
        if 2 * len(set(map(str, sample[name]))) > sum(map(bool, sample[name]))
    ]
    if (
        used
        and varied
        and reading.stream != "test"
        and not any(vars(reading.data.columns).values())
    ):
        reading.account.warn(
            f"{source} has text that is not used, in {', '.join(varied)}. The text that is used is "
            f"in {', '.join(used[:3])}. To change that, name the columns with data.columns."
        )
    for place, item in rows:
        fields = json_items.flat(item) if unused else {}
        for name in filter(fields.get, unused):
            reading.account.skip(place, f"the column {name}", json_items.text_in(fields[name]))
        yield place, item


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
        raise UserError(missing(place, seen, columns(reading, ["conversation"]) if own else wanted))
    if reading.kind == "style" and isinstance(item, list):
        raise UserError(f"{place} is a list, and no text. Give a file of turns as data.dialogue.")
    if reading.kind == "style":
        return pairs.make_record(place, [item], reading)
    raise UserError(f"{place} is not a JSON object.")


def _conversation(place: str, item: Any, reading: Reading) -> list[Any] | None:
    """The messages that `item` is or holds. A style takes them only if they have speakers."""
    if reading.kind == "transfer" or (reading.kind == "style" and reading.data.columns.text):
        return None
    if isinstance(item, dict) and isinstance(item.get("mapping"), dict):
        return exports.from_chatgpt(place, item, reading.account)
    (listed,) = json_items.pick(place, item, columns(reading, ["conversation"])) or [item]
    if not isinstance(listed, list):
        return None
    return (
        listed if reading.kind == "dialogue" or all(isinstance(it, dict) for it in listed) else None
    )
