"""`stylejax score` and `stylejax compare`."""

import json
from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal
from stylejax.data.text.controls import one_line
from stylejax.errors import UserError


@click.command(cls=terminal.Command)
@click.option("--responses", type=options.PATH, help="A reply a line, in order; or CSV or JSON.")
@click.option("--contexts", is_flag=True, help="Print TEST's contexts, a line each, and stop.")
@click.option("--each", is_flag=True, help="Print each reply with its own scores, as JSON Lines.")
@options.scoring
@options.as_json
def score(responses: Path | None, contexts: bool, each: bool, as_json: bool, **others: Any) -> None:
    """Score any system's replies to a test set."""
    from stylejax.evaluation.display import side_by_side
    from stylejax.workflows.score import Scoring

    if contexts == bool(responses):
        raise UserError("give either --responses FILE or --contexts.")
    if contexts and (each or others["judges"] or others["metrics"] or others["style_corpus"]):
        raise UserError("--contexts scores nothing. For scores, give --responses FILE instead.")
    scoring = Scoring(**others)
    if not responses:
        for case in scoring.cases:
            line = "\t".join(map(one_line, case.context))
            click.echo(json.dumps({"context": case.context}) if as_json else line)
    elif each:
        replies = scoring.read(responses)
        rows = scoring.scorer.each(replies)
        for case, reply, row in zip(scoring.cases, replies, rows, strict=True):
            terminal.show_json({"context": case.context, "response": reply} | row)
    else:
        replies = scoring.read(responses)
        scores = scoring.scorer(replies).scores
        terminal.show_result(scores, side_by_side([scores]), as_json)


@click.command(cls=terminal.Command)
@click.argument("files", nargs=-1, required=True, metavar="FILE FILE...", type=options.PATH)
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
    terminal.show_result(rows, side_by_side(rows), as_json)
