"""Style text as sentences, from a file that has one a line or from running prose."""

from collections.abc import Iterator
from pathlib import Path

import regex
import sentencex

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
_ELISION, _LETTER = regex.compile(r"(?<!\w)['‘’](?=\w)"), "\N{MODIFIER LETTER APOSTROPHE}"
_DASH = regex.compile(r"--+|—")
_SPACED_DASH = regex.compile(r" (--+|—) ")
_LEADING_DASH = regex.compile(r"^(?:[— ]|-(?!\d))+")
# The library takes these words for abbreviations, such as Me. for Maine, and `I.` for an initial.
_MISSED_END = regex.compile(
    r"(?<=\b(?:[Nn]o|[Mm]ay|me|miss|ill|art|fed|ore|arc|ark|brig|fig|ll|re|\p{Ll}+ I)\.)"
    r" (?=\p{Lu}(?!\.))"
)
_SPEECH_TAG = regex.compile(r"(?:I|\p{Lu}\p{Ll}{3,}) (?:asked|cried|exclaimed|gasped|shouted)\b")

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
    whole = [check_length(str(path), it) for it in _sentences(found, data.quoted_speech is True)]
    if data.quoted_speech != "prefer":
        return whole
    speech = _sentences(found, True)
    share = sum(map(len, speech)) / max(1, sum(map(len, whole)))
    kept = "that alone is kept" if share >= _MUCH_SPEECH else "all of it is kept"
    reading.account.notes.append(f"{path.name}: {share:.0%} is quoted speech, so {kept}")
    return speech if share >= _MUCH_SPEECH else whole


def read_cell(place: str, text: str, reading: Reading) -> list[str]:
    """A table's cell or an object's field is one sentence, unless it is said to be prose."""
    only_speech = reading.data.quoted_speech is True
    if reading.data.prose or only_speech:
        found = _sentences(regex.split(r"\n\s*\n", text), only_speech)
    else:
        found = [text] * any(map(str.isalnum, text))
    if not found:
        reading.account.skip(place, "no sentence to keep", text)
    return found


def read_speech(place: str, text: str, reading: Reading) -> list[str]:
    """A message's sentences, with its quotation marks. `data.prose=false` keeps it whole."""
    if not _WORDS.search(said := one_line(check_length(place, text))):
        reading.account.skip(place, "no letter or digit", text)
        return []
    several = reading.data.prose is not False and _INNER_END.search(said)
    return (_split(said) if several else None) or [said]


def _lines(lines: list[Line], skip: Skip) -> Iterator[str]:
    for at, line in lines:
        if _WORDS.search(line):
            yield from filter(str.strip, line.splitlines())
        else:
            skip(at, "no letter or digit", line)


def _sentences(passages: list[str], only_speech: bool) -> list[str]:
    passages = [" ".join(_EMPHASIS.sub("", passage).split()) for passage in passages]
    if only_speech:
        marks = quotes.speech_marks(passages)
        passages = [said for passage in passages for said in quotes.speech(passage, marks)]
    return [sentence for passage in passages for sentence in _split(quotes.unquoted(passage))]


def _split(passage: str) -> list[str]:
    found: list[list[str]] = []
    cased = not passage.islower()
    # Without the spaces, `--Dr.` is not known for a title.
    spaced = _DASH.sub(r" \g<0> ", passage)
    # The library would take the apostrophe of `'Tis` for a quotation mark.
    segments = sentencex.segment("en", _ELISION.sub(_LETTER, spaced))
    segments = [segment.replace(_LETTER, "'") for segment in segments]
    for piece in (piece for segment in segments for piece in _MISSED_END.split(segment)):
        if not (piece := _LEADING_DASH.sub("", _SPACED_DASH.sub(r"\1", f" {piece} ")).strip()):
            continue
        # `Good! said he.` is one sentence, and so is `Why? I asked.`
        tag = found and found[-1][-1][-1] in "?!" and _SPEECH_TAG.match(piece)
        if found and (tag or (cased and piece[0].islower()) or not any(map(str.isalnum, piece))):
            found[-1].append(piece)
        else:
            found.append([piece])
    return [" ".join(pieces) for pieces in found if any(map(str.isalnum, pieces[0]))]
