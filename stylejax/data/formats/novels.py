"""Running prose, whose speeches become messages where a speaker of a novel is chosen."""

from collections import Counter
from pathlib import Path
from typing import Any

from stylejax.data.formats.messages import Message, make_records, speaker_key
from stylejax.data.formats.options import Reading
from stylejax.data.formats.paragraphs import paragraphs
from stylejax.data.formats.prose import Paragraph, read_paragraphs
from stylejax.data.formats.unspoken import spoken
from stylejax.data.text.attribution import attribute, cut
from stylejax.data.text.cast import find_cast
from stylejax.data.text.quotes import split_speech, unquoted

# So many characters of narration between two speeches end a conversation.
_SCENE = 400
# This stands for a heading, or for any other break in the story.
_BREAK = ("", "")


def read_prose(path: Path, text: str, reading: Reading) -> list[Any]:
    """Returns a text's sentences, or else the chosen speaker's sentences or replies."""
    account, book = reading.account, []

    def skip(at: int, reason: str, line: str) -> None:
        account.skip(f"{path}, line {at}", reason, line)
        book.append(_BREAK)

    for at, paragraph in paragraphs(text, skip):
        book.append((place := f"{path}, line {at}", spoken(place, paragraph, "prose", reading)))
    messages = _messages(book, reading) if reading.language == "en" else []
    if reading.kind == "style" and not reading.chosen:
        account.speakers.update(message.speaker for message in messages if message.speaker)
        return read_paragraphs(path, [each for each in book if each != _BREAK], reading)
    for place, paragraph in book:
        if narration := split_speech(paragraph, "en").narration if messages else paragraph:
            account.skip(place, "narration", narration)
    return make_records(messages, reading)


def _messages(book: list[Paragraph], reading: Reading) -> list[Message]:
    """Returns a message for each paragraph with speech, and notes the speakers' other names."""
    cast = find_cast(parts := [cut(text) for _, text in book])
    # Any of a person's names chooses them.
    keys, messages, scene = set(map(speaker_key, reading.chosen)), [], 0
    chosen = {who: name for name, who in cast.people.items() if speaker_key(name) in keys}
    for turn in attribute(parts, cast):
        scene += "" in turn.before[:-1] or sum(map(len, turn.before)) > _SCENE
        # Two unknown speakers are two people, but the paragraphs of one speech are one turn.
        who, nickname = turn.speaker, chosen.get(turn.speaker, "")
        user_id = "" if who else str(turn.paragraphs[0])
        for place, text in map(book.__getitem__, turn.paragraphs):
            said = " ".join(map(unquoted, split_speech(text, "en").speech))
            messages.append(Message(place, who, said, scene, nickname=nickname, user_id=user_id))
    for who, _ in Counter(each.speaker for each in messages if each.speaker).most_common(10):
        if others := [name for name, person in cast.people.items() if person == who != name]:
            reading.account.note(f"{who} is also {', '.join(others)}")
    return messages
