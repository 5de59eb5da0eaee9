"""What a corpus holds, as text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

SPLITS = ("train", "validation", "test")

# A conversation's pairs would otherwise grow with the square of its length.
MOST_TURNS = 64

Context = tuple[str, ...]


class Dialogue(NamedTuple):
    context: Context
    response: str


class Sentence(NamedTuple):
    text: str


class Transfer(NamedTuple):
    source: str
    target: str


class Case(NamedTuple):
    """A test context, with its reference replies in the plain voice and, if any, in the style."""

    context: Context
    references: tuple[str, ...]
    styled_references: tuple[str, ...] = ()


# Split name -> records of one of the kinds above.
Splits = dict[str, list[Any]]


def pairs(turns: Sequence[str]) -> list[Dialogue]:
    """Returns every turn but the first, as the response to the turns before it."""
    return [
        Dialogue(tuple(turns[max(0, at - MOST_TURNS) : at]), turns[at])
        for at in range(1, len(turns))
    ]


def cases(dialogues: list[Dialogue]) -> list[Case]:
    """Returns a case for each distinct context, with each of its responses as a reference."""
    references: dict[Context, dict[str, None]] = {}
    for context, response in dialogues:
        references.setdefault(context, {})[response] = None
    return [Case(context, tuple(replies)) for context, replies in references.items()]


def texts(record: Any) -> tuple[str, ...]:
    """Returns a training record's fields, with a context as its last turn."""
    return tuple(field if isinstance(field, str) else field[-1] for field in record)


def map_text(change: Callable[[str], str], splits: Splits) -> Splits:
    """Returns the same splits, with `change` applied to every string."""

    def apply(value: Any) -> Any:
        return change(value) if isinstance(value, str) else tuple(map(change, value))

    return {
        split: [type(record)(*map(apply, record)) for record in records]
        for split, records in splits.items()
    }
