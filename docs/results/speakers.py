"""The data page's precision and recall for the speakers of a novel.

Usage: python docs/results/speakers.py FOLDER
FOLDER has three novels of the Project Dialogism Novel Corpus (Vishnubhotla et al. 2022), each as
NAME.txt, with NAME.jsonl for the `speaker` and `text` of each quotation, as people labelled them.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from stylejax.config.schema import DataConfig, SpeakerConfig
from stylejax.data import locate
from stylejax.data.formats.options import Reading

# Each novel's two leading characters, as a user would name them and as the labels do.
SPEAKERS = {
    "TheSignOfTheFour": {"Holmes": "Mr. Sherlock Holmes", "I": "Dr. Watson"},
    "Emma": {"Emma": "Emma", "Mr. Knightley": "Mr. Knightley"},
    "AnneOfGreenGables": {"Anne": "Anne Shirley", "Marilla": "Marilla Cuthbert"},
}


def plain(text: str) -> str:
    """Returns the words alone, each with a space of its own on either side."""
    return "".join(f" {word} " for word in re.findall(r"[^\W_]+", text.lower()))


def score(kept: list[str], labelled: list[str]) -> tuple[int, float, float]:
    """Returns the number of words that were kept, and their precision and recall.

    A sentence is right if all of it stands in one of the speaker's quotations. Each labelled word
    counts once, so the longest sentences are matched first.
    """
    unmatched, right = "|".join(map(plain, labelled)), 0
    for sentence in sorted(map(plain, kept), key=len, reverse=True):
        if sentence in unmatched:
            unmatched = unmatched.replace(sentence, "|", 1)
            right += len(sentence.split())
    given, wanted = (len(plain(" ".join(texts)).split()) for texts in (kept, labelled))
    return given, right / given, right / wanted


def measure(folder: Path) -> list[list[Any]]:
    rows = []
    for novel, speakers in SPEAKERS.items():
        lines = (folder / f"{novel}.jsonl").read_text("utf-8").splitlines()
        quotations = list(map(json.loads, lines))
        for name, label in speakers.items():
            reading = Reading("style", DataConfig(speaker=SpeakerConfig(style=name)))
            kept = [text for (text,) in locate.read(str(folder / f"{novel}.txt"), reading)["train"]]
            labelled = [each["text"] for each in quotations if each["speaker"] == label]
            rows.append([novel, name, *score(kept, labelled)])
    return rows


if __name__ == "__main__":
    names = ["Novel", "Speaker", "Words kept", "Precision", "Recall"]
    click.echo(tabulate(measure(Path(sys.argv[1])), names, "github", intfmt=",", floatfmt=".2f"))
