"""Messages, which every file with speakers becomes, and the pairs or sentences that they make."""

import dataclasses
import difflib
import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from stylejax.data.formats import prose
from stylejax.data.formats.options import Account, Reading, check_length, excerpt
from stylejax.data.records import MOST_TURNS, Context, Dialogue, Sentence
from stylejax.errors import UserError

# A night's sleep is longer, and a slow answer shorter.
SILENCE = 6 * 3600

# A long line that goes on in lower case was wrapped, as in an email.
_LINE_BREAK = re.compile(r"(?<=[^\s,:;–—-])(?:(?<!.{60})|(?! *\n[a-z])) *\n\s*")
_UNPUNCTUATED = re.compile(r"[\w%][)\"'’”]*$")


class Message(NamedTuple):
    """One with no text, such as a notice, only passes on its place in the conversation.

    It follows the message whose `id` is its `reply_to`, or else the one before it. With a
    `reply_to` of "" it follows none. Unless it is `learnt`, it is context alone. If it is
    `wrapped`, as a line of verse is, its sentence may go on in the next.
    """

    place: str
    speaker: str
    text: str
    conversation: Hashable = None
    time: float | None = None
    id: str | None = None
    reply_to: str | None = None
    learnt: bool = True
    wrapped: bool = False
    nickname: str = ""


@dataclasses.dataclass(slots=True)
class Turn:
    """One speaker's messages in a row."""

    place: str
    speaker: str
    parts: list[Message]
    before: "Turn | None"
    learnt: bool
    answered: bool = False
    context: Context = ()
    text: str = ""


def make_records(messages: Sequence[Message], reading: Reading) -> list[Dialogue | Sentence]:
    """Pairs for a dialogue and sentences for a style, of the chosen speaker or of all."""
    account, chosen = reading.account, speaker_key(reading.speaker or "")
    messages = _by_nickname(messages, reading) if chosen else messages
    account.speakers.update(it.speaker for it in messages if it.speaker and it.text)
    if reading.kind == "style":
        language = reading.language(message.text for message in messages)
        return [
            Sentence(sentence)
            for chat in _conversations(messages)
            for it in chat
            if it.text and it.learnt and chosen in ("", speaker_key(it.speaker))
            for line in ([it.text] if reading.data.prose is False else _lines(it))
            for sentence in prose.read_speech(it.place, line, language, reading)
        ]
    account.conversations = True
    records: list[Dialogue | Sentence] = []
    for turn in make_turns(messages, account):
        if turn.before is None and not turn.answered:
            account.skip(turn.place, "fewer than two turns", turn.text)
        elif turn.before and turn.learnt and chosen in ("", turn.speaker):
            records.append(Dialogue(turn.context, turn.text))
    return records


def make_turns(messages: Sequence[Message], account: Account) -> Iterator[Turn]:
    """Each comes after the one that it answers."""
    for chat in _conversations(messages):
        for turn in _turns(chat, account):
            turn.text = check_length(turn.place, _joined(turn.parts))
            if before := turn.before:
                turn.context = (*before.context[1 - MOST_TURNS :], before.text)
            yield turn


def _lines(message: Message) -> list[str]:
    """In a chat, which has times, a new line is a new sentence."""
    typed = message.time and "\n" in message.text
    return _LINE_BREAK.split(message.text.strip()) if typed else [message.text]


def _joined(messages: list[Message]) -> str:
    """Records are one line, so a full stop stands where a message or a line ended with no mark."""
    *lines, last = (line for message in messages for line in _lines(message))
    verse = messages[-1].wrapped and not _UNPUNCTUATED.search(last[-9:])
    ended = (it + "." * bool(not verse and _UNPUNCTUATED.search(it[-9:])) for it in lines)
    return " ".join([*ended, last])


