"""Making texts fit a model's length without leaving stumps."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

# Each text's length in tokens.
CountTokens = Callable[[Sequence[str]], Sequence[int]]

_SUBJECT = "i|you|he|she|it|we|they|thou|there|this|the|my|his|then|now|so|yet|if|when"
# A comma alone may as well follow an item of a list, or a clause that cannot stand by itself.
_CLAUSE_END = regex.compile(
    rf"""
      (?<=[.!?]["')]?)(?<!\b(?i:mrs?|ms|dr|st|vs|etc|\p{{L}})\.|\.\.)\ (?=["'(]?\p{{L}})
    | [;:]\ (?=["'(]?\p{{L}}) | (?<=[。！？])(?=\w)
    | (?:,\ |\ ?(?:—|--+)\ ?)(?=(?i:but|yet|(?:and|or|so|for)\ (?:{_SUBJECT}))\b)
    """,
    regex.VERBOSE,
)
_ENDED = regex.compile(r"(?r)\p{Sentence_Terminal}[\"')]?$")


class Fitted(NamedTuple):
    """Texts that fit, where each came from, and how many given ones were split or left out."""

    texts: list[str]
    origins: list[int]
    split: int
    left_out: int


def fit_length(
    texts: Sequence[str], count: CountTokens, limit: int, only_opening: bool = False
) -> Fitted:
    """Split each text of over `limit` tokens at its clauses' ends. What is still too long goes.

    A response needs `only_opening`, since its later parts do not answer the context.
    """
    kept: list[str] = []
    origins: list[int] = []
    split = left_out = 0
    for at, (text, length) in enumerate(zip(texts, count(texts), strict=True)):
        parts = [text]
        if length > limit:
            found = _parts(text, count, limit)
            parts = list(filter(None, [next(found)] if only_opening else found))
            split, left_out = split + bool(parts), left_out + (not parts)
        kept += parts
        origins += [at] * len(parts)
    return Fitted(kept, origins, split, left_out)


def whole_sentences(text: str) -> str:
    """A text that was cut short, up to the end of its last sentence, or else of its last clause."""
    if _ENDED.search(text):
        return text
    ends = [gap.start() for gap in _CLAUSE_END.finditer(text)]
    whole = [end for end in ends if _ENDED.search(text[:end])]
    return _sentence(text, 0, (whole or ends)[-1]) if ends else text


def _parts(text: str, count: CountTokens, limit: int) -> Iterator[str | None]:
    """From the left, as many clauses at a time as fit, or None for one that does not."""
    gaps = [gap.span() for gap in _CLAUSE_END.finditer(text) if _is_outside(text, gap.start())]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    first = 0
    while first < len(starts):
        part, last = None, first
        while last < len(ends):
            longer = _sentence(text, starts[first], ends[last])
            if count([longer])[0] > limit:
                break
            part, last = longer, last + 1
        yield part
        first = max(last, first + 1)


def _is_outside(text: str, at: int) -> bool:
    """Of any quotation or brackets."""
    return text.count('"', 0, at) % 2 == 0 and text.count("(", 0, at) <= text.count(")", 0, at)


def _sentence(text: str, start: int, end: int) -> str:
    part = text[start:end]
    if start and not text.islower():
        part = part[0].upper() + part[1:]
    return part if end == len(text) or _ENDED.search(part) else f"{part}."
