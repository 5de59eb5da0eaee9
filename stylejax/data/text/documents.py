"""Finding a document's sentences, and putting others in their places.

Only the prose of paragraphs and list items is touched. Headings, tables, code, HTML and all markup
stay as they are.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import regex
from markdown_it import MarkdownIt

from stylejax.data.text.clauses import sentences

# These are code, links, notes, tags, addresses and escapes, which must stay letter for letter.
_VERBATIM = regex.compile(
    r"(?<!`)(`++).+?(?<!`)\1(?!`)|!?\[[^\[\]]*\](?:\((?:[^()]|\([^()]*\))*+\)|\[[^\[\]]*\])?"
    r"|<[^<>\s][^<>]*>|&#?\w+;|\\[[:punct:]]|\b(?:\w++://|www\.)\S*[\w/]"
    r"|(?<![\w.+-])[\w.+-]++@[\w.-]*\w",
    regex.DOTALL,
)
_EMPHASIS = regex.compile(r"(?<![\w*])(\*++|_++|~~)(?=[^\s*_~])[^*_~]*(?<=\S)\1")
# These mark some `words`, which a rewriter is given without their marks.
_MARKED = regex.compile(
    r"(?<![\w*`])(\*++|_++|~~|`)(?P<words>[^\s*_~`](?:[^*_~`]*[^\s*_~`])?)\1(?![\w`])"
    r"|(?<!!)\[(?P<words>[^\[\]^]+)\](?:\((?:[^()]|\([^()]*\))*+\)|\[[^\[\]]*\])"
)
_MARKUP = regex.compile(rf"{_VERBATIM.pattern}|[*_~`#|<>\[\]\\\n]")
_INNER_STOP = regex.compile(r'[\p{Sentence_Terminal}"](?![*_~]*+$)')
# A sentence's marks follow its last letter. In Chinese, the next one's opening marks follow those.
_LAST_MARKS = regex.compile(
    r"(?:(?![*_~“‘\p{Ps}]{1,3}[\p{L}\p{N}])[^\p{L}\p{N}\s]| (?=[^\w\s]{0,3}[.?!»](?!\w)))*"
)
# This is a task's box, a note's label or a bold lead-in, which comes before the prose.
_LABEL = regex.compile(r"(?:\[[ xX]\] |\[\^[^\]]+\]: |\*\*[^*]+(?:\*\*:|:\*\*) )?")
# This begins an item of a list that was typed as plain text, which Markdown does not know.
_BULLET = regex.compile(r"(?:(?:[•◦▪‣–]|\(?(?:\w|[ivx]+|\d+)\)|[a-z]\.)\s+(?=\S))?")
# This is a short line with no stop at its end, such as a greeting, a signature or a title.
_FRAGMENT = regex.compile(r"[^\p{Sentence_Terminal}:]{0,40}|Subject: .*")
_FRONT_MATTER = regex.compile(
    r"(?s)\ufeff?(?:(---|\+\+\+)\r?[\r\n]\S.*?[\r\n](?:\1|\.\.\.)(?!\S))?"
)
_LINE = regex.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
# A line that is shorter than this was not wrapped, unless the next goes on in lower case.
_WRAPPED = 45

_MARKDOWN = MarkdownIt().enable("strikethrough")


class Sentence(NamedTuple):
    """A sentence on one line, its place in the document, and the line breaks that it had there.

    It `leads` if the two before it do not. One before it is enough if it opens a paragraph that is
    in no list.
    """

    text: str
    start: int
    end: int
    breaks: tuple[str, ...]
    leads: bool


class Rewrite(NamedTuple):
    """A sentence in the style, or else as it was. `meaning` is any score that let it pass."""

    source: str
    text: str
    meaning: float | None = None


Rewriting = Callable[[Sequence[Sentence]], list[Rewrite]]


def restyle(texts: Sequence[str], rewrite: Rewriting, language: str) -> list[str]:
    """Returns each text with its sentences rewritten."""
    found = [find_sentences(text, language) for text in texts]
    rewrites = iter(rewrite([sentence for some in found for sentence in some]))
    return [
        replace_sentences(text, old, [next(rewrites).text for _ in old])
        for text, old in zip(texts, found, strict=True)
    ]


def markup(sentence: str) -> list[str]:
    """Returns all that gives a sentence structure, which a rewrite must have too."""
    # The same marks in other places may no longer be emphasis, or may begin a list.
    tokens = (each for block in _MARKDOWN.parse(sentence) for each in block.children or [block])
    kinds = [token.type for token in tokens if token.type != "text"]
    return [*kinds, *(found[0] for found in _MARKUP.finditer(sentence))]


def without_marks(sentence: str) -> str:
    """Returns the sentence with only the words of its links, code and emphasis."""
    return _MARKED.sub(r"\g<words>", sentence)


def restore_marks(source: str, rewrite: str) -> str:
    """Marks the rewrite's words as the source's are, wherever they stand in it just once."""
    for marked in _MARKED.finditer(source):
        parts = regex.split(rf"(?<![\w/]){regex.escape(marked['words'])}(?![\w/])", rewrite)
        rewrite = marked[0].join(parts) if len(parts) == 2 else rewrite
    return rewrite


def find_sentences(document: str, language: str, indented_code: bool = True) -> list[Sentence]:
    """Returns the sentences of a Markdown or plain text, in their order.

    Fragments are rewritten badly, so they are left out unless the text has nothing else.
    """
    found: list[Sentence] = []
    for lines, opens in _paragraphs(document, indented_code):
        # A line break counts as one character, and has the place at which its line's text ends.
        text = "".join(document[start:end] + joint for start, end, joint in lines)
        places = [place for start, end, _ in lines for place in range(start, end + 1)]
        for first, last in _split(text, language):
            sentence, own = text[first:last].replace("\n", " "), places[first:last]
            spans = (document[left:right] for left, right in itertools.pairwise(own))
            breaks = tuple(span for span in spans if "\n" in span or "\r" in span)
            if any(map(str.isalpha, _VERBATIM.sub("", sentence))):
                before, opens = found[-1 if opens else -2 :], False
                leads = not any(each.leads for each in before)
                found.append(Sentence(sentence, own[0], own[-1] + 1, breaks, leads))
    return [each for each in found if not _FRAGMENT.fullmatch(each.text)] or found


def replace_sentences(document: str, old: Sequence[Sentence], new: Sequence[str]) -> str:
    """Puts each new text in its sentence's place, wrapped over as many lines as that was."""
    parts, done = [], 0
    for sentence, text in zip(old, new, strict=True):
        if text != sentence.text:
            parts += [document[done : sentence.start], _wrap(text, sentence, document)]
            done = sentence.end
    return "".join([*parts, document[done:]])


