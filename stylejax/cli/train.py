"""`stylejax train`."""

import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from stylejax.cli import options
from stylejax.cli.terminal import Command, show, show_json

if TYPE_CHECKING:
    from stylejax.training.loop import Report
    from stylejax.workflows.train import Training

_SECONDS_PER_LINE = 30


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/CONFIG]")
@options.as_json
def train(config: str, overrides: tuple[str, ...], out: str | None, as_json: bool) -> None:
    """Train CONFIG, a preset or a YAML file. Run it again to resume."""
    from stylejax.workflows.train import Training

    training = Training(config, overrides, out)
    follow(training)
    steps = training.config.train.steps
    if as_json:
        show_json({"run": str(training.folder.path), "step": steps})
    else:
        show(f"{training.folder.path} is trained to step {steps}.")


def follow(training: "Training") -> None:
    """Take a training to its end, and show its progress."""
    watch = _follow_with_bar if sys.stderr.isatty() else _follow_with_lines
    watch(training.steps(), training.done, training.config.train.steps)


def _follow_with_bar(reports: Iterable["Report"], done: int, steps: int) -> None:
    with tqdm(total=steps, initial=done, unit="step", smoothing=0.02) as bar:
        for report in reports:
            bar.set_postfix_str(_loss(report), refresh=False)
            bar.update()


def _follow_with_lines(reports: Iterable["Report"], done: int, steps: int) -> None:
    """For a log file, where a moving bar is a mess."""
    start = shown = time.monotonic()
    for report in reports:
        if (now := time.monotonic()) > shown + _SECONDS_PER_LINE or report.step == steps:
            shown = now
            line = tqdm.format_meter(
                report.step, steps, now - start, unit="step", postfix=_loss(report), initial=done
            )
            click.echo(line, err=True)


def _loss(report: "Report") -> str:
    return f"loss={report.metrics['loss']:.3f}"
