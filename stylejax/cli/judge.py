"""`stylejax judge`."""

from pathlib import Path

import click

from stylejax.cli import options
from stylejax.cli.terminal import Command, show_result


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@options.out
@options.as_json
def judge(config: str, overrides: tuple[str, ...], out: Path, as_json: bool) -> None:
    """Train a judge on CONFIG's corpora: of style (BERT, or judge.kind=svm), or of relevance.

    With judge.kind=relevance, it learns from the dialogues whether a reply answers its context.
    """
    from stylejax.workflows.judge import train_judge

    trained = train_judge(config, overrides, out)
    text = f"{out} has the judge {trained.signature}. Held-out accuracy: {trained.accuracy:.4f}"
    show_result({"accuracy": trained.accuracy, "signature": trained.signature}, text, as_json)
