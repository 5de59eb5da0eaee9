"""`stylejax compare`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.errors import UserError


@click.command(cls=terminal.Command)
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE FILE...", type=click.Path(path_type=Path)
)
@options.scoring
@options.as_json
def compare(files: tuple[Path, ...], as_json: bool, **others: Any) -> None:
    """Put any systems' replies side by side, with paired tests against the first."""
    from stylejax.evaluation.display import side_by_side
    from stylejax.workflows import score as workflow

    if len(files) < 2 or len(set(files)) < len(files):
        raise UserError("give two files of replies or more, each once. `stylejax score` takes one.")
    scoring = workflow.Scoring(**others)
    rows = workflow.compare({str(path): scoring.read(path) for path in files}, scoring.scorer)
    if as_json:
        terminal.show_json(rows)
    else:
        terminal.show(f"{side_by_side(rows)}\nn:{rows[0]['n']}|{rows[0]['signature']}")
