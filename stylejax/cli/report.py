"""`stylejax report` and `stylejax reproduce`."""

import datetime
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.cli.train import follow

_columns = click.option(
    "--columns",
    metavar="A,B,...",
    type=options.list_of(str, "scores"),
    help="The scores in paper.tex. A - before one says that less is better.",
)


@click.command(cls=terminal.Command)
@options.runs
@options.out
@options.evaluating
@options.judges
@options.metrics
@_columns
@click.option("--protocol", help="sacrebleu, latent or mpdl.  [default: the first run's paper's]")
@options.as_json
def report(as_json: bool, **others: Any) -> None:
    """Compare runs on one HTML page, with Markdown, CSV and LaTeX tables beside it.

    All are evaluated alike, reusing what is saved. Seeds of one system are averaged.
    """
    from stylejax.workflows import report as workflow

    result = workflow.report(**others)
    terminal.show_result(result, f"The report is {result['report']}.", as_json)


@click.command(cls=terminal.Command)
@click.argument("name", metavar="latent|mpdl|STUDY.yaml")
@options.overrides
@click.option("--size", type=click.Choice(["tiny", "small", "paper"]), default="tiny")
@click.option(
    "--seeds",
    metavar="A,B,...",
    type=options.list_of(int, "whole numbers, such as 0,1"),
    help="For every run.  [default: the study's]",
)
@options.repeated("--only", metavar="NAME", help="A run, or main, ablation or curves. Repeatable.")
@options.limit
@options.judges
@options.metrics
@_columns
@click.option("--protocol", help="Report by another than the study's, in report-PROTOCOL.")
@click.option("--out", type=options.PATH, metavar="DIR", help="[default: runs/STUDY-study[-SIZE]]")
@click.option("--dry-run", is_flag=True, help="Time a few steps of each run, and write nothing.")
@options.as_json
def reproduce(dry_run: bool, as_json: bool, **study: Any) -> None:
    """Train, evaluate and report a paper's study, or your own. Run it again to resume."""
    from stylejax.workflows.reproduce import Reproduction

    if dry_run:
        result = Reproduction(**study).estimate()
        duration = datetime.timedelta(seconds=round(result["estimated_seconds"]))
        text = (
            f"Training the {result['runs']} runs that are left would take about {duration}, and "
            f"{result['memory_bytes'] / 2**30:.1f} GiB of a device's memory. Judges and "
            "evaluations come on top of that. Nothing was written."
            if result["runs"]
            else "No run is left to train. Nothing was written."
        )
    else:
        result = Reproduction(**study).run(follow)
        text = f"The report is {result['report']}."
    terminal.show_result(result, text, as_json)
