"""`stylejax eval`."""

import logging
from typing import Any

import click

from stylejax.cli import options, terminal

log = logging.getLogger(__name__)


@click.command("eval", cls=terminal.Command)
@click.argument("run")
@options.strengths
@options.limit
@click.option(
    "--style",
    type=click.IntRange(0, 1),
    metavar="0|1",
    help="The references and target voice.  [default: 1, but 0 at strength 0]",
)
@options.judges
@options.protocol
@options.split
@options.seed
@options.checkpoint
@options.overrides
@options.as_json
def evaluate(
    run: str,
    strengths: list[float] | None,
    style: int | None,
    judges: tuple[str, ...],
    as_json: bool,
    **others: Any,
) -> None:
    """Reply to the test set at several strengths, score the replies, and save both in RUN.

    Given no --judge, it fits a linear SVM on first use and keeps it as RUN/judge.
    """
    from stylejax.evaluation.display import plot_trade_off, table
    from stylejax.evaluation.judges import load_judge
    from stylejax.workflows.evaluate import Evaluator, Options

    evaluator = Evaluator(run, Options(judges=list(map(load_judge, judges)), **others))
    result = evaluator.evaluate(strengths, style)
    plot_trade_off(result, result.folder / "trade-off.png")
    log.info("The responses, scores and plot are in %s.", result.folder)
    rows = list(result.scores.values())
    if as_json:
        terminal.show_json(rows)
        return
    terminal.show(table(result))
    for signature in dict.fromkeys(row["signature"] for row in rows):
        terminal.show(f"n:{rows[0]['n']}|{signature}")
