"""The training loop: steps, validation, logging and checkpoints.

The host sends each step while the one before is still running, and fetches only at logged steps.
"""

import contextlib
import logging
import math
import shlex
import time
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import jax
import numpy as np

from stylejax.errors import UserError
from stylejax.memory import release_freed_memory
from stylejax.training.batches import Batches
from stylejax.training.checkpoints import Checkpoints, Progress, Snapshot, Statistics
from stylejax.training.saver import Saver
from stylejax.training.signals import deferred_signals
from stylejax.training.step import Trainer
from stylejax.training.task import Feed, Forward, Metrics, Params

log = logging.getLogger(__name__)


class Report(NamedTuple):
    """A step that was sent. If it is logged, it has finished and has `metrics`.

    `seconds` is the time taken by each step that has finished since the last report.
    """

    step: int
    metrics: dict[str, float]
    seconds: list[float]


def typical_seconds(seconds: Iterable[float], window: int) -> float:
    """A median, to pass over compilations, of stretches that each sample rollouts once."""
    each = list(seconds)
    return float(np.median([np.mean(each[at : at + window]) for at in range(0, len(each), window)]))


class Recorder(Protocol):
    """What is kept beside the checkpoints. A step is recorded before it is saved."""

    def summarise(self, params: Params) -> Statistics: ...

    def stepped(self, report: Report) -> None: ...

    def validated(self, report: Report, snapshot: Snapshot, forward: Forward) -> None: ...

    def close(self) -> None: ...


