"""One spelling and spacing for all corpora, so that neither can pass for style."""

import functools
import unicodedata
from collections.abc import Sequence

import regex

TITLES = ("mr.", "mrs.", "ms.", "dr.")

_STRAIGHT = str.maketrans("‘’′`“”", "''''\"\"") | {ord("…"): "..."}
# Control codes and direction overrides would otherwise reach a terminal inside a reply.
_SPACE = regex.compile(r"[\s\p{Cc}\p{Cs}\p{Bidi_Control}\u200b\ufeff]+")
_COLOUR = regex.compile(r"\x1b\[[\d;]*m")
# A pattern is tried only on text that has one of its clues, which is several times faster.
_REPAIRS = [
    (clues, regex.compile(pattern), replacement)
    for clues, pattern, replacement in [
        (["''"], r"''", '"'),
        ([" n'", " n '"], r"(?i)(?<=\w) n ?' ?t\b", "n't"),
        (["'ve", "' ve"], r"(?<=\w) ?' ?Ve\b", "'ve"),
        ([" '", "' "], r"(?i)(?<=\w) ?' ?(s|t|m|d|ll|ve|re)\b(?!')", r"'\1"),
        (
            ["clock", "ma'", "ma '"],
            r"(?i)\b(o)(?: ?' ?| )(clock)\b|\b(ma) ?' ?(am)\b",
            r"\1\3'\2\4",
        ),
        (["can not", "n na"], r"(?i)\b(can) (not)\b(?! only)|\b(gon|wan) (na)\b", r"\1\2\3\4"),
        (["mr", "ms", "dr"], r"\b((?i:mrs?)|Ms|ms(?= \p{L})|[Dd]r)\b(?: ?\.)?", r"\1. "),
        ([" . "], r"(?i)(?<![\w'])(\p{L}) \. (\p{L}) \.", r"\1.\2."),
        (["..", ". ."], r"\.(?: ?\.)+", "..."),
        # Quoted speech cut from a novel ends in a comma, which would give its corpus away.
        ([","], r"(?r)(?<=\w) ?, ?$", "."),
    ]
]
_WORD = regex.compile(
    r"""
      (?:https?://|www\.)\S*[\w/] | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
    | (?:mrs?|ms|dr)\.
    | (?:\p{L}\.){2,}(?!\p{L})
    | '(?:tis|twas|twere|twill|twould|twixt|tween|gainst|em)\b
    | [@\#]?\w+(?:(?:['/-]|(?<=\d)[.,:](?=\d))\w+)*
    | \.\.\. | --+ | (?!\ )\X
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_NO_SPACE_BEFORE = frozenset([*".,!?;:%)]}。，、！？；：।؟،", "..."])
_NO_SPACE_AFTER = frozenset("([{$£€¥¿¡。，、！？；：")


def is_blank(text: str) -> bool:
    """Whether `normalise` would leave nothing."""
    return not (text if text.isprintable() else _SPACE.sub("", _COLOUR.sub("", text))).strip()


def normalise(text: str, lowercase: bool = False) -> str:
    """Ordinary text, however the input was spaced: `I do n't , sir .` -> `I don't, sir.`"""
    if not text.isascii() or "`" in text:
        text = unicodedata.normalize("NFC", text).translate(_STRAIGHT)
    if not text.isprintable() or "  " in text:
        text = _SPACE.sub(" ", _COLOUR.sub("", text))
    folded = text.casefold()
    for clues, pattern, replacement in _REPAIRS:
        for clue in clues:
            if clue in folded:
                text = pattern.sub(replacement, text)
                folded = text.casefold()
                break
    text = join(split(text))
    return text.lower() if lowercase else text


def split(text: str) -> list[str]:
    """The words and punctuation marks of normalised text. Contractions stay whole."""
    return [word for piece in text.split(" ") for word in _words(piece)]


def join(words: Sequence[str]) -> str:
    """The inverse of `split`."""
    opening = _opening_quotes(words)
    text, glued = [], True
    for at, word in enumerate(words):
        closes = word in _NO_SPACE_BEFORE or (word in ("'", '"') and at not in opening)
        text.append(word if glued or closes else f" {word}")
        glued = word in _NO_SPACE_AFTER or at in opening
    return "".join(text)


@functools.lru_cache(maxsize=2**17)
def _words(piece: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(piece))


def _opening_quotes(words: Sequence[str]) -> set[int]:
    """Where quotations open. Marks pair up from the left, but for `the boys' and girls' toys`."""
    opening: set[int] = set()
    for mark in {"'", '"'}.intersection(words):
        places = [at for at, word in enumerate(words) if word == mark]
        if mark == "'" and all(at and words[at - 1].endswith("s") for at in places):
            continue
        opening.update(places[:-1:2] or [at for at in places if at == 0])
    return opening
