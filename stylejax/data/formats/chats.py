"""Messages from a table's rows, from JSON objects, or from a list of texts."""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from stylejax.data.formats import exports, json_items
from stylejax.data.formats.columns import named, plain_name
from stylejax.data.formats.exports import Export, Row
from stylejax.data.formats.messages import SOME_PROGRAM, Message, make_turns
from stylejax.data.formats.options import Account, excerpt
from stylejax.data.formats.times import read_times
from stylejax.data.formats.unspoken import Markup
from stylejax.data.text.normalise import is_blank
from stylejax.errors import UserError

_NOT_TURNS = re.compile(
    r"system|developer|ipython|observation|(tool|function)s?( (call|response|result)s?)?"
    r"|(stage|scene) (direction|description)s?"
)
_SUFFIX = r"( ?(id|idx|uuid|no|nr|num|number|name|title|ts))?"
_CHAT = re.compile(
    rf"(conv|conversation|dialog|dialogue|chat|thread|session|channel|room){_SUFFIX}"
)
_SCENE = re.compile(rf"(season|series|episode|act|scene|chapter|movie|film|play|book){_SUFFIX}")


class _Fields(NamedTuple):
    """The names that a row has for each."""

    speaker: list[str]
    text: list[str]
    time: list[str]
    id: list[str]
    reply_to: list[str]
    nickname: list[str]
    user_id: list[str]
    chat: list[str]
    scene: list[str]


def find_export(names: Collection[str]) -> Export | None:
    return next((it for it in exports.EXPORTS if all(map(names.__contains__, it.sign))), None)


def read_list(place: str, listed: Sequence[Any], account: Account) -> list[Message]:
    """A conversation that stands in one record."""
    names = {name for item in listed[:200] for name in json_items.flat(item)}
    return read_rows(((place, it) for it in listed), find_export(names) or exports.ANY, account)


def turns(place: str, listed: Sequence[Any], account: Account) -> list[str]:
    """What was said. One speaker's messages in a row are one turn."""
    return [turn.text for turn in make_turns(read_list(place, listed, account), account)]


def read_rows(
    rows: Iterable[tuple[str, Any]], export: Export, account: Account, chat: str | None = None
) -> list[Message]:
    """Returns a message for each row. `chat` is the user's name for the conversations' ids."""
    messages, stamps, script = [], [], export.script
    above: dict[str, str] = {}
    scene, scenes = 0, list[str]()
    for place, item in rows:
        if not isinstance(item, dict):
            messages.append(Message(place, "", _said(place, _text(place, item), account)))
            stamps.append("")
            continue
        row = json_items.flat(item)
        fields = _fields(export, tuple(row), chat)
        speaker = export.clean(_first(row, fields.speaker)).strip()
        stamps.append(_stamp(row, fields.time))
        text = _speech(place, row, fields, export, speaker, account)
        if script and text and speaker in ("", "NA"):
            account.skip(place, "a message has no speaker", text)
            text = ""
        elif script:
            speaker = re.sub(r"\s*[(\[].*|:$", "", speaker) or speaker
        timed = bool(stamps[-1]) and "role" not in row
        markup: Markup = "script" if script else "typed" if timed else "plain"
        # A spreadsheet may have an id in its first row alone. Slack has none outside a thread.
        for name in fields.chat + fields.scene:
            own = unicodedata.normalize("NFKC", _first(row, [name]))
            above[name] = own or above.get(name, "") * (name != "thread_ts")
        if scenes != (scenes := [above[name] for name in fields.scene]):
            scene += 1
        # Scenes are numbered anew in each act, so without times only a change can be trusted.
        conversation = (
            tuple(scenes) if fields.time or not scenes else scene,
            *filter(None, (above[name] for name in fields.chat)),
        )
        own, other = (_first(row, it).removesuffix(".0") for it in (fields.id, fields.reply_to))
        learnt = "role" not in row or row.get("weight") not in ("0", "0.0")
        more = learnt, script and not stamps[-1], _first(row, fields.nickname)
        origin = _first(row, fields.user_id), markup, export.program or SOME_PROGRAM * timed
        messages.append(
            Message(place, speaker, text, conversation, None, own, other or None, *more, *origin)
        )
    return _linked(messages, stamps, not export.sign or "role" in export.sign, account)


