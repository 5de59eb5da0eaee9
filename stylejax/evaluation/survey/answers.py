"""Reading filled-in sheets."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stylejax.data.formats.tables import read_columns
from stylejax.errors import UserError
from stylejax.evaluation.survey.sheets import DESIGNS, Item, Key, fingerprint

_CHOICES = {"a": 1.0, "b": -1.0, "tie": 0.0}

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    """A rating of `system`. Or how the first system did against it: 1 won, 0 tied, -1 lost."""

    system: str
    aspect: str
    context: int
    rater: int
    value: float


def read_answers(key: Key, sheets: Sequence[Path], encoding: str) -> list[Answer]:
    """Rows may be in any order and in any of the files. Empty cells are left out."""
    shown, aspects, _ = DESIGNS[key.design]
    answers, places = [], dict[tuple[str, str], str]()
    for sheet in sheets:
        columns = ["item", "context", *shown, *aspects]
        for line, (given, *row) in read_columns(sheet, encoding, columns):
            name, place = given.strip().lower(), f"{sheet}, line {line}"
            texts, cells = row[: -len(aspects)], row[-len(aspects) :]
            if name not in key.items:
                raise UserError(f"{place}: {given!r} is not an item of this survey.")
            if fingerprint(texts) != key.items[name].fingerprint:
                raise UserError(
                    f"{place}: this is not the text of {name}. Is the sheet another survey's, or "
                    "was it edited, or sorted without its item column?"
                )
            for aspect, cell in zip(aspects, map(str.strip, cells), strict=True):
                if not cell:
                    continue
                if (earlier := places.setdefault((name, aspect), place)) is not place:
                    raise UserError(f"{place}: {name} was already answered in {earlier}. Keep one.")
                answers.append(_answer(key, key.items[name], aspect, cell, place))
    if not answers:
        raise UserError("no sheet has any answers yet. Fill them in, and save them as CSV.")
    if missing := len(key.items) * len(aspects) - len(answers):
        log.warning(
            "%d answers are missing. The summary is of the other %d.", missing, len(answers)
        )
    return answers


def _answer(key: Key, item: Item, aspect: str, cell: str, place: str) -> Answer:
    if len(item.systems) == 1:
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 <= number <= 1:
            raise UserError(f"{place}: {aspect} must be a number from 0 to 1, not {cell!r}.")
        return Answer(item.systems[0], aspect, item.context, item.rater, number)
    if cell.lower() not in _CHOICES:
        raise UserError(f"{place}: {aspect} must be A, B or tie, not {cell!r}.")
    first_is_a = item.systems[0] == key.systems[0]
    outcome = _CHOICES[cell.lower()] * (1 if first_is_a else -1)
    return Answer(item.systems[first_is_a], aspect, item.context, item.rater, outcome)
