"""`stylejax eval`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import terminal


def _numbers(context: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        return list(dict.fromkeys(float(part) for part in text.split(",")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers, such as 0,0.5,1.") from None


@click.command("eval", cls=terminal.Command)
@click.argument("run")
@click.option(
    "--strength",
    "strengths",
    default="0,0.25,0.5,0.75,1",
    show_default=True,
    metavar="A,B,...",
    callback=_numbers,
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Use the first N contexts.")
@click.option(
    "--style",
    type=click.IntRange(0, 1),
    metavar="0|1",
    help="The references and target voice.  [default: 1, but 0 at strength 0]",
)
@click.option(
    "--judge",
    type=click.Path(path_type=Path),
    help="A judge's folder.  [default: RUN/judge, fitted on first use]",
)
@click.option("--protocol", default="sacrebleu", show_default=True, help="Or latent, or mpdl.")
@click.option(
    "--split",
    type=click.Choice(["test", "validation"]),
    default="test",
    show_default=True,
    help="Choose settings on validation.",
)
@terminal.seed_option
@terminal.checkpoint_option
@terminal.set_option
@terminal.json_option
def evaluate(as_json: bool, **options: Any) -> None:
    """Reply to the test set at several strengths, score the replies, and save both in RUN."""
    from stylejax.evaluation.report import table
    from stylejax.workflows import evaluate as workflow

    result = workflow.evaluate(workflow.Request(**options))
    if as_json:
        terminal.show_json(result.by_strength)
        return
    terminal.show(table(result.by_strength, result.model_free))
    for signature in dict.fromkeys(row["signature"] for row in result.by_strength):
        terminal.show(f"n:{result.by_strength[0]['n']}|{signature}")