def _linked(
    messages: list[Message], stamps: list[str], tree: bool, account: Account
) -> list[Message]:
    """With their times. Where most messages name the one that they answer, the rest answer none."""
    try:
        times = read_times(stamps)
    except ValueError as error:
        account.warn(f"times such as {excerpt(str(error))} are not understood, so none is used.")
        times = [0.0] * len(messages)
    ids = {message.id for message in messages if message.id}
    tree = tree and bool(ids) and 2 * sum(it.reply_to in ids for it in messages) >= len(messages)
    # Slack gives a name with only some of a user's messages.
    names = {
        each.user_id: each.speaker for each in messages if each.user_id not in ("", each.speaker)
    }
    for at, message in enumerate(messages if names or ids or any(times) else ()):
        reply_to = "" if tree and message.reply_to not in ids else message.reply_to
        speaker = names.get(message.speaker, message.speaker)
        messages[at] = message._replace(speaker=speaker, time=times[at], reply_to=reply_to)
    return messages


@functools.lru_cache(maxsize=1024)
def _fields(export: Export, names: tuple[str, ...], chat: str | None) -> _Fields:
    fields = [named(names, getattr(export, field)) for field in _Fields._fields[:-2]]
    others = [name for name in names if name not in fields[0] + fields[1]]
    chats, scenes = (
        [it for it in others if key.fullmatch(plain_name(it))] for key in (_CHAT, _SCENE)
    )
    # Outside a script, or beside a conversation's id, an act is a kind of utterance.
    scenes = [it for it in scenes if plain_name(it) != "act" or (export.script and not chats)]
    if given := named(names, [chat]):
        chats, scenes = given, []
    return _Fields._make([*fields, chats, scenes])


def _first(row: Row, names: list[str]) -> str:
    for name in names:
        if isinstance(value := row[name], str) and value.strip():
            return value.strip(" \t\n")
    return ""


def _stamp(row: Row, names: list[str]) -> str:
    """A date and a time may have a column each."""
    stamp, clock = _first(row, names), _first(row, names[1:])
    return f"{stamp} {clock}" if ":" not in stamp and ":" in clock[:3] else stamp


def _speech(
    place: str, row: Row, fields: _Fields, export: Export, speaker: str, account: Account
) -> str:
    if not (fields.text or fields.speaker or export.sign):
        raise UserError(
            f'{place}: a message needs "role" and "content", or "speaker" and "text" '
            f"(found: {excerpt(', '.join(row), 200)})."
        )
    texts = (_text(place, row[name], export.joint) for name in fields.text)
    text = export.clean(next(filter(None, texts), ""))
    if _NOT_TURNS.fullmatch(plain_name(speaker)):
        account.skip(place, "a system message, a tool's or a direction", text)
        return ""
    if (bot := export.is_bot(row)) or export.is_notice(row):
        account.skip(place, "a bot's message" if bot else "a notice or an attachment", text)
        return ""
    return _said(place, text, account)


def _said(place: str, text: str, account: Account) -> str:
    if not is_blank(text):
        return text
    account.skip(place, "a message has no text")
    return ""


def _text(place: str, content: Any, joint: str = " ") -> str:
    """Content may come in parts, of which some are pictures."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    texts = [_part(part) if isinstance(part, dict) else part for part in parts]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise UserError(f"{place}: a message must be text.")
    return joint.join(filter(None, texts))


def _part(part: Row) -> Any:
    if part.get("type") == "blockquote":  # Telegram's
        return re.sub(r"(?m)^(?=.)", "> ", str(part.get("text")))
    return part.get("text") or (part.get("value") if part.get("type") == "text" else None)
