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
from stylejax.data.formats.messages import Message, make_records
from stylejax.data.formats.options import Reading
from stylejax.errors import UserError, suggest

_NOT_TEXT = ("numbers or dates", "a few repeated names")


def read_objects(source: str, items: Iterable[tuple[str, Any]], reading: Reading) -> list[Any]:
    """`source` names the file, and each item comes with its place in it."""
    filled = ((place, item) for place, item in items if item not in (None, {}, []))
    first = list(islice(filled, SAMPLED))
    if reading.kind != "transfer" and _are_speeches([item for _, item in first]):
        rows = ((at, _speech(at, item)) for at, item in chain(first, filled))
        return read_objects(source, rows, reading)
    sample = sample_of(json_items.flat(item) for _, item in first)
    if _may_be_messages(source, sample, reading) and (export := _export(source, sample, reading)):
        return make_records(
            _messages(source, chain(first, filled), sample, export, reading), reading
        )
    _check_columns(source, sample, reading)
    records = [
        it for place, item in chain(first, filled) for it in _read(place, item, sample, reading)
    ]
    return pairs.without_marks(records, reading)


def _are_speeches(items: list[Any]) -> bool:
    """Whether each is a list of a speaker and their words."""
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
    return reading.kind == "style" and (data.quoted_speech is not True or bool(reading.speaker))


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
    said = min(texts, key=lambda name: kind_of_values(sample[name]) in _NOT_TEXT)
    if not text:
        _check_text(source, sample, "text", said, reading)
    return exports.ANY._replace(speaker=(speakers[0],), text=(said,))


def _messages(
    source: str,
    rows: Iterable[tuple[str, Any]],
    sample: Sample,
    export: exports.Export,
    reading: Reading,
) -> list[Message]:
    account, given = reading.account, reading.data.columns
    who, what = (named(sample, names)[:1] for names in (export.speaker, export.text))
    account.note(f"{export.name}: the speaker is {''.join(who)!r}, the text {''.join(what)!r}")
    if not export.sign:
        _report_unused(source, sample, [*what, *named(sample, export.time)], ["text"], reading)
        for name in filter(None, (given.speaker, given.conversation)):
            if not named(sample, [name]):
                account.warn(f"{source} has no column {name}. {suggest(name, sample)}")
    script = not export.sign and bool(named(who, (*CHARACTER, "name", given.speaker)))
    return chats.read_rows(rows, export, account, script, given.conversation)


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
    _report_unused(source, sample, [*chain(*used.values())], used, reading)


def _check_text(source: str, sample: Sample, field: str, name: str, reading: Reading) -> None:
    if sample[name][2:] and (kind := kind_of_values(sample[name])) in _NOT_TEXT:
        wanted: Columns = {field: ()} if field == "text" else columns(reading)
        raise UserError(
            f"{source}: its column {name} holds {kind}, and so is not the {field}. "
            + advice(sample, wanted, [field])
        )


def _report_unused(
    source: str, sample: Sample, used: list[str], fields: Iterable[str], reading: Reading
) -> None:
    unused = [
        name
        for name, values in sample.items()
        if name not in used and kind_of_values(values) == "text"
        if 2 * len(set(map(str, values))) > sum(map(bool, values))
    ]
    if unused and all(named(used, [getattr(reading.data.columns, it)]) for it in fields):
        reading.account.note(f"not used: {', '.join(unused)}")
    elif unused and reading.stream != "test":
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
    if reading.kind == "transfer" or json_items.pick("", row, chat):
        return wanted
    partly = any(json_items.pick("", row, {field: names}) for field, names in wanted.items())
    turn = (str, dict) if reading.kind == "dialogue" else dict
    lists = any(isinstance(it, list) and it and isinstance(it[0], turn) for it in row.values())
    own = reading.kind == "dialogue" and reading.data.columns.conversation
    return chat if own or (lists and not partly) else wanted
