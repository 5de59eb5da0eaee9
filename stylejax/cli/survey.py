"""`stylejax survey`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal


@click.group()
def survey() -> None:
    """Have people judge replies, by either paper's design."""


@survey.command(cls=terminal.Command)
@options.runs
@click.option(
    "--design",
    type=click.Choice(["pairwise", "ratings"]),
    required=True,
    help="Set the first run against each other one, or rate each reply alone.",
)
@options.out
@click.option("--contexts", type=options.COUNT, help="[default: 200, or 100 for ratings]")
@click.option("--raters", type=click.IntRange(1, 100), help="[default: 5, or 3 for ratings]")
@click.option("--strength", type=float, help="[default: each run's decode.strength]")
@options.seed
@options.opening
def export(out: Path, **others: Any) -> None:
    """Write a blinded, shuffled sheet for each rater."""
    from stylejax.evaluation.survey.sheets import KEY, SHEETS
    from stylejax.workflows import survey as workflow

    workflow.export(out=out, **others)
    terminal.show(f"The sheets are in {out / SHEETS}. Keep {out / KEY} from the raters.")


@survey.command(cls=terminal.Command)
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.argument("files", nargs=-1, metavar="[SHEET]...", type=options.PATH)
@click.option("--encoding", default="utf-8", help="Of the sheets.")
@options.as_json
def summarise(folder: Path, files: tuple[Path, ...], encoding: str, as_json: bool) -> None:
    """Summarise filled-in sheets, by default those in DIR/sheets."""
    from tabulate import tabulate

    from stylejax.workflows import survey as workflow

    rows = workflow.summarise(folder, files, encoding)
    terminal.show_result(rows, tabulate(rows, "keys", floatfmt=".3g", missingval="-"), as_json)
