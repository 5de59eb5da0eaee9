"""Finding a document's sentences, and putting others in their places.

Only the prose of paragraphs and list items is touched. Headings, tables, code, HTML and all markup
stay as they are.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt

from stylejax.data.text.clauses import sentences

# These are code, links, notes, tags and addresses, which must stay letter for letter.
_VERBATIM = regex.compile(
    r"(`+).+?\1|!?\[[^\[\]]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])?|<[^<>\s][^<>]*>|&#?\w+;"
    r"|\b(?:\w+://|www\.)\S*[\w/]|(?<![\w.+-])[\w.+-]+@[\w.-]*\w",
    regex.DOTALL,
)
_EMPHASIS = regex.compile(r"(?<![\w*])(\*+|_+|~~)(?=[^\s*_~])[^*_~]*(?<=\S)\1")
_MARKUP = regex.compile(rf"{_VERBATIM.pattern}|[*_~`#|<>\[\]\\\n]|^(?:[-+=]|\d+[.)] )")
# This is a task's box, a note's label or a bold lead-in, which comes before the prose.
_LABEL = regex.compile(r"\[[ xX]\] |\[\^[^\]]+\]: |\*\*[^*]+(?:\*\*:|:\*\*) ")
_FRONT_MATTER = regex.compile(r"\ufeff?(?:---\r?\n\w+:.*?\n(?:---|\.\.\.)(?=\r?\n|$))?", regex.S)
_LINE = regex.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
# A line that is shorter than this was not wrapped, unless the next goes on in lower case.
_WRAPPED = 45


class Sentence(NamedTuple):
    """A sentence on one line, its place in the document, and the line breaks that it had there."""

    text: str
    start: int
    end: int
    breaks: list[str]


class Rewrite(NamedTuple):
    """A sentence in the style, or else as it was. `meaning` is any score that let it pass."""

    source: str
    text: str
    meaning: float | None = None


Rewriting = Callable[[Sequence[str]], list[Rewrite]]


def restyle(texts: Sequence[str], rewrite: Rewriting, language: str) -> list[tuple[str, float]]:
    """Returns each text with its sentences rewritten, and the share of them that changed."""
    found, restyled = [find_sentences(text, language) for text in texts], []
    rewrites = iter(rewrite([sentence.text for some in found for sentence in some]))
    for text, old in zip(texts, found, strict=True):
        new = [next(rewrites).text for _ in old]
        changed = sum(before.text != after for before, after in zip(old, new, strict=True))
        restyled.append((replace_sentences(text, old, new), changed / max(1, len(old))))
    return restyled


def markup(sentence: str) -> list[str]:
    """Returns all that gives a sentence structure, which a rewrite must have too."""
    return [found[0] for found in _MARKUP.finditer(sentence)]


def find_sentences(document: str, language: str, indented_code: bool = True) -> list[Sentence]:
    """Returns the sentences of a Markdown or plain text, in their order."""
    found = []
    for pieces in _passages(document, indented_code):
        # A line break counts as one space, which has the place of the character before it.
        text = " ".join(document[start:end] for start, end in pieces)
        places = [place for start, end in pieces for place in range(start, end + 1)]
        for first, last in _split(text, language):
            start, end = places[first], places[last - 1] + 1
            gaps = ((before[1], after[0]) for before, after in itertools.pairwise(pieces))
            breaks = [document[left:right] for left, right in gaps if start < left < end]
            found.append(Sentence(text[first:last], start, end, breaks))
    return found


def replace_sentences(document: str, old: Sequence[Sentence], new: Sequence[str]) -> str:
    """Puts each new text in its sentence's place, wrapped over as many lines as that was."""
    parts, done = [], 0
    for sentence, text in zip(old, new, strict=True):
        if text != sentence.text:
            parts += [document[done : sentence.start], _wrap(text, sentence, document)]
            done = sentence.end
    return "".join([*parts, document[done:]])


def _passages(document: str, indented_code: bool) -> Iterator[list[tuple[int, int]]]:
    """Yields each stretch of running prose, as the spans of its lines without their markers."""
    skipped = _FRONT_MATTER.match(document).end()
    lines = list(_LINE.finditer(document, skipped))
    parser = MarkdownIt().enable("table").disable([] if indented_code else ["code"])
    for opening, inline in itertools.pairwise(parser.parse(document[skipped:])):
        if opening.type != "paragraph_open" or not inline.map:
            continue
        pieces: list[tuple[int, int]] = []
        texts = [text.strip() for text in inline.content.split("\n")]
        own = lines[inline.map[0] : inline.map[1]]
        for line, text, following in zip(own, texts, [*texts[1:], ""], strict=False):
            start = line.start() + line[0].rfind(text)
            label = None if pieces else _LABEL.match(text)
            if text and text in line[0]:
                pieces.append((start + (label.end() if label else 0), start + len(text)))
            forced = line[0].rstrip("\r\n").endswith(("  ", "\\"))
            wrapped = len(text) >= _WRAPPED or following[:1].islower()
            if forced or not (following and wrapped):
                yield pieces
                pieces = []


def _split(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Yields the spans of a passage's sentences. None ends inside a link, code or emphasis."""

    def hide_stops(found: regex.Match) -> str:
        inner, ending = regex.fullmatch(r"(?s)(.*?)([.!?]?[*_~]*)", found[0]).groups()
        return regex.sub(r"[\p{Sentence_Terminal}\"]", ",", inner) + ending

    masked = _EMPHASIS.sub(hide_stops, _VERBATIM.sub(hide_stops, text))
    # The splitter tidies spaces and dashes, so its sentences are found again by their letters.
    letters, done, end = [at for at, char in enumerate(masked) if char.isalnum()], 0, 0
    for sentence in sentences(masked, language):
        done = min(done + sum(map(str.isalnum, sentence)), len(letters))
        start = end + len(regex.match(r"[\s—–]*", text, pos=end)[0])
        end = regex.match(
            r"(?:[^\w\s\\]|_| (?=[.?!»](?!\w)))*", text, pos=letters[done - 1] + 1
        ).end()
        yield start, end


def _wrap(text: str, sentence: Sentence, document: str) -> str:
    """Breaks a text about where the sentence was broken, and never before a list's marker."""
    original, at = document[sentence.start : sentence.end], 0
    hidden = _VERBATIM.sub(lambda found: "-" * len(found[0]), text)
    spaces, breaks = [space.start() for space in regex.finditer(r" \p{L}", hidden)], {}
    for line_break in sentence.breaks if spaces else ():
        at = original.index(line_break, at + 1)
        wanted = at * len(text) / len(original)
        breaks[min(spaces, key=lambda space: abs(space - wanted))] = line_break
    return "".join(breaks.get(place, char) for place, char in enumerate(text))
