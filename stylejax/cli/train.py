"""`stylejax train`."""

import contextlib
import time
from collections import deque
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from stylejax.cli import options
from stylejax.cli.terminal import Command, among_hosts, interruptible, show, show_json

if TYPE_CHECKING:
    from stylejax.workflows.train import Training

_SECONDS_PER_LINE = 30
_STEPS_TIMED = 48


@click.command(cls=Command)
@click.argument("config")
@click.argument("overrides", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/CONFIG]")
@click.option(
    "--distributed", is_flag=True, help="Join the other hosts of a Slurm job or a TPU pod."
)
@click.option("--coordinator", metavar="HOST:PORT", help="Or join by hand: host 0's address,")
@click.option("--hosts", type=click.IntRange(min=1), metavar="N", help="how many there are,")
@click.option("--host", type=click.IntRange(min=0), metavar="I", help="and which this is, from 0.")
@options.as_json
@interruptible(status=130)
def train(
    config: str,
    overrides: tuple[str, ...],
    out: str | None,
    distributed: bool,
    coordinator: str | None,
    hosts: int | None,
    host: int | None,
    as_json: bool,
) -> None:
    """Train CONFIG, a preset or a YAML file. Run it again to resume."""
    from stylejax.training.devices import is_first_host, join_hosts
    from stylejax.workflows.train import Training

    if joining := distributed or (coordinator, hosts, host) != (None, None, None):
        join_hosts(coordinator, hosts, host)
    with among_hosts() if joining else contextlib.nullcontext():
        training = Training(config, overrides, out)
        if not is_first_host():
            deque(training.steps(), maxlen=0)
            return
        follow(training)
    steps = training.done
    if as_json:
        show_json({"run": str(training.folder.path), "step": steps})
    else:
        state = f"trained to step {steps}" if training.method.trains else "ready"
        show(f"{training.folder.path} is {state}.")


def follow(training: "Training") -> None:
    """Take a training to its end, and show its progress: as a bar, or as lines in a log file."""
    steps, start = training.config.train.steps, time.monotonic()
    latest: deque[float] = deque(maxlen=_STEPS_TIMED)
    shown = start
    with tqdm(bar_format="{desc}", disable=None) as bar:
        for report in training.steps():
            latest.append(report.seconds)
            # By the latest steps, since they slow down when a term comes into force.
            line = tqdm.format_meter(
                report.step,
                steps,
                (now := time.monotonic()) - start,
                unit="step",
                rate=len(latest) / sum(latest),
                postfix=f"loss={report.metrics['loss']:.3f}",
            )
            bar.set_description_str(line, refresh=False)
            bar.update()
            if bar.disable and (now > shown + _SECONDS_PER_LINE or report.step == steps):
                shown = now
                click.echo(line, err=True)
