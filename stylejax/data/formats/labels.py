"""In a `Name: text` transcript, the labels that may be a header's or part of a speech."""

from collections import Counter
from collections.abc import Callable
from itertools import chain, dropwhile
from pathlib import Path

from stylejax.data.formats.cues import ENDED, HEADING, Layout, Line, blocks
from stylejax.data.formats.messages import speaker_key
from stylejax.data.formats.options import Account, excerpt


def labelled_blocks(
    path: Path, lines: list[Line], layout: Layout, account: Account
) -> list[list[Line]]:
    """As `blocks`, with a warning of each guess."""
    counts = Counter(speaker_key(line.cue.name) for line in lines if line.cue)

    def once(line: Line) -> bool:
        return bool(line.label) and counts[speaker_key(line.label)] < 2

    regular = [line for line in lines if line.cue and line.label and not once(line)]
    # Where speeches open with a capital, `Secondly: salt it.` is the middle of one.
    cased = len(counts) > 2 and 3 * sum(map(_opens_small, regular)) < len(regular)
    usual = {line.label for line in regular if not (cased and _opens_small(line))}
    header = _header(lines[:30], once)
    found = [
        it._replace(cue=None) if at < header or (cased and once(it) and _opens_small(it)) else it
        for at, it in enumerate(lines)
    ]
    parts = list(blocks(found, layout))
    doubtful = [
        line
        for line in dropwhile(lambda line: not line.cue, chain(*parts))
        if line.label and not HEADING.match(line.text)
        if not (line.cue and layout.capitals and line.label.isupper())
    ]
    taken = [it for it in doubtful if it.cue and it.label not in usual and len(counts) > 2]
    left = [it for it in lines[:header] if it.cue and it.label]
    left += [it for it in doubtful if not it.cue and (layout.tight or not it.label.islower())]
    for some, verdict in (
        (taken, "are rare, and are taken for speakers. If one is not, delete its colon"),
        (left, "are not taken for speakers. If one is, write [NAME]: after an empty line"),
    ):
        if names := ", ".join(f"{line.label} (line {line.at})" for line in some):
            account.warn(f"{path} has labels that {verdict}: {excerpt(names, 200)}")
    return parts


def _header(lines: list[Line], once: Callable[[Line], bool]) -> int:
    """The length of the opening paragraphs in which most labels stand once and end no sentence."""
    end = 0
    for at, line in enumerate(lines):
        if line.first and (fields := [it for it in lines[end:at] if it.label or it.cue]):
            if 2 * sum(map(once, fields)) <= len(fields):
                break
            end = at
        if ENDED.search(line.text) and any(it.cue for it in lines[end : at + 1]):
            break
    # Where no sentence ends, a header cannot be told from a chat.
    return end * any(ENDED.search(line.text) for line in lines)


def _opens_small(line: Line) -> bool:
    return bool(line.cue and line.text[line.cue.end :].lstrip()[:1].islower())
