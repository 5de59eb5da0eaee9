"""Plays, screenplays and transcripts: text in which a name opens each speech."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex

from stylejax.data.formats.messages import Message, speaker_key
from stylejax.data.formats.options import Account, Reading
from stylejax.data.formats.paragraphs import body
from stylejax.data.formats.unspoken import ENTRANCE, PERSONAL, without_directions, without_notices

_TITLE = r"(?i:mrs?|ms|dr|st|rev|prof|capt|col|gen|lt|sgt|mme|mlle|hon)\.[ ]?"
_WORD = r"[\p{Lu}\p{Lo}\d\#](?:[\p{L}\p{M}\d'’]|-(?=\w))*+"
_LINK = r"(?:,?[ ](?:(?:and|of|the|de|la|von|van|&)[ ])*|/)"
_NAME = rf"(?:{_TITLE}|[B-HJ-PR-Z\d]\.[ ]?)*{_WORD}(?:{_LINK}(?:{_TITLE})*{_WORD}){{0,4}}"
_CUE = regex.compile(
    rf"""
      (?:<(?P<name>[^<>\s]+)>|\[(?P<name>{_NAME})\][ ]?:)(?P<colon>)(?=\s)
    | [_*=@]*(?P<name>{_NAME}|[\p{{L}}_][\w.\#-]*+(?:[ ]\w+)?(?=:[ ]))[_*=]*(?:
        (?P<colon>[ ]?(?::(?!//|\d)|：))
      | (?P<aside>,?[ ]*(?=_?[\[(])(?![\[(][^\])]*[\])],?[ ]\p{{Ll}}))
      | (?P<stop>\.(?=[_*=]*(?:$|[\s\[(—]|--))(?!\ ?\.))
      | (?P<dash>[ ]?(?:--|—)|[ ][-–][ ])
      | (?P<bare>$|(?<!\p{{Ll}})(?:\t|[ ][ ]))
    )(?:[_*=]++(?=$|\s))?(?:(?<=\.[_*=]*)(?:--|—))?
    """,
    regex.VERBOSE,
)
_NO_NAME = regex.compile(
    rf"""(?ix) {ENTRANCE}.* | [\d\W]+ | (?-i:[IVXL]+|[IVXLC]{{2,}})
    | (?:mon|tues|wednes|thurs|fri|satur|sun)day
    | (?:january|february|march|april|may|june|july|august|\w+[mo]ber|verse|step|day|fig|no|page
      |question|example|rule|tip)[ ]\d+\w*
    | (?:yes|no|oh|ah|o|well|ok|okay|sure|right|good|thanks|sorry|please|hello|hi|hey|indeed|nay|ay
      |why|what|now|so)(?:,.*)? | mrs?|ms|dr|st | notes?|p\.?s|nb|warning|tip|example|edit|update
    | title|author|date|time|place|setting|source|subject|from|to|cc|re|by|(?:written|directed)\ by
    | ingredients|method|directions|pros|cons|summary|contents|credit|draft\ date|contact
    | .*\b(?:cut|fade|dissolve|continued)\b.* | super|flourish|alarums?|pause
    """
)
_ORDINAL = r"(?:first|second|third|fourth|fifth|last)"
_NUMBER = rf"(?:\d+|[ivxl]+|one|two|three|four|five|drop|(?:the[ ])?{_ORDINAL})"
_HEADING = regex.compile(
    rf"""(?x) \#+[ ] | (?:[-=*_~][ ]?){{3,}}$ | (?:\d+\w?\W+)?(?P<slug>(?:INT|EXT|I/E)[. /])
    | [\W_]*(?=\p{{Lu}})(?i:(?:the[ ])?{_ORDINAL}[ ](?:act|scene)\b|actus[ ]|sco?a?ena[ ]
      | (?:act|scene|episode|chapter|part|conversation|dialogue)
        (?:[\W_]*$|(?<=scene)[ ]?[:.—-]|[ ]\#?{_NUMBER}
          [\])_]*(?:$|[ ]?[.,:—–(-]|[ ]+(?-i:\p{{Lu}})))
      | (?:curtain|the[ ]end|finis|end[ ]of[ ].*|induction)[\W_]*$
      | (?P<cast>(?:the[ ])?(?:dramatis[ ]person\w+|persons|characters|cast)
        (?:[ ](?:of|in|represented)\b[\w ]{{0,20}})?)[\W_]*$)
    """
)
_ENDED = regex.compile(r"(?r)(?:[\p{Sentence_Terminal}\])…—]|--)[\"'’”_]*$")
_ACT = regex.compile(rf"(?i)\W*(?:act[ ]|(?:the[ ])?{_ORDINAL}[ ]act\b)")
# Set apart from speech: in italics, in brackets or in capitals.
_APART = regex.compile(
    r"(?s)_[^_]*_\.?|_?\[[^\]]*(?:\]\W*)?|\([^()]*\)\W*|[^\p{Ll}?!]*\p{Lu}[^\p{Ll}?!]*"
)
_ENTERS = regex.compile(rf"(?:^|[.,]\s+)[_*]?{ENTRANCE}")


class _Cue(NamedTuple):
    """`mark` is the kind of punctuation after the name, and `end` where the speech begins."""

    name: str
    mark: str
    end: int


class _Line(NamedTuple):
    """It is `first` in its paragraph, or else `fresh` if a speech could begin with it."""

    at: int
    text: str
    indent: int
    first: bool
    fresh: bool
    cue: _Cue | None


class _Layout(NamedTuple):
    """`cast` is those who speak more than once. Speeches are `tight` with no empty line between."""

    mark: str
    cast: set[str]
    capitals: bool
    tight: bool


def read_script(path: Path, text: str, reading: Reading) -> list[Message] | None:
    """None if the text is no script."""
    licence = Account()
    numbered = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    lines = list(_lines(body(numbered, lambda at, *why: licence.skip(f"{path}, line {at}", *why))))
    if not (layout := _find_layout(lines, reading)):
        return None
    reading.account.skipped += licence.skipped
    reading.account.note(f"{path.name}: a play or a transcript")
    return list(_speeches(path, lines, layout, reading.account))


def _lines(numbered: list[tuple[int, str]]) -> Iterator[_Line]:
    punctuated = 10 * sum(bool(_ENDED.search(line.rstrip())) for _, line in numbered) > len(
        numbered
    )
    last = _Line(-1, "", 0, True, True, None)
    for at, line in numbered:
        text, cue = line.strip(), None
        if (found := _CUE.match(text)) and not _NO_NAME.fullmatch(found["name"]):
            cue = _Cue(found["name"], found.lastgroup, found.end())
        first = at > last.at + 1
        indent = len(wide := line.expandtabs()) - len(wide.lstrip())
        marked = cue and (cue.mark == "colon" or cue.name.isupper() or indent > last.indent)
        fresh = bool(first or marked or not punctuated or _ENDED.search(last.text))
        yield (last := _Line(at, text, indent, first, fresh, cue))


def _find_layout(lines: list[_Line], reading: Reading) -> _Layout | None:
    """By the mark that most often follows the same few names, if enough of the text has it."""
    cued = [
        (line, line.cue)
        for line, after in zip(lines, [*lines[1:], None], strict=False)
        if line.cue and _could_speak(line, after)
    ]

    def count(mark: str) -> Counter[str]:
        return Counter(speaker_key(cue.name) for _, cue in cued if cue.mark in (mark, "aside"))

    def again(mark: str) -> tuple[int, int]:
        return sum(it for it in count(mark).values() if it > 1), count(mark).total()

    mark = max(("colon", "stop", "bare", "dash"), key=again)
    names, (repeated, cues) = count(mark), again(mark)
    cast = {name for name, times in names.items() if times > 1}
    own = [(line, cue) for line, cue in cued if cue.mark in (mark, "aside")]
    capitals = 2 * sum(cue.name.isupper() for _, cue in own) > cues
    tight = 3 * sum(not line.first for line, _ in own) > cues
    share = cues / max(1, sum(line.fresh if tight else line.first for line in lines))
    if reading.speaker or reading.kind == "dialogue":
        found = share > 0.8 or speaker_key(reading.speaker or "") in cast
    else:
        found = share > 0.8 and mark == "colon" and repeated == cues
    # A glossary has as many names, but none comes back.
    found |= share >= 0.25 and len(names) > 1 and 2 * repeated > cues >= len(lines) / 25
    return _Layout(mark, cast, capitals, tight) if found and cues > 1 else None


def _could_speak(line: _Line, after: _Line | None) -> bool:
    """A word alone on its line is a name only if it stands out, and something follows it."""
    if not line.cue or not line.fresh:
        return False
    if line.cue.end < len(line.text):
        return True
    return bool(after and (line.first or line.cue.mark == "colon" or line.cue.name.isupper()))


def _is_cue(line: _Line, after: _Line | None, layout: _Layout) -> bool:
    if not (line.cue and _could_speak(line, after)):
        return False
    name, mark, end = line.cue
    alone, usual = end == len(line.text), mark in (layout.mark, "aside")
    if speaker_key(name) in layout.cast:
        stands_out = layout.capitals and name.isupper()
        if usual:
            return line.first or layout.tight or stands_out or line.indent > 0
        return line.first and mark != "dash" and (stands_out or alone or mark == "stop")
    # As in "Thunder. Enter the Witches."
    if not usual or (mark == "stop" and _ENTERS.search(line.text)):
        return False
    if layout.capitals and not name.isupper() and not (alone and line.first):
        return False
    if mark == "bare" and alone:
        return bool(line.first and after and not after.first)
    return line.first or (
        layout.tight and name[0].isupper() and (mark == "colon" or name.isupper())
    )


def _blocks(lines: list[_Line], layout: _Layout) -> Iterator[list[_Line]]:
    """Headings, speeches and other paragraphs. A cue that is not one is taken off."""
    block: list[_Line] = []
    for line, after in zip(lines, [*lines[1:], None], strict=True):
        heading = line.fresh and _HEADING.match(line.text)
        if line.cue and (heading or not _is_cue(line, after, layout)):
            line = line._replace(cue=None)
        # In a screenplay, the action stands to the left of the speech.
        action = layout.mark == "bare" and block[1:] and line.indent + 4 < block[-1].indent
        if block and (line.first or line.cue or heading or (action and block[-1].text[-1] != ")")):
            yield block
            block = []
        block.append(line)
    yield block


def _speeches(
    path: Path, lines: list[_Line], layout: _Layout, account: Account
) -> Iterator[Message]:
    scene, speaker, spoke, screenplay, interrupted = 0, "", False, False, False
    in_cast_list = any(_ACT.match(line.text) and _HEADING.match(line.text) for line in lines[:300])
    for first, *others in _blocks(lines, layout):
        place, cue = f"{path}, line {first.at}", first.cue
        text = "\n".join([first.text[cue.end if cue else 0 :], *(line.text for line in others)])
        if not cue and (heading := _HEADING.match(first.text)):
            scene, speaker, in_cast_list = scene + 1, "", bool(heading["cast"])
            screenplay |= bool(heading["slug"])
            account.skip(place, "a heading", text)
            continue
        if cue and not speaker and not PERSONAL.search(text):
            # Before anyone has spoken, this may be a part and its actor, or "A Garden. Night."
            known = cue.name.isupper() if layout.capitals else speaker_key(cue.name) in layout.cast
            if text.strip() and (in_cast_list or not (known or cue.mark == "colon")):
                text, cue = f"{first.text[: cue.end]}{text}", None
        apart = _APART.fullmatch(text) or (_ENTERS.search(text) and not PERSONAL.search(text))
        resumes, interrupted = interrupted, bool(apart and not cue)
        if cue:
            speaker, spoke = cue.name, False
        elif not speaker or (
            spoke and (screenplay or apart or (not resumes and _is_direction(text, layout)))
        ):
            account.skip(place, "a stage direction", text)
            continue
        if said := without_notices(place, without_directions(place, text, account), account):
            spoke, in_cast_list = True, False
            yield Message(place, speaker, said, scene)
        elif first.cue and first.cue.end < len(first.text) and first.cue.mark == "colon":
            spoke = True


def _is_direction(text: str, layout: _Layout) -> bool:
    """Of a paragraph with no name before it, which may also be more of the last speech."""
    lines = text.split("\n")
    verse = lines[1:] and not any(line[0].islower() for line in lines)
    if verse or PERSONAL.search(text) or text[0] in "[(" or text[0].islower():
        return False
    # In an interview, an answer may well go on in the third person.
    subject = speaker_key(text.split()[0])
    return layout.mark != "colon" or subject in {"he", "she", "they", *layout.cast}
