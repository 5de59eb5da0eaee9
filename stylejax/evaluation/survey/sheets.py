"""Blinded sheets, one per rater, and the key that says what each of their items is."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from stylejax import storage
from stylejax.evaluation.report.tables import spreadsheet
from stylejax.keys import stable_hash

KEY, SHEETS = "key.json", "sheets"

_ASPECTS = {
    "fluency": "reads as well-formed language",
    "relevance": "fits the context",
    "style": "sounds like the examples below",
    "answers": "would be accepted by whoever asked: it responds, its facts are right, its advice "
    "is usable, and it has no nonsense",
    "voice": "has wording that clearly leans to the style of the examples, whatever its subject",
}

# These are a to z, and the letters and vowel marks of every script but Latin.
_LETTERS = regex.compile(r"[a-z]|(?![\p{Latin}\p{Common}\p{Inherited}])[\p{L}\p{M}]")


class Design(NamedTuple):
    """A kind of survey. `shown` are its columns of replies, and raters fill in the `aspects`."""

    shown: tuple[str, ...]
    aspects: tuple[str, ...]
    task: str


DESIGNS = {
    "pairwise": Design(
        ("A", "B"),
        ("relevance", "style"),
        "Each row has a context and two replies. In each empty column, write A, B or tie for "
        "the reply that better",
    ),
    "ratings": Design(
        ("reply",),
        ("fluency", "relevance", "style"),
        "Each row has a context and a reply. In each empty column, write a number from 0 (not at "
        "all) to 1 (fully) for how well the reply",
    ),
    "acceptance": Design(
        ("reply",),
        ("answers", "voice"),
        "Each row has a context and a reply. Write yes or no in each empty column, for whether "
        "the reply",
    ),
}


class Item(NamedTuple):
    """A row of a sheet. `systems` are in the order of the design's `shown`."""

    rater: int
    context: int
    systems: Sequence[str]
    fingerprint: int


class Key(NamedTuple):
    """What a survey asked. `items` are by the name that a sheet gives them."""

    design: str
    systems: list[str]
    items: dict[str, Item]


def write_sheets(
    folder: Path,
    design: str,
    contexts: Sequence[str],
    replies: Mapping[str, Sequence[str]],
    examples: Sequence[str],
    raters: int,
    random: np.random.Generator,
) -> None:
    """Writes each rater's sheet in an order of its own, with the instructions and the key.

    A pairwise sheet sets the first system against each of the others.
    """
    (shown, aspects, task), (first, *others) = DESIGNS[design], replies
    groups = [[first, other] for other in others] if shown[1:] else [[name] for name in replies]
    questions = [(context, group) for context in range(len(contexts)) for group in groups]
    (folder / SHEETS).mkdir(parents=True)
    items: dict[str, Item] = {}
    for rater in range(1, raters + 1):
        rows = [["item", "context", *shown, *aspects]]
        for place, question in enumerate(random.permutation(len(questions)), 1):
            name, (context, group) = f"r{rater}q{place}", questions[question]
            systems = [group[side] for side in random.permutation(len(group))]
            texts = [contexts[context], *(replies[system][context] for system in systems)]
            items[name] = Item(rater, context, systems, fingerprint(texts))
            rows.append([name, *texts, *[""] * len(aspects)])
        (folder / SHEETS / f"rater-{rater}.csv").write_bytes(spreadsheet(rows).encode())
    instructions = [
        f"{task}:\n",
        *(f"  {aspect}: {_ASPECTS[aspect]}" for aspect in aspects),
        "\nIn a context, a / stands between one speaker's turn and the next.",
        "\nJudge each on its own. Leave the other columns as they are, and save the sheet as CSV.",
        "\nExamples of the style:\n",
        *(f"  {example}" for example in examples),
    ]
    (folder / SHEETS / "instructions.txt").write_text("\n".join(instructions) + "\n", "utf-8")
    storage.write_json(folder / KEY, Key(design, list(replies), items)._asdict())


def fingerprint(texts: Sequence[str]) -> int:
    """Returns a hash of a row's letters, in any script.

    Digits, punctuation and accented Latin letters are left out, since a spreadsheet may change them
    as it saves a sheet in a Western encoding.
    """
    return stable_hash("|".join("".join(_LETTERS.findall(text.lower())) for text in texts))
