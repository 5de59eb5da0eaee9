"""How often `meaning` ranks a person's Shakespearean rewrite above wrong ones.

Usage: python docs/results/meaning.py [validation]
It reads 300 evenly spaced lines of the test split. With `validation` it reads 150 of that split,
and also shows the formulas that were tried.
"""

import re
import sys
from collections.abc import Callable

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from stylejax.data.corpora import catalogue
from stylejax.data.records import Transfer, map_text
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.metrics.meaning import ENGLISH, Meaning

NEGATION = re.compile(r" (?:not|never)\b")
AUXILIARY = re.compile(
    r"(?i)\b(?:am|is|are|art|was|were|will|wilt|shall|shalt|would|should|must|may|do|dost|doth"
    r"|did|have|hast|hath|can|could)\b(?!')(?: (?:I|you|thou|he|she|we|they|it)\b(?!'))?"
)
NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"]
NUMBERS += ["twenty", "thirty", "forty", "fifty", "hundred", "thousand"]
NUMBER = re.compile(rf"(?i)\b(?:{'|'.join(NUMBERS)})\b")

# Each is of the probabilities of entailment and of contradiction, with a column for each direction.
# `meaning` is the one with the geometric mean.
FORMULAS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "mean entailment": lambda entails, _: entails.mean(1),
    "least entailment": lambda entails, _: entails.min(1),
    "greatest entailment": lambda entails, _: entails.max(1),
    "no contradiction": lambda _, denies: 1 - denies.max(1),
    "entailment less contradiction": lambda entails, denies: (1 + entails - denies).mean(1) / 2,
    "mean entailment, times no contradiction": (
        lambda entails, denies: entails.mean(1) * (1 - denies.max(1))
    ),
    "least entailment, times no contradiction": (
        lambda entails, denies: entails.min(1) * (1 - denies.max(1))
    ),
    "geometric mean entailment, times no contradiction": (
        lambda entails, denies: np.sqrt(entails.prod(1)) * (1 - denies.max(1))
    ),
    "entailment's share of the two": (
        lambda entails, denies: entails.sum(1) / (entails + denies).sum(1)
    ),
}


def negated(text: str) -> str:
    """Takes out the first negation, or else puts one after the first auxiliary verb."""
    if NEGATION.search(text):
        return NEGATION.sub("", text, count=1)
    return AUXILIARY.sub(r"\g<0> not", text, count=1)


def renumbered(pair: Transfer) -> str:
    """Changes a number that both sides have into another."""
    for found in NUMBER.finditer(pair.target):
        if (number := found[0].lower()) in NUMBER.findall(pair.source.lower()):
            other = NUMBERS[NUMBERS.index(number) ^ 1]
            other = other.capitalize() if found[0].istitle() else other
            return pair.target[: found.start()] + other + pair.target[found.end() :]
    return pair.target


def trials(split: str, count: int) -> dict[str, list[tuple[str, str, str]]]:
    """Returns each kind's sources, with their right and their wrong rewrites."""
    splits = map_text(normalise, catalogue.load("shakespeare", "transfer"))
    every, others = splits[split], [target for _, target in splits["train"]]
    some = [every[at] for at in np.linspace(0, len(every) - 1, count).astype(int)]
    drawn = np.random.default_rng(0).integers(len(others), size=count)
    # The nearest line by its words is a harder rival, unless it is so near as to say the same.
    words = TfidfVectorizer().fit(others)
    likeness = (
        words.transform([pair.target for pair in some]) @ words.transform(others).T
    ).toarray()
    nearest = np.where(likeness < 0.5, likeness, 0).argmax(1)
    found = {
        "another line": [(*pair, others[at]) for pair, at in zip(some, drawn, strict=True)],
        "a line with like words": [
            (*pair, others[at]) for pair, at in zip(some, nearest, strict=True)
        ],
        "another line added": [
            (*pair, f"{pair.target} {others[at]}") for pair, at in zip(some, drawn, strict=True)
        ],
        "negation": [(*pair, negated(pair.target)) for pair in some],
        # Few lines have a number, so these come from the whole split.
        "number": [(*pair, renumbered(pair)) for pair in every],
    }
    return {kind: [row for row in rows if row[1] != row[2]] for kind, rows in found.items()}


def main(split: str = "test") -> None:
    meaning, rows = Meaning(ENGLISH), []
    scorers: dict[str, Callable] = {"meaning": meaning.score}
    for name, formula in FORMULAS.items() if split == "validation" else ():

        def score(*sides: list[str], formula: Callable = formula) -> np.ndarray:
            entails, _, denies = meaning.probabilities(*sides)
            return 100 * formula(entails, denies)

        scorers[name] = score
    for kind, found in trials(split, 300 if split == "test" else 150).items():
        sources, *rewrites = map(list, zip(*found, strict=True))
        for name, scorer in scorers.items():
            right, wrong = (scorer(sources, some) for some in rewrites)
            area = roc_auc_score([1] * len(found) + [0] * len(found), [*right, *wrong])
            above = 100 * np.mean(right > wrong)
            rows.append([kind, name, len(found), above, 100 * area, right.mean(), wrong.mean()])
    names = "wrong rewrite", "score", "lines", "right above, %", "AUC, %", "right", "wrong"
    click.echo(tabulate(rows, names, floatfmt=".1f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
