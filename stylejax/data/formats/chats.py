"""Conversations, as chat `messages`, ShareGPT `conversations` or lists of texts."""

from typing import Any

from stylejax.data.formats.columns import SPEAKER, WORDS, plain_name
from stylejax.data.formats.options import Account, check_length
from stylejax.data.text.normalise import is_blank
from stylejax.errors import UserError

_NOT_TURNS = ("system", "developer", "tool", "function", "function call", "observation")


def turns(place: str, messages: list[Any], account: Account) -> list[str]:
    """What was said. One speaker's messages in a row are one turn."""
    spoken: list[list[str]] = []
    last = None
    for message in messages:
        speaker, text = _read(place, message)
        if speaker in _NOT_TURNS:
            if (note := f"{speaker} messages are not turns") not in account.notes:
                account.notes.append(note)
        elif is_blank(text):
            account.skip(place, "a message has no text")
        elif speaker and speaker == last:
            spoken[-1].append(text)
        else:
            spoken.append([text])
            last = speaker
    return [check_length(place, " ".join(parts)) for parts in spoken]


def _read(place: str, message: Any) -> tuple[str | None, str]:
    if not isinstance(message, dict):
        return None, _text(place, message)
    fields = {plain_name(name): value for name, value in message.items()}
    speaker = next((fields[name] for name in SPEAKER if name in fields), None)
    words = [fields[name] for name in WORDS if name in fields]
    if not words and speaker is None:
        raise UserError(
            f'{place}: a message needs "role" and "content", or "from" and "value" '
            f"(found: {', '.join(message)})."
        )
    return speaker and plain_name(str(speaker)), _text(place, words[0] if words else None)


def _text(place: str, content: Any) -> str:
    """Content may come in parts, of which some are pictures."""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise UserError(f"{place}: a message must be text.")
    return " ".join(filter(None, texts))
