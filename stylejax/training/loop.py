"""The training loop: steps, logging, validation and checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from stylejax.errors import UserError
from stylejax.training.checkpoints import Checkpoints, Snapshot, Statistics
from stylejax.training.journal import Journal
from stylejax.training.step import Stepper
from stylejax.training.task import Feed, Metrics, Params

log = logging.getLogger(__name__)


class Report(NamedTuple):
    """One finished step. `snapshot` is set where it was validated, and is good until the next."""

    step: int
    metrics: dict[str, float]
    seconds: float
    snapshot: Snapshot | None


def run_steps(
    stepper: Stepper,
    feed: Feed,
    validation_feed: Feed,
    summarise: Callable[[Params], Statistics],
    checkpoints: Checkpoints,
    metrics_path: Path,
) -> Iterator[Report]:
    """Train from the latest checkpoint, if there is one, to `train.steps`."""
    train = stepper.config.train
    done = checkpoints.latest() or 0
    journal = Journal(metrics_path, done)
    if done:
        log.info("Resuming from step %d of %d.", done, train.steps)
    state = checkpoints.restore(done, stepper.shapes) if done else stepper.init()

    def inputs(step: int) -> tuple[object, dict[str, float], int]:
        weights = stepper.weights(step)
        return feed(step - 1, stepper.reads(weights)), weights, step

    upcoming = inputs(done + 1)
    for step in range(done + 1, train.steps + 1):
        began = time.perf_counter()
        state, measured = stepper.update(state, *upcoming)
        # The device is busy until the metrics are fetched, which is time to make the next batch.
        upcoming = inputs(step + 1)
        metrics, snapshot = _fetch(measured, step), None
        seconds = time.perf_counter() - began
        if step % train.checkpoint_every == 0 or step == train.steps:
            metrics |= _validate(stepper, state.params, validation_feed, step)
            snapshot = Snapshot(state.params, summarise(state.params))
        if snapshot or step % train.log_every == 0:
            journal.write(step, metrics)
        if snapshot:
            loss = metrics[f"validation/{stepper.task.selection}"]
            checkpoints.save(step, state, snapshot.statistics, loss)
        yield Report(step, metrics, seconds, snapshot)


def _validate(stepper: Stepper, params: Params, feed: Feed, step: int) -> dict[str, float]:
    """The same batches and noise each time, at the final weights, so that losses compare."""
    train = stepper.config.train
    weights = stepper.weights(train.steps)
    batches = [
        _fetch(stepper.validate(params, feed(index, stepper.reads(weights)), weights, index), step)
        for index in range(train.validation_batches)
    ]
    return {f"validation/{name}": float(np.mean([b[name] for b in batches])) for name in batches[0]}


def _fetch(measured: Metrics, step: int) -> dict[str, float]:
    metrics = {name: float(value) for name, value in jax.device_get(measured).items()}
    if broken := [name for name, value in metrics.items() if not math.isfinite(value)]:
        culprits = [name for name in broken if name.startswith("loss/")] or broken
        raise UserError(
            f"{', '.join(culprits)} stopped being finite at step {step}. Earlier checkpoints are "
            "kept. Check any terms of your own, or lower train.learning_rate."
        )
    return metrics
