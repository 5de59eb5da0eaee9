"""Chats saved as text, with a time before each message, as WhatsApp exports them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import regex

from stylejax.data.formats import delimited
from stylejax.data.formats.messages import Message
from stylejax.data.formats.options import Reading
from stylejax.data.formats.times import CLOCK, DAY, read_times

_STAMP = regex.compile(
    rf"""[\s\p{{Cf}}]*(?:
      [\[(](?P<time>[^\[\]()]{{0,30}}?{CLOCK}[^\[\]()]{{0,24}})[\])]:?\s
    | (?P<time>{DAY.replace(" ", "[ ]")}[^\d\t]{{1,14}}{CLOCK}
        (?:[^\d\t:]{{0,14}}?(?=\s[-–]\s)|(?i:\s?[ap]m)?)|\d\d?:\d\d(?::\d\d)?)(?:\s[-–]|:)?\s
    )""",
    regex.VERBOSE,
)
# A notice has no speaker, though the name of a group in it may have a colon.
_SPEAKER = regex.compile(
    r"\s*(?:<[@+]?(?P<name>[^<>\s]+)>|(?![^:]* (?:changed|created|added) )"
    r"(?P<name>[^:\t\"“„«]{1,60})[:：])(?:\s|$)"
)
_MARKS = regex.compile(r"\p{Bidi_Control}")


def is_log(text: str) -> bool:
    lines = list(islice(filter(str.strip, delimited.lines(text)), 500))
    stamps = [(line, stamp) for line in lines if (stamp := _STAMP.match(line))]
    names = [it["name"] for line, stamp in stamps if (it := _SPEAKER.match(line, stamp.end()))]
    names = [name for name in names if len(name.split()) < 4 or names.count(name) > 1]
    opens, few = any(map(_STAMP.match, lines[:6])), len(set(names)) <= max(6, len(names) / 2)
    return opens and few and len(names) >= max(2, len(stamps) / 4, len(lines) / 50)


def read_log(path: Path, text: str, reading: Reading) -> list[Message]:
    account, messages, stamps = reading.account, [], []
    for line, stamp, entry in _entries(text):
        place = f"{path}, line {line}"
        if not (stamp and (speaker := _SPEAKER.match(entry))):
            account.skip(place, "a notice or an attachment", entry)
        else:
            name = " ".join(_MARKS.sub("", speaker["name"]).split()).removeprefix("~ ")
            # The left-to-right mark stays, since it shows what WhatsApp wrote itself.
            said = regex.sub(r"(?!\u200e)\p{Bidi_Control}", "", entry[speaker.end() :])
            messages.append(Message(place, name, said, markup="typed", program="a chat log"))
            stamps.append(stamp)
    try:
        times = read_times(stamps, in_order=True)
    except ValueError as error:
        account.warn(
            f"{path} has times such as {error} that are not understood, so it is one chat."
        )
        return messages
    return [message._replace(time=time) for message, time in zip(messages, times, strict=True)]


def _entries(text: str) -> Iterator[tuple[int, str, str]]:
    """Each one's line, its time, and all that stands between that and the next time."""
    start, time, parts = 1, "", [""]
    for at, line in enumerate(delimited.lines(text), 1):
        # A message may go on with a line such as "10:30 is fine".
        if (stamp := _STAMP.match(line)) and 2 * len(stamp["time"]) > len(time):
            if time or "".join(parts).strip():
                yield start, time, "".join(parts)
            start, time, parts = at, stamp["time"], [line[stamp.end() :]]
        else:
            parts.append(line)
    yield start, time, "".join(parts)
