"""`stylejax survey`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal

_EXISTING = click.Path(exists=True, path_type=Path)


@click.group()
def survey() -> None:
    """Have people judge replies, by either paper's design or for acceptance."""


@survey.command(cls=terminal.Command)
@click.argument("systems", nargs=-1, required=True, metavar="RUN|FILE...", type=_EXISTING)
@click.option("--design", required=True, type=click.Choice(["pairwise", "ratings", "acceptance"]))
@options.out
@click.option("--contexts", type=options.COUNT, help="[default: 100, or 200 for pairwise]")
@click.option("--raters", type=click.IntRange(1, 100), help="[default: 3, or 5 for pairwise]")
@click.option("--strength", type=float, help="[default: each run's decode.strength]")
@click.option("--test", metavar="TEST", help="[default: the first run's]")
@click.option("--style-corpus", metavar="CORPUS", help="Of examples.  [default: the first run's]")
@options.encoding("Of the files that you give here.")
@options.limit
@options.seed
@options.opening
def export(out: Path, **others: Any) -> None:
    """Write a blinded, shuffled sheet for each rater, from runs or from files of replies.

    A pairwise sheet sets the first system against each other one. The other designs have each reply
    rated alone, from 0 to 1 or with yes and no.
    """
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
