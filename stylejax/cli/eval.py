"""`stylejax eval`."""

from typing import Any

import click

from stylejax.cli import options, terminal


@click.command("eval", cls=terminal.Command)
@click.argument("run")
@options.strengths
@options.voice
@options.limit
@options.style(help="The references and target voice.  [default: 1, but 0 at strength 0]")
@options.judges
@options.metrics
@options.protocol
@options.split
@options.seed
@options.checkpoint
@options.overrides
@options.as_json
def evaluate(
    run: str,
    strengths: list[float] | None,
    voice: str | None,
    style: int | None,
    as_json: bool,
    **others: Any,
) -> None:
    """Reply to the test set at several strengths, score the replies, and save both in RUN.

    Given no --judge of style, it fits a linear SVM on first use and keeps it as RUN/judge.
    """
    from stylejax.evaluation.display import table
    from stylejax.runs.run import with_voice
    from stylejax.workflows.evaluate import Options, evaluation_of

    others["overrides"] = with_voice(others["overrides"], voice)
    result = evaluation_of(run, strengths, style, Options.load(**others))
    terminal.show_result(list(result.scores.values()), table(result), as_json)