def _by_nickname(messages: Sequence[Message], reading: Reading) -> Sequence[Message]:
    """The chosen speaker may be named as the chat program shows them."""
    name = reading.speaker or ""
    users = {it.speaker for it in messages if speaker_key(it.nickname) == speaker_key(name)}
    if not users or any(speaker_key(it.speaker) == speaker_key(name) for it in messages):
        return messages
    if len(users) > 1:
        raise UserError(
            f"{reading.key}: several are called {name}. "
            f"Choose one of: {excerpt(', '.join(sorted(users)), 400)}"
        )
    return [it._replace(speaker=name) if it.speaker in users else it for it in messages]


@functools.lru_cache(maxsize=2**16)
def speaker_key(name: str) -> str:
    """The same for `Mrs. O'Hara` and `MRS OHARA`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.,:'’\"~]+", "", folded) or folded.strip()


def count_speakers(account: Account) -> dict[str, int]:
    """Each speaker's messages, by the commonest spelling of their name. The most come first."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name, count in account.speakers.most_common():
        counts[names.setdefault(speaker_key(name), name)] += count
    return dict(counts.most_common())


def check_speaker(source: str, reading: Reading) -> None:
    """Once all of `source` is read, refuse a chosen speaker who is not in it."""
    names = {speaker_key(name): name for name in count_speakers(reading.account)}
    if not reading.speaker or (key := speaker_key(reading.speaker)) in names:
        return
    if not names:
        raise UserError(
            f"{reading.key}: {source} names no speakers, so {reading.speaker} cannot be chosen. "
            "That takes a play, a transcript, a chat export, or a table with a speaker column "
            "(data.columns.speaker)."
        )
    close = [it for it in names if key in it or key.startswith(it)]
    close += difflib.get_close_matches(key, names, n=1)
    raise UserError(
        f"{reading.key}: {source} has no speaker {reading.speaker}. "
        + (f"Did you mean {excerpt(names[close[0]])}? " if close else "")
        + f"Its speakers are: {excerpt(', '.join(names.values()), 400)}"
    )


def _conversations(messages: Sequence[Message]) -> Iterable[list[Message]]:
    """Each in the order of its times."""
    steps = sum(
        (after.time > it.time) - (after.time < it.time)
        for it, after in pairwise(messages)
        if it.time is not None and after.time is not None and it.conversation == after.conversation
    )
    chats = defaultdict(list)
    # Where the newest come first, so do those of the same minute.
    for message in reversed(messages) if steps < 0 else messages:
        chats[message.conversation].append(message)
    for chat in chats.values():
        chat.sort(key=lambda message: message.time or 0)
    return chats.values()


def _followers(chat: list[Message]) -> dict[int | None, list[int]]:
    """The places of the messages that come straight after each one, or after none."""
    places = {message.id: at for at, message in enumerate(chat) if message.id}
    followers: dict[int | None, list[int]] = defaultdict(list)
    for at, message in enumerate(chat):
        if message.reply_to in places:
            followers[places[str(message.reply_to)]].append(at)
        else:
            silence = (message.time or 0) - (chat[at - 1].time or 0) > SILENCE
            followers[None if not at or silence or message.reply_to == "" else at - 1].append(at)
    return followers


def _turns(chat: list[Message], account: Account) -> list[Turn]:
    followers, turns = _followers(chat), []
    waiting: list[tuple[int, Turn | None]] = [(at, None) for at in followers.pop(None, [])[::-1]]
    while waiting:
        at, turn = waiting.pop()
        message, speaker = chat[at], speaker_key(chat[at].speaker)
        goes_on = bool(turn and speaker and speaker == turn.speaker)
        if message.text and turn and goes_on and not turn.answered:
            turn.parts.append(message)
            turn.learnt &= message.learnt
        elif message.text:
            if turn:
                turn.answered = True
            learnt = message.learnt and not goes_on
            turn = Turn(message.place, speaker, [message], turn, learnt)
            turns.append(turn)
        waiting += [(after, turn) for after in followers.pop(at, [])[::-1]]
    for at in (at for some in followers.values() for at in some):
        account.skip(chat[at].place, "its reply links go round in a circle", chat[at].text)
    return turns
