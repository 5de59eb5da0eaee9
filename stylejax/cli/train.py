"""`stylejax train`."""

import sys

import click
from tqdm import tqdm

from stylejax.cli.terminal import Command, json_option, show, show_json


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/CONFIG]")
@json_option
def train(config: str, overrides: tuple[str, ...], out: str | None, as_json: bool) -> None:
    """Train CONFIG, a preset or a YAML file. Run it again to resume."""
    from stylejax.workflows.train import Training

    training = Training(config, overrides, out)
    steps = training.config.train.steps
    # A log file gets a line now and then, where a terminal gets a moving bar.
    interval = 0.2 if sys.stderr.isatty() else 30
    with tqdm(
        total=steps, initial=training.done, unit="step", mininterval=interval, smoothing=0.02
    ) as bar:
        for report in training.steps():
            bar.set_postfix(loss=f"{report.metrics['loss']:.3f}", refresh=False)
            bar.update()
    if as_json:
        show_json({"run": str(training.folder.path), "step": steps})
    else:
        show(f"{training.folder.path} is trained to step {steps}.")
