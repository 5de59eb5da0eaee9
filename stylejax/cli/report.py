"""`stylejax report` and `stylejax reproduce`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.cli.train import follow


@click.command(cls=terminal.Command)
@options.runs
@options.out
@options.evaluating
@options.judges
@click.option("--protocol", help="sacrebleu, latent or mpdl.  [default: the first run's paper's]")
@options.as_json
def report(out: Path, as_json: bool, **others: Any) -> None:
    """Compare runs on one HTML page, with Markdown, CSV and LaTeX tables beside it.

    All are evaluated alike, reusing what is saved. Seeds of one system are averaged.
    """
    from stylejax.workflows.report import report_runs

    _show_files(out, report_runs(out=out, **others), as_json)


@click.command(cls=terminal.Command)
@click.argument("paper", type=click.Choice(["latent", "mpdl"]))
@options.overrides
@click.option("--size", type=click.Choice(["tiny", "small", "paper"]), default="tiny")
@click.option(
    "--seeds",
    default="0",
    metavar="A,B,...",
    type=options.list_of(int, "whole numbers, such as 0,1"),
)
@options.repeated("--only", metavar="NAME", help="Just this run. May be repeated.")
@options.limit
@options.judges
@click.option("--protocol", help="Report by another than the paper's, in report-PROTOCOL.")
@click.option("--out", type=options.PATH, metavar="DIR", help="[default: runs/PAPER-study-SIZE]")
@options.as_json
def reproduce(out: Path | None, as_json: bool, **study: Any) -> None:
    """Train, evaluate and report all the methods of a paper. Run it again to resume."""
    from stylejax.workflows.reproduce import Reproduction

    out = out or Path("runs", f"{study['paper']}-study-{study['size']}")
    reproduction = Reproduction(out=out, **study)
    _show_files(reproduction.report_folder, reproduction.run(follow), as_json)


def _show_files(folder: Path, names: list[str], as_json: bool) -> None:
    page = folder / names[0]
    terminal.show_result({"report": str(page), "files": names}, f"The report is {page}.", as_json)