def _paragraphs(document: str, indented_code: bool) -> Iterator[tuple[list[Any], bool]]:
    """Yields each paragraph's lines, and whether it stands in no list or quotation.

    A line is its span, and then a space if it runs on, or else a line break.
    """
    skipped = _FRONT_MATTER.match(document).end()
    lines = list(_LINE.finditer(document, skipped))
    parser = MarkdownIt().enable("table").disable(["inline"] + ["code"] * (not indented_code))
    for opening, inline in itertools.pairwise(parser.parse(document[skipped:])):
        if opening.type != "paragraph_open" or not inline.map:
            continue
        spans, texts = [], [text.strip() for text in inline.content.split("\n")]
        texts[0] = texts[0][_LABEL.match(texts[0]).end() :]
        own = lines[inline.map[0] : inline.map[1]]
        for line, text, following in zip(own, texts, [*texts[1:], ""], strict=False):
            text = text[_BULLET.match(text).end() :].removesuffix("\\")
            start = line.start() + line[0].rfind(text)
            forced = line[0].rstrip("\r\n").endswith(("  ", "\\")) or _BULLET.match(following)[0]
            wrapped = not forced and (len(text) >= _WRAPPED or following[:1].islower())
            spans.append((start, start + len(text), " " if wrapped else "\n"))
        # The parser alters a NUL, and drops an odd blank line. Such a paragraph stays as it is.
        if len(texts) == len(own) and "\0" not in document[own[0].start() : own[-1].end()]:
            yield spans, not opening.level


def _split(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Yields the spans of a paragraph's sentences. None ends inside a link, code or emphasis."""
    masked = _VERBATIM.sub(lambda found: "X".ljust(len(found[0]), "x"), text)
    masked = _EMPHASIS.sub(lambda found: _INNER_STOP.sub(",", found[0]), masked)
    # The splitter tidies spaces and dashes, so its sentences are found again by their letters.
    for line in regex.finditer(r".+", masked.replace("\N{MODIFIER LETTER APOSTROPHE}", "x")):
        letters = [at for at, char in enumerate(line[0], line.start()) if char.isalnum()]
        done, end = 0, line.start()
        for sentence in sentences(line[0], language):
            done = min(done + sum(map(str.isalnum, sentence)), len(letters))
            start = regex.match(r"(?:[\s—–]|\[\^\w+\])*", text, pos=end).end()
            end = _LAST_MARKS.match(masked, letters[done - 1] + 1).end()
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
