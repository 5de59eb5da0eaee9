"""`stylejax score`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.data.text.controls import one_line
from stylejax.errors import UserError


@click.command(cls=terminal.Command)
@click.option(
    "--responses",
    type=click.Path(path_type=Path),
    help="A reply a line, in order; or CSV or JSON.",
)
@click.option("--contexts", is_flag=True, help="Print TEST's contexts, a line each, and stop.")
@click.option("--each", is_flag=True, help="Print each reply with its own scores, as JSON Lines.")
@options.scoring
@options.as_json
def score(responses: Path | None, contexts: bool, each: bool, as_json: bool, **others: Any) -> None:
    """Score any system's replies to a test set."""
    from stylejax.evaluation.display import listing
    from stylejax.workflows.score import Scoring

    if contexts == bool(responses):
        raise UserError("give either --responses FILE or --contexts.")
    if contexts and (each or others["judges"] or others["metrics"] or others["style_corpus"]):
        raise UserError("--contexts scores nothing. For scores, give --responses FILE instead.")
    scoring = Scoring(**others)
    if not responses:
        for case in scoring.cases:
            if as_json:
                terminal.show_json({"context": case.context})
            else:
                terminal.show_cells(list(map(one_line, case.context)))
        return
    replies = scoring.read(responses)
    if each:
        for case, reply, own in zip(
            scoring.cases, replies, scoring.scorer.each(replies), strict=True
        ):
            terminal.show_json({"context": case.context, "response": reply} | own)
        return
    scores = scoring.scorer(replies).scores
    if as_json:
        terminal.show_json(scores)
    else:
        terminal.show(f"{listing(scores)}\nn:{scores['n']}|{scores['signature']}")
