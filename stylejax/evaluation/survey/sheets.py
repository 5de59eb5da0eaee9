"""Blinded sheets, one per rater, and the key that says what each of their items is."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stylejax import storage
from stylejax.evaluation.spreadsheet import write_csv
from stylejax.keys import stable_hash

KEY, SHEETS = "key.json", "sheets"

_ASPECTS = {
    "fluency": "reads as well-formed language",
    "relevance": "fits the context",
    "style": "sounds like the examples below",
}


class Design(NamedTuple):
    """`shown` are the columns with replies in them, and `aspects` those that raters fill in."""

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
}


class Item(NamedTuple):
    """A row of a sheet. `systems` are in the order of the design's `shown`."""

    rater: int
    context: int
    systems: Sequence[str]
    fingerprint: int


class Key(NamedTuple):
    """`items` are by the name that a sheet gives them."""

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
    """A pairwise sheet sets the first system against each other. Each rater has their own order."""
    layout, (first, *others) = DESIGNS[design], replies
    groups = [[first, it] for it in others] if layout.shown[1:] else [[it] for it in replies]
    questions = [(context, group) for context in range(len(contexts)) for group in groups]
    (folder / SHEETS).mkdir(parents=True)
    items: dict[str, Item] = {}
    for rater in range(1, raters + 1):
        rows = [["item", "context", *layout.shown, *layout.aspects]]
        for place, at in enumerate(random.permutation(len(questions)), 1):
            context, group = questions[at]
            name = f"r{rater}q{place}"
            systems = [group[it] for it in random.permutation(len(group))]
            texts = [contexts[context], *(replies[system][context] for system in systems)]
            items[name] = Item(rater, context, systems, fingerprint(texts))
            rows.append([name, *texts, *[""] * len(layout.aspects)])
        write_csv(folder / SHEETS / f"rater-{rater}.csv", rows)
    instructions = [
        f"{layout.task}:\n",
        *(f"  {aspect}: {_ASPECTS[aspect]}" for aspect in layout.aspects),
        "\nJudge each on its own. Leave the other columns as they are, and save the sheet as CSV.",
        "\nExamples of the style:\n",
        *(f"  {example}" for example in examples),
    ]
    (folder / SHEETS / "instructions.txt").write_text("\n".join(instructions) + "\n", "utf-8")
    storage.write_json(folder / KEY, Key(design, list(replies), items)._asdict())


def fingerprint(texts: Sequence[str]) -> int:
    """Of the letters a to z alone, which no spreadsheet or encoding changes."""
    return stable_hash("|".join(re.sub("[^a-z]", "", text.lower()) for text in texts))


def read_key(folder: Path) -> Key:
    advice = "Give the folder that `stylejax survey export` wrote."
    with storage.parsing(folder / KEY, advice) as content:
        key = Key(**json.loads(content))
        return key._replace(items={name: Item(*it) for name, it in dict(key.items).items()})
