"""Scores `latent-paper`'s kept replies, on all test contexts and on those that it never trained on.

Usage: python -m docs.results.full_size STYLE_JUDGE RELEVANCE_JUDGE
"""

import sys
from pathlib import Path

import click

from stylejax.evaluation.display import table
from stylejax.evaluation.saved import read_replies
from stylejax.workflows.evaluate import Grader, Options
from stylejax.workflows.prepare import load_config, read_corpora

FOLDER = Path(__file__).with_name("latent-paper")
STRENGTHS = 0.0, 0.25, 0.5, 0.75


def main(*judges: str) -> None:
    config = load_config("latent-paper", [])
    grader = Grader(config.data, read_corpora(config), Options("latent", judges))
    for folder in sorted(FOLDER.glob("step-*")):
        replies = {strength: read_replies(folder, strength) for strength in STRENGTHS}
        given = STRENGTHS, 1, {"replies": folder.name}, FOLDER / "scores"
        click.echo(f"{folder.name}\n{table(grader.grade(replies.__getitem__, *given, False))}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
