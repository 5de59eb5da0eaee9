"""Rows and objects as records. Each is a message, a conversation or a record."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from stylejax.data.formats import chats, exports, json_items, pairs
from stylejax.data.formats.columns import CHARACTER, USUAL, columns, find, message_columns, named
from stylejax.data.formats.contents import NOT_TEXT, Sample, kind_of_values, missing, sample_of
from stylejax.data.formats.messages import make_records
from stylejax.data.formats.options import SAMPLED, Item, Reading, excerpt
from stylejax.errors import UserError, suggest

_TYPE_COLUMNS = ("type", "type name", "message type", "msg type")
_TEXT_TYPES = {"text", "message", "reply", "quote", "文本", "文字", "引用回复"}

Items = Iterable[Item]


def read_objects(source: object, items: Items, reading: Reading) -> list[Any]:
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
    export = _export(source, sample, reading) if _may_be_messages(source, sample, reading) else None
    if not export:
        rows = _list_unused(source, rows, sample, _used_columns(source, sample, reading), reading)
        records = [record for place, item in rows for record in _read(place, item, sample, reading)]
        return pairs.without_marks(source, records, reading)
    account, given = reading.account, reading.data.columns
    who, what = ("".join(named(sample, names)[:1]) for names in (export.speaker, export.text))
    account.note(f"{export.name}: the speaker is {who!r}, the text {what!r}")
    if not export.sign:
        rows = _list_unused(source, rows, sample, [what, *named(sample, export.time)], reading)
        for name in (given.speaker, given.conversation):
            if name and not named(sample, [name]):
                account.warn(f"{source} has no column {name}. {suggest(name, sample)}")
    return make_records(chats.read_rows(rows, export, account, given.conversation), reading)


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


def _may_be_messages(source: object, sample: Sample, reading: Reading) -> bool:
    given, lists = reading.data.columns, named(sample, USUAL["conversation"])
    if reading.kind == "transfer" or "lists" in (kind_of_values(sample[name]) for name in lists):
        return False
    if reading.kind == "dialogue":
        paired = (given.context or given.response) and reading.stream != "test"
        found = find(source, sample, columns(reading))
        return bool(named(sample, [given.speaker]) or not (paired or found))
    has_text = not given.text or named(sample, [given.text])
    return bool(has_text and (reading.data.quoted_speech is not True or reading.speakers))


def _export(source: object, sample: Sample, reading: Reading) -> exports.Export | None:
    """Returns the fields of a message, if the rows have them."""
    wanted, given = message_columns(reading), reading.data.columns
    speaker, text = tuple(named(sample, [given.speaker])), tuple(named(sample, [given.text]))
    if (export := exports.find_export(sample)).sign:
        return export._replace(speaker=speaker or export.speaker, text=text or export.text)
    speakers = speaker or [
        name
        for name in named(sample, wanted["speaker"])
        if str in map(type, sample[name]) and kind_of_values(sample[name]) != "text"
    ]
    texts = [name for name in text or named(sample, wanted["text"]) if name not in speakers[:1]]
    if not (speakers and texts):
        return None
    # A script's `line` may be the line's number.
    said = min(texts, key=lambda name: kind_of_values(sample[name]) in NOT_TEXT)
    if not text:
        _check_text(source, sample, "text", said)
    script = bool(named(speakers[:1], (*CHARACTER, "name", given.speaker)))
    export = export._replace(speaker=(speakers[0],), text=(said,), script=script)
    # Where a column says that some messages are text, the others are pictures, calls and notices.
    column = "".join(named(sample, _TYPE_COLUMNS)[:1])
    if _TEXT_TYPES.isdisjoint(str(value).lower() for value in sample.get(column, ())):
        return export
    spoken = {*_TEXT_TYPES, ""}
    return export._replace(is_notice=lambda row: str(row.get(column) or "").lower() not in spoken)


def _used_columns(source: object, sample: Sample, reading: Reading) -> list[str]:
    """Returns the columns that make a record, or none if the rows have no such columns."""
    if not (found := find(source, sample, wanted := columns(reading))):
        return []
    used = {field: [name] for field, name in zip(wanted, found, strict=True)}
    if "context" in used and not reading.data.columns.context:
        used["context"] = [*chain(*pairs.context_fields(tuple(sample), found[0]))]
    described = (f"{field} is {' + '.join(map(repr, names))}" for field, names in used.items())
    reading.account.note(", ".join(described))
    for field, (name, *others) in used.items():
        # A sum's answer is a number, and a question's may be one of a few words.
        if not (others or field == "response" or getattr(reading.data.columns, field)):
            _check_text(source, sample, field, name)
    return [*chain(*used.values())]


def _check_text(source: object, sample: Sample, field: str, name: str) -> None:
    if sample[name][2:] and (kind := kind_of_values(sample[name])) in NOT_TEXT:
        raise UserError(
            f"{source}: its column {name} holds {kind}, and so is not the {field}. Name the right "
            f"one with data.columns.{field}=NAME (found: {excerpt(', '.join(sample), 200)})."
            + "\nIf it says who speaks, name data.columns.speaker and data.columns.text."
            * (field == "context")
        )


def _list_unused(
    source: object, rows: Items, sample: Sample, used: list[str], reading: Reading
) -> Items:
    """Passes the rows on, and lists the text in their other columns as left out."""
    others = {name: values for name, values in sample.items() if name not in used}
    unused = {name: values for name, values in others.items() if kind_of_values(values) == "text"}
    # A column of a few values, such as an episode's title, is no reason to warn.
    varied = [name for name, values in unused.items() if _is_varied(values)]
    guessed = reading.stream != "test" and not any(vars(reading.data.columns).values())
    if used and varied and guessed:
        reading.account.warn(
            f"{source} has text that is not used, in {', '.join(varied)}. The text that is used is "
            f"in {', '.join(used[:3])}. To change that, name the columns with data.columns."
        )
    for place, item in rows:
        fields = json_items.flat(item) if unused else {}
        for name in filter(fields.get, unused):
            reading.account.skip(place, f"the column {name}", fields[name])
        yield place, item


def _is_varied(values: list[Any]) -> bool:
    return 2 * len(set(map(str, values))) > sum(map(bool, values))


def _read(place: str, item: Any, sample: Sample, reading: Reading) -> list[Any]:
    wanted, row, dialogue = columns(reading), json_items.flat(item), reading.kind == "dialogue"
    found, own = find(place, row, wanted), dialogue and reading.data.columns.conversation
    if (own or not found) and (listed := _conversation(place, item, reading)) is not None:
        return make_records(chats.read_list(place, listed, reading.account), reading)
    if found and not (own and reading.stream != "test"):
        values = [row[name] for name in found]
        if dialogue and not reading.data.columns.context:
            values[0] = pairs.whole_context(row, found[0])
        return pairs.make_record(place, values, reading)
    if isinstance(item, dict):
        seen = {name: sample.get(name, [value]) for name, value in row.items()}
        raise UserError(missing(place, seen, columns(reading, ["conversation"]) if own else wanted))
    if reading.kind != "style":
        raise UserError(f"{place} is not a JSON object.")
    if isinstance(item, list):
        raise UserError(f"{place} is a list, and no text. Give a file of turns as data.dialogue.")
    return pairs.make_record(place, [item], reading)


def _conversation(place: str, item: Any, reading: Reading) -> list[Any] | None:
    """Returns the messages that an item is or holds. A style takes them only with speakers."""
    if reading.kind == "transfer" or (reading.kind == "style" and reading.data.columns.text):
        return None
    if isinstance((row := json_items.flat(item)).get("mapping"), dict):
        return exports.from_chatgpt(place, item, reading.account)
    found = find(place, row, columns(reading, ["conversation"]))
    if not isinstance(listed := row[found[0]] if found else item, list):
        return None
    has_speakers = all(isinstance(message, dict) for message in listed)
    return listed if has_speakers or reading.kind == "dialogue" else None
