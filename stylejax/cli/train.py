"""`stylejax train`."""

import contextlib
import datetime
import time
from collections import deque
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from stylejax.cli import options
from stylejax.cli.terminal import Command, among_hosts, show_result

if TYPE_CHECKING:
    from stylejax.workflows.train import Training

_SECONDS_PER_LINE = 30
_STEPS_TIMED = 48
# Writing a chunk of examples takes about as long as so many steps.
_STEPS_PER_CHUNK = 12
_WITHOUT_STEPS = "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]"


@click.command(cls=Command)
@click.argument("config")
@options.overrides
@click.option("--out", metavar="RUN", help="The run folder.  [default: runs/CONFIG]")
@click.option("--distributed", is_flag=True, help="Join the other hosts of a Slurm job or TPU pod.")
@click.option("--coordinator", metavar="HOST:PORT", help="Or join by hand: host 0's address,")
@click.option("--hosts", type=options.COUNT, metavar="N", help="how many there are,")
@click.option("--host", type=click.IntRange(min=0), metavar="I", help="and which this is, from 0.")
@click.option("--dry-run", is_flag=True, help="Time a few steps, and report memory and duration.")
@options.as_json
def train(distributed: bool, dry_run: bool, as_json: bool, **run: Any) -> None:
    """Train CONFIG, a preset or a YAML file. Run it again to resume."""
    from stylejax.training.devices import is_first_host, join_hosts

    cluster = [run.pop(key) for key in ("coordinator", "hosts", "host")]
    if joining := distributed or cluster != [None] * 3:
        join_hosts(*cluster)
    with among_hosts() if joining else contextlib.nullcontext():
        result, text = _estimate(**run) if dry_run else _train(**run)
    if is_first_host():
        show_result(result, text, as_json)


def _train(config: str, overrides: tuple[str, ...], out: str | None) -> tuple[object, str]:
    from stylejax.training.devices import is_first_host
    from stylejax.workflows.train import Training

    training = Training(config, overrides, out)
    follow(training) if is_first_host() else deque(training.steps(), maxlen=0)
    state = f"trained to step {training.done}" if training.method.trains else "ready"
    path = training.folder.path
    return {"run": str(path), "step": training.done}, f"{path} is {state}."


def _estimate(config: str, overrides: tuple[str, ...], out: str | None) -> tuple[object, str]:
    from stylejax.workflows.dry_run import dry_run

    found = dry_run(config, overrides, out)
    return found._asdict(), (
        f"It would take about {datetime.timedelta(seconds=round(found.estimated_seconds))}, at "
        f"{found.seconds_per_step:.3g} s a step, and {found.memory_bytes / 2**30:.1f} GiB of "
        f"a device's memory. It needs {found.compilations} programs, and those that were not in "
        "the compile cache count towards both. No run was written."
    )


def follow(training: "Training") -> None:
    """Takes a training to its end, and shows its progress: as a bar, or as lines in a log file."""
    steps, start = training.config.train.steps, time.monotonic()
    total = steps + _STEPS_PER_CHUNK * sum(map(len, training.chunks.values()))
    latest: deque[float] = deque(maxlen=_STEPS_TIMED)
    shown, loss, first, doing = start, None, training.done, ""
    with tqdm(bar_format="{desc}", disable=None) as bar:
        for report in training.steps():
            if training.doing != doing:
                latest.clear()
            doing = training.doing
            latest.extend(report.seconds)
            loss = f"loss={report.metrics['loss']:.3f}" if report.metrics else loss
            done, now = report.step + _STEPS_PER_CHUNK * training.written, time.monotonic()
            # The rate is that of the latest steps, which slow down when a term comes into force.
            rate = len(latest) / sum(latest) if latest else None
            layout = {"unit": "step", "rate": rate, "postfix": loss, "prefix": doing}
            if total > steps:
                layout |= {"initial": first, "bar_format": _WITHOUT_STEPS}
            # While examples are still to be written, the pace of all the work so far tells more.
            if done - report.step < total - steps:
                layout["rate"] = None
            line = tqdm.format_meter(done, total, now - start, **layout)
            bar.set_description_str(line, refresh=not report.seconds)
            bar.update()
            if bar.disable and (now > shown + _SECONDS_PER_LINE or report.step == steps):
                shown = now
                click.echo(line, err=True)
