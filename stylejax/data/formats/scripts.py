"""Plays, screenplays and transcripts as messages, without their headings and stage directions."""

from pathlib import Path

import regex

from stylejax.data.formats.cues import (
    ENDED,
    ENTERS,
    HEADING,
    ORDINAL,
    Layout,
    blocks,
    find_layout,
    read_lines,
)
from stylejax.data.formats.labels import labelled_blocks
from stylejax.data.formats.messages import Message, speaker_key
from stylejax.data.formats.options import Reading
from stylejax.data.formats.paragraphs import body
from stylejax.data.formats.unspoken import EMPHASIS, PERSONAL, spoken

_ACT = regex.compile(rf"(?i)\W*(?:act[ ]|(?:the[ ])?{ORDINAL}[ ]act\b)")
_CONTINUED = regex.compile(r"(?i)\bcont(?:inued|inuing|['’]?d|\.)?\.?\)")
# Set apart from speech: in italics, in brackets or in capitals.
_APART = regex.compile(
    r"(?s)_[^_]*_\.?|_?\[[^\]]*(?:\]\W*)?|\([^()]*\)\W*|[^\p{Ll}?!]*\p{Lu}[^\p{Ll}?!]*"
)


def is_script(text: str, reading: Reading) -> bool | None:
    """Tells whether a text is a script, or returns None if it may be one."""
    return find_layout(list(read_lines(body(text, lambda *skipped: None))), reading).is_script


def read_script(path: Path, text: str, reading: Reading) -> list[Message]:
    account = reading.account
    lines = list(read_lines(body(text, lambda at, *why: account.skip(f"{path}, line {at}", *why))))
    layout = find_layout(lines, reading)
    scene, speaker, spoke, screenplay, interrupted = 0, "", False, False, False
    in_cast_list = any(_ACT.match(line.text) and HEADING.match(line.text) for line in lines[:300])
    end, found, typed = 0, list[Message](), layout.mark == "colon"
    labels = typed and not layout.assistant
    parts = labelled_blocks(path, lines, layout, account) if labels else blocks(lines, layout)
    for first, *others in parts:
        if first.at > end + 3 and spoke and not first.cue:
            speaker = ""  # as before an afterword or the notes
        end = first.at + len(others)
        place, cue = f"{path}, line {first.at}", first.cue
        text = "\n".join([first.text[cue.end if cue else 0 :], *(line.text for line in others)])
        if not cue and (heading := HEADING.match(first.text)):
            scene, speaker, in_cast_list = scene + 1, "", bool(heading["cast"])
            screenplay |= bool(heading["slug"])
            account.skip(place, "a heading", text)
            continue
        if cue and not speaker and not PERSONAL.search(text):
            # Before anyone has spoken, this may be a part and its actor, or "A Garden. Night."
            known = cue.name.isupper() if layout.capitals else speaker_key(cue.name) in layout.cast
            if text.strip() and (in_cast_list or not (known or cue.mark == "colon")):
                text, cue = f"{first.text[: cue.end]}{text}", None
        apart = _APART.fullmatch(text) or (ENTERS.search(text) and not PERSONAL.search(text))
        resumes, interrupted = interrupted, bool(apart and not cue)
        if cue:
            speaker, spoke = cue.name, False
        elif not speaker or (
            spoke
            and not layout.assistant
            and (screenplay or apart or (not resumes and _is_direction(text, layout)))
        ):
            account.skip(place, "a stage direction" if found else "before the first speech", text)
            continue
        # Where names stand above the speech, as in Fountain, asterisks mark emphasis and no action.
        text = (
            EMPHASIS.sub(lambda mark: mark[0].replace("*", ""), text)
            if layout.mark == "bare"
            else text
        )
        if speaker == "System":
            account.skip(place, "a system message", text)
        elif said := spoken(place, text, "script", reading):
            spoke, in_cast_list = True, False
            last = found[-1] if found and _CONTINUED.search(first.text) else None
            if last and last.speaker == speaker and not ENDED.search(last.text):  # a page break
                found[-1] = last._replace(text=f"{last.text} {said}")
            else:
                found.append(Message(place, speaker, said, scene, wrapped=not (typed and cue)))
        elif first.cue and first.cue.end < len(first.text) and first.cue.mark == "colon":
            spoke = True
    return found


def _is_direction(text: str, layout: Layout) -> bool:
    """Of a paragraph with no name before it, which may also be more of the last speech."""
    lines = text.split("\n")
    verse = lines[1:] and not any(line[0].islower() for line in lines)
    if verse or PERSONAL.search(text) or text[0] in "[(" or text[0].islower():
        return False
    # In an interview, an answer may well go on in the third person.
    subject = speaker_key(text.split()[0])
    return layout.mark != "colon" or subject in {"he", "she", "they", *layout.cast}
