"""Style text as sentences, from a file that has one a line or from running prose."""

from collections.abc import Iterator
from pathlib import Path

import regex

from stylejax.data.formats.options import Reading, check_length
from stylejax.data.formats.paragraphs import (
    Line,
    Skip,
    body,
    has_paragraphs,
    paragraphs,
    wrap_width,
)
from stylejax.data.text import quotes
from stylejax.data.text.clauses import sentences
from stylejax.data.text.controls import one_line

_EMPHASIS = regex.compile(
    r"(?<![\p{L}\p{N}_*])[_*]++(?=\S)|(?<=[^\s_*])[_*]++(?![\p{L}\p{N}])"
    r"|\[(?:\d+|(?i:illustration|footnote)[^\[\]]*)\]"
)
_WORDS = regex.compile(r"[\p{L}\p{N}\p{Emoji_Presentation}]")
_INNER_END = regex.compile(r"[\p{Sentence_Terminal}…].*\w")
_GUTENBERG_MARK = regex.compile(
    r"(?i)(\*{3} ?(?:start|end) of th\w+ project gutenberg[^*]*\*{3}"
    r"|end of (?:the )?project gutenberg)"
)

# About half of the share in Treasure Island, whose narrator tells more than he quotes.
_MUCH_SPEECH = 0.15


def read_style(path: Path, text: str, reading: Reading) -> list[str]:
    def skip(line: int, reason: str, part: str) -> None:
        reading.account.skip(f"{path}, line {line}", reason, part)

    numbered = [
        (at, part.strip())
        for at, line in enumerate(text.split("\n"), 1)
        # A book may be saved on one line, with its licence.
        for part in (_GUTENBERG_MARK.split(line) if len(line) > 1000 else [line])
        if part.strip()
    ]
    lines, data = body(numbered, skip), reading.data
    width, prose = wrap_width(lines), data.prose
    if prose is None:
        book = len(lines) < len(numbered)
        prose = bool(width or book or data.quoted_speech is True or has_paragraphs(lines))
    layout = "wrapped prose" if width else "prose, a paragraph a line"
    reading.account.notes.append(f"{path.name}: {layout if prose else 'a sentence a line'}")
    if not prose:
        for at, line in lines:
            check_length(f"{path}, line {at}", line)
        return list(_lines(lines, skip))
    found = [paragraph for _, paragraph in paragraphs(lines, width, skip)]
    language = reading.language(found)
    whole = _sentences(found, data.quoted_speech is True, language)
    check_length(str(path), max(whole, key=len, default=""))
    if data.quoted_speech != "prefer":
        return whole
    speech = _sentences(found, True, language)
    share = sum(map(len, speech)) / max(1, sum(map(len, whole)))
    kept = "that alone is kept" if share >= _MUCH_SPEECH else "all of it is kept"
    reading.account.notes.append(f"{path.name}: {share:.0%} is quoted speech, so {kept}")
    return speech if share >= _MUCH_SPEECH else whole


def read_cell(place: str, text: str, reading: Reading) -> list[str]:
    """A table's cell or an object's field is one sentence, unless it is said to be prose."""
    only_speech = reading.data.quoted_speech is True
    if reading.data.prose or only_speech:
        found = _sentences(regex.split(r"\n\s*\n", text), only_speech, reading.language([text]))
    else:
        found = [text] * any(map(str.isalnum, text))
    if not found:
        reading.account.skip(place, "no sentence to keep", text)
    return found


def read_speech(place: str, text: str, language: str, reading: Reading) -> list[str]:
    """A message's sentences, with its quotation marks. `data.prose=false` keeps it whole."""
    if not _WORDS.search(said := one_line(check_length(place, text))):
        reading.account.skip(place, "no letter or digit", text)
        return []
    several = reading.data.prose is not False and _INNER_END.search(said)
    return (sentences(said, language) if several else None) or [said]


def _lines(lines: list[Line], skip: Skip) -> Iterator[str]:
    for at, line in lines:
        if _WORDS.search(line):
            yield from filter(str.strip, line.splitlines())
        else:
            skip(at, "no letter or digit", line)


def _sentences(passages: list[str], only_speech: bool, language: str) -> list[str]:
    passages = [" ".join(_EMPHASIS.sub("", passage).split()) for passage in passages]
    if only_speech:
        marks = quotes.speech_marks(passages)
        passages = [said for passage in passages for said in quotes.speech(passage, marks)]
    return [part for text in passages for part in sentences(quotes.unquoted(text), language)]
