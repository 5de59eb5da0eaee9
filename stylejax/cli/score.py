"""`stylejax score`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.errors import UserError


@click.command(cls=terminal.Command)
@click.option("--responses", type=click.Path(path_type=Path), help="A reply a line, in order.")
@click.option("--test", required=True, metavar="TEST", help="A test set's name, file or folder.")
@click.option("--contexts", is_flag=True, help="Print TEST's contexts, a line each, and stop.")
@click.option(
    "--style",
    type=click.IntRange(0, 1),
    default=1,
    show_default=True,
    metavar="0|1",
    help="The references and target voice.",
)
@options.protocol
@options.judges
@click.option("--style-corpus", metavar="CORPUS", help="The style text, for copy_rate.")
@click.option("--encoding", default="utf-8", show_default=True, help="Of all your files.")
@options.as_json
def score(
    responses: Path | None, test: str, contexts: bool, encoding: str, as_json: bool, **others: Any
) -> None:
    """Score any system's replies to a test set."""
    from stylejax.data.loader import load_test_set
    from stylejax.evaluation.display import listing
    from stylejax.workflows import score as workflow

    if contexts == bool(responses):
        raise UserError("give either --responses FILE or --contexts.")
    if not responses:
        for case in load_test_set(test, encoding):
            if as_json:
                terminal.show_json({"context": case.context})
            else:
                terminal.show_cells([" ".join(turn.split()) for turn in case.context])
        return
    replies = workflow.read_responses(responses, encoding, test)
    scores = workflow.score(replies, test, encoding=encoding, **others)
    if as_json:
        terminal.show_json(scores)
    else:
        terminal.show(f"{listing(scores)}\nn:{scores['n']}|{scores['signature']}")