class Loop:
    """Making one restores the latest sound checkpoint, or else initialises, from any `start`."""

    def __init__(
        self,
        trainer: Trainer,
        feed: Feed,
        validation_feed: Feed,
        checkpoints: Checkpoints,
        start: Params | None = None,
    ) -> None:
        self._trainer, self._train = trainer, trainer.config.train
        self._validation_feed, self._checkpoints = validation_feed, checkpoints
        self._batches = Batches(trainer, feed, "train", self._train.rollout_steps)
        self._losses: list[float] = []
        self._unread: dict[int, Metrics] = {}
        self._running: list[Metrics] = []
        self._seconds: list[float] = []
        self._since = 0.0
        self._active: frozenset[str] = frozenset()
        if checkpoints.steps():
            self.done, (self._state, progress) = checkpoints.resume(trainer.shapes)
            self._batches.restore(progress.rollouts)
            if progress.validation_batches == self._train.validation_batches:
                self._losses += progress.validation_losses
        else:
            self.done, self._state = 0, trainer.init(start)
        self._saved = self.done > 0

    def steps(self, recorder: Recorder, traces: Path) -> Generator[Report, None, None]:
        """To `train.steps`, the end of `train.patience`, or a signal, which takes its course once
        everything is closed."""
        train = self._train
        with (
            deferred_signals() as told_to_stop,
            contextlib.closing(recorder),
            contextlib.closing(Saver(self._checkpoints, self.done)) as saver,
            contextlib.ExitStack() as profiler,
        ):
            traced = range(train.profile[0], train.profile[1] + 1) if train.profile else range(0)
            for step in range(self.done + 1, train.steps + 1):
                if train.patience and (waited := self._since_best()) >= train.patience:
                    log.info(
                        "Stopped at step %d, after %d validation%s with no gain. To go on, raise "
                        "train.patience.",
                        *(step - 1, waited, "s" * (waited > 1)),
                    )
                    return
                if step in traced and step == max(traced.start, self.done + 1):
                    self._wait()
                    profiler.enter_context(jax.profiler.trace(traces))
                self.take(step)
                if step in traced[-1:]:
                    self._wait()
                    profiler.close()
                saver.check()
                due = step % train.checkpoint_every == 0 or step == train.steps
                logged = due or step % train.log_every == 0
                metrics = self.fetch() if logged else {}
                report = Report(step, metrics, self.seconds())
                if due:
                    measured, forward = self.validate(step)
                    metrics.update(measured)
                recorder.stepped(report)
                # Hosts can agree to stop only by waiting for each other.
                stopping = (logged or jax.process_count() == 1) and told_to_stop()
                if stopping or due:
                    self.fetch()
                    snapshot = self.snapshot(recorder)
                    if due:
                        recorder.validated(report, snapshot, forward)
                    self._save(saver, report, snapshot.statistics)
                    del snapshot
                if stopping:
                    saver.wait()
                    log.info("Stopped and saved at step %d. Run this again to go on.", step)
                    return
                yield report

    def take(self, step: int) -> None:
        """Send a step, and wait for the one before. So a signal is never more than two behind."""
        trainer, weights = self._trainer, self._trainer.weights(step)
        if (active := trainer.active_groups(step)) != self._active:
            self._wait()
            release_freed_memory()
            self._active = active
        if not self._running:
            self._since = time.perf_counter()
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            batch = self._batches.take(self._state.params, step - 1, weights)
            self._state, self._unread[step] = trainer.update(self._state, *batch, step, weights)
        self._wait()
        self._running.append(self._unread[step])

    def fetch(self) -> dict[str, float]:
        """The latest step's metrics, once those of every step since the last fetch prove finite."""
        self._wait()
        unread, self._unread = jax.device_get(self._unread), {}
        return [{}, *(self._finite(metrics, step) for step, metrics in unread.items())][-1]

    def seconds(self) -> list[float]:
        """Of each step that has finished since this was last asked."""
        seconds, self._seconds = self._seconds, []
        return seconds

    def validate(self, step: int) -> tuple[dict[str, float], Forward]:
        """The same batches and noise each time, at the final weights, so that losses compare.

        With the losses comes the last batch's forward pass.
        """
        release_freed_memory()
        trainer, params, each = self._trainer, self._state.params, []
        batches = Batches(trainer, self._validation_feed, "validation")
        weights = trainer.weights(self._train.steps)
        for index in range(self._train.validation_batches):
            batch = batches.take(params, index, weights)
            measured, forward = trainer.validate(params, *batch, index, weights)
            each.append(measured)
        found = [self._finite(metrics, step) for metrics in jax.device_get(each)]
        release_freed_memory()
        means = {name: float(np.mean([one[name] for one in found])) for name in found[0]}
        return {f"validation/{name}": mean for name, mean in means.items()}, jax.device_get(forward)

    def snapshot(self, recorder: Recorder) -> Snapshot:
        """Sharded frozen weights may fit no one device. So they stay as they are or, if other hosts
        have some of them, are left out."""
        devices, params, frozen = self._trainer.devices, self._state.params, self._trainer.frozen
        if not (frozen and devices.sharded):
            params = devices.local(params | frozen)
        else:
            params = params | frozen if jax.process_count() == 1 else devices.local(params)
        return Snapshot.of(params, recorder.summarise(params))

    def _wait(self) -> None:
        if self._running:
            jax.block_until_ready(self._running.pop())
            self._seconds.append((now := time.perf_counter()) - self._since)
            self._since = now

    def _save(self, saver: Saver, report: Report, statistics: Statistics) -> None:
        loss = report.metrics.get(f"validation/{self._trainer.task.selection}")
        self._losses = self._losses if loss is None else [*self._losses, loss]
        progress = Progress(self._batches.unused(), self._losses, self._train.validation_batches)
        saver.save(report.step, self._state, statistics, loss, progress)
        self._saved = True

    def _since_best(self) -> int:
        return len(self._losses) - 1 - self._losses.index(min(self._losses)) if self._losses else 0

    def _finite(self, fetched: Metrics, step: int) -> dict[str, float]:
        metrics = {name: float(value) for name, value in fetched.items()}
        if broken := [name for name, value in metrics.items() if not math.isfinite(value)]:
            culprits = [name for name in broken if name.startswith("loss/")] or broken
            lower = f"train.learning_rate={self._train.learning_rate / 3:.2g}"
            start = shlex.quote(f"train.init_from={self._checkpoints.folder.parent}")
            advice = f"Earlier checkpoints are kept, and {start} starts from the best of them."
            raise UserError(
                f"{', '.join(culprits)} stopped being finite at step {step}. Check any terms of "
                f"your own, or train into another --out at a lower rate, such as {lower}."
                + f" {advice}"
                * self._saved
            )
        return metrics
