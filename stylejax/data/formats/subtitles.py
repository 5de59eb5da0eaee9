"""SubRip and WebVTT subtitles."""

import html
from collections.abc import Iterator
from pathlib import Path

import regex

from stylejax.data.formats.messages import Message, speaker_key
from stylejax.data.formats.options import Reading
from stylejax.errors import UserError

_TIME = r"[\d:]{4,}[.,]\d+"
_CUE = regex.compile(
    rf"(?m)^[ \t]*{_TIME} *--> *{_TIME}.*(?P<text>(?:\n(?![ \t]*\d+\s*\n.*-->|.*-->).+)*)"
)
_VOICE = regex.compile(r"<v[.\w]* ([^<>]+)>")
_UNSPOKEN = regex.compile(
    r"(?mi)</?(?:[ibuvc]|font|lang|ruby|rt|\d+)\b[^<>]*>|\{\\[^{}]*\}|\[[^\[\]]*\]|\([^()]*\)|^.*[♪♫].*"
)
_OPENING = regex.compile(
    r"(?P<dash>[-–—]|>>)?\s*(?:(?P<name>\p{Lu}[\w.'’-]*(?: [\p{Lu}\d][\w.'’-]*){0,3}) ?:(?: |$))?"
)
_CREDIT = regex.compile(r"(?i)\b(?:subtitle[sd]|captioned|sync(?:ed)?|corrected) by\b|\bwww\.")
_ELLIPSIS = regex.compile(r"(?:\.\.+|…) ?")
_ENDED = regex.compile(r"(?r)\p{Sentence_Terminal}[\"'’”]*$")


def are_subtitles(text: str) -> bool:
    return bool(_CUE.search(text[:2000]))


def read_subtitles(path: Path, text: str, reading: Reading) -> list[Message]:
    """Joins sentences that run over cues. A meeting's cues name all speakers, a film's a few."""
    lines = list(_lines(path, text, reading))
    openings = [_OPENING.match(line) for _, line, _ in lines]
    named = 2 * sum(bool(start["name"]) for start in openings) > sum(line[2] for line in lines)
    if reading.kind == "dialogue" and not named:
        raise UserError(
            f"{reading.key}: {path} is subtitles, which do not say who speaks each line. "
            "Give it as data.style."
        )
    punctuated = 10 * sum(bool(_ENDED.search(line)) for _, line, _ in lines) > len(lines)
    found: list[tuple[str, str, list[str]]] = []
    speaker, chosen = "", set(map(speaker_key, reading.chosen))
    for (place, line, opens), opening in zip(lines, openings, strict=True):
        label = opening["name"] or ""
        name = label if named or label.isupper() or speaker_key(label) in chosen else ""
        changed = bool(opening["dash"] or (name and name != speaker))
        said = line[opening.end() :] if name else line.removeprefix(opening["dash"] or "").strip()
        last = found[-1][2][-1] if found and not changed else "."
        resumed = _ELLIPSIS.match(said)
        if resumed and not _ENDED.search(cut := regex.sub(r" ?(?:\.\.+|…)$", "", last)):
            found[-1][2][-1:] = cut, said[resumed.end() :]
            continue
        runs_on = not _ENDED.search(last) or said[:1].islower()
        if said and found and runs_on and not changed and (punctuated or not opens):
            found[-1][2].append(said)
            continue
        # A film's label holds for its own cue, and to the end of that sentence.
        speaker = name or speaker * (not changed and (named or not opens))
        found += [(place, speaker, [said])] * bool(said)
    return [Message(place, name, " ".join(parts), wrapped=True) for place, name, parts in found]


def _lines(path: Path, text: str, reading: Reading) -> Iterator[tuple[str, str, bool]]:
    """Yields each spoken line with its place, and whether it opens a cue."""
    line, counted, last = 1, 0, ""
    if outside := regex.sub(r"(?m)^(?:WEBVTT|\d+)$", "", _CUE.sub("", text)).strip():
        reading.account.skip(path, "outside the subtitles", outside)
    for cue in _CUE.finditer(text):
        line, counted = line + text.count("\n", counted, cue.start()), cue.start()
        shown = html.unescape(_UNSPOKEN.sub("", _VOICE.sub(r"\1: ", cue["text"])))
        said = [" ".join(row.split()) for row in shown.split("\n") if any(map(str.isalnum, row))]
        if not said or _CREDIT.search(shown):
            reading.account.skip(f"{path}, line {line}", "a sound or a credit", cue["text"])
            continue
        for sound in filter(lambda part: part[0] not in "<{", _UNSPOKEN.findall(cue["text"])):
            reading.account.skip(f"{path}, line {line}", "a sound or a credit", sound)
        # Captions that roll show each line again, above the next.
        again = said[0] == last and not _ENDED.search(last)
        for at, each in enumerate(said[again:]):
            yield f"{path}, line {line}", each, not at
        last = said[-1]
