"""Reading filled-in sheets."""

import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from stylejax import storage
from stylejax.data.formats.tables import read_columns
from stylejax.errors import UserError
from stylejax.evaluation.survey.sheets import DESIGNS, KEY, Item, Key, fingerprint

# In a survey of acceptance, this aspect is a yes where one rater gave a reply two.
BOTH = "both"

_CHOICES = {"a": 1.0, "b": -1.0, "tie": 0.0}
_VERDICTS = {"yes": 100.0, "y": 100.0, "no": 0.0, "n": 0.0}

# The raters' answers for each context. An answer is a rating of a system, or how the first system
# did against it: 1 for a win, 0 for a tie and -1 for a loss. A yes is a rating of 100.
Answers = dict[int, list[float]]

log = logging.getLogger(__name__)


def read_key(folder: Path) -> Key:
    advice = "Give the folder that `stylejax survey export` wrote."
    with storage.parsing(folder / KEY, advice) as content:
        return TypeAdapter(Key).validate_json(content)


def read_answers(key: Key, sheets: Sequence[Path], encoding: str) -> dict[tuple[str, str], Answers]:
    """Returns the answers by system and aspect. Rows may be in any order and in any file."""
    shown, aspects, _ = DESIGNS[key.design]
    values, places = dict[tuple[str, str], float](), dict[tuple[str, str], str]()
    for sheet in sheets:
        columns = ["item", "context", *shown, *aspects]
        for line, (given, *row) in read_columns(sheet, encoding, columns):
            name, place = given.strip().lower(), f"{sheet}, line {line}"
            if not (item := key.items.get(name)):
                raise UserError(f"{place}: {given!r} is not an item of this survey.")
            if fingerprint(row[: -len(aspects)]) != item.fingerprint:
                raise UserError(
                    f"{place}: this is not the text of {name}. Is the sheet another survey's, or "
                    "was it edited, sorted without its item column, or not saved as UTF-8?"
                )
            for aspect, cell in zip(aspects, map(str.strip, row[-len(aspects) :]), strict=True):
                if not cell:
                    continue
                if (earlier := places.setdefault((name, aspect), place)) is not place:
                    raise UserError(f"{place}: {name} was already answered in {earlier}. Keep one.")
                values[name, aspect] = _parse(key, item, cell, f"{place}: {aspect}")
                both = [values[name, each] for each in aspects if (name, each) in values]
                if key.design == "acceptance" and both[1:]:
                    values[name, BOTH] = min(both)
    if not values:
        raise UserError("no sheet has any answers yet. Fill them in, and save them as CSV.")
    if missing := len(key.items) * len(aspects) - len(places):
        log.warning("%d answers are missing. The summary is of the other %d.", missing, len(places))
    answers = dict[tuple[str, str], Answers]()
    for (name, aspect), value in values.items():
        # An answer is about the item's one system, or else about the first system's rival.
        system = max((item := key.items[name]).systems, key=key.systems.index)
        answers.setdefault((system, aspect), {}).setdefault(item.context, []).append(value)
    return answers


def _parse(key: Key, item: Item, cell: str, place: str) -> float:
    if key.design == "ratings":
        with contextlib.suppress(ValueError):
            if 0 <= (rating := float(cell.replace(",", "."))) <= 1:
                return rating
        raise UserError(f"{place} must be a number from 0 to 1, not {cell!r}.")
    known, words = (_CHOICES, "A, B or tie") if item.systems[1:] else (_VERDICTS, "yes or no")
    if cell.lower() not in known:
        raise UserError(f"{place} must be {words}, not {cell!r}.")
    return known[cell.lower()] * (-1 if key.systems[0] in item.systems[1:] else 1)
