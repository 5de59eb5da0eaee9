"""`stylejax report`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal


@click.command(cls=terminal.Command)
@click.argument("runs", nargs=-1, required=True, metavar="RUN...", type=click.Path(path_type=Path))
@options.out
@options.strengths
@options.limit
@options.judges
@click.option("--protocol", help="sacrebleu, latent or mpdl.  [default: the first run's paper's]")
@options.split
@options.seed
@options.checkpoint
@options.overrides
@options.as_json
def report(
    runs: tuple[Path, ...],
    out: Path,
    strengths: list[float] | None,
    judges: tuple[str, ...],
    protocol: str | None,
    as_json: bool,
    **others: Any,
) -> None:
    """Compare runs on one HTML page, with Markdown, CSV and LaTeX tables beside it.

    All are evaluated alike, reusing what is saved. Seeds of one system are averaged.
    """
    from stylejax.evaluation.metrics.scorer import load_judges
    from stylejax.methods import configure, find_method
    from stylejax.runs.folder import RunFolder
    from stylejax.workflows import report as workflow
    from stylejax.workflows.evaluate import Options

    protocol = protocol or find_method(configure(RunFolder(runs[0]).settings()).method).protocol
    shared = Options(protocol, load_judges(judges), **others)
    entries = workflow.group(runs, shared, strengths)
    show_files(out, workflow.report("stylejax report", entries, shared, out), as_json)


def show_files(folder: Path, names: list[str], as_json: bool) -> None:
    """The first name is the page's."""
    if as_json:
        terminal.show_json({"report": str(folder / names[0]), "files": names})
    else:
        terminal.show(f"The report is {folder / names[0]}.")
