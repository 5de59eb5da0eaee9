"""Training a run from start to finish, or from where it stopped."""

import functools
import logging
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import jax

from stylejax.config.schema import Config
from stylejax.data.sources import Corpora, load_cases
from stylejax.errors import UserError
from stylejax.folder import RunFolder
from stylejax.methods import METHODS
from stylejax.run import Run, load
from stylejax.training.checkpoints import Checkpoints
from stylejax.training.loop import Report, run_steps
from stylejax.training.step import Stepper
from stylejax.training.task import MODEL
from stylejax.training.terms import resolve_terms
from stylejax.workflows.prepare import load_config, load_corpora
from stylejax.workflows.preview import Preview

_STEPS_TIMED = 25

log = logging.getLogger(__name__)


def train(
    config: str | Path, overrides: Iterable[str] = (), *, out: str | Path | None = None
) -> Run:
    """Train a preset or YAML file, with overrides such as `["train.steps=200"]`, and load it."""
    training = Training(config, overrides, out)
    for _ in training.steps():
        pass
    return load(training.folder.path)


class Training:
    """Making one checks everything that can be checked. Nothing is written until `steps` runs."""

    def __init__(
        self, config: str | Path, overrides: Iterable[str], out: str | Path | None
    ) -> None:
        self.config = load_config(config, overrides)
        self.folder = RunFolder(Path(out or Path("runs", Path(config).stem)))
        kind = METHODS[self.config.method]
        resolve_terms(kind.terms(self.config), self.config.loss)
        self.folder.check_usable(self.config)
        self.done = Checkpoints(self.folder.checkpoints).latest() or 0
        if self.done > self.config.train.steps:
            raise UserError(
                f"{self.folder.path} has already taken {self.done} steps, more than train.steps. "
                "Raise that, or choose another --out."
            )
        if not self.done:
            kind.check(self.config)

        self.corpora = load_corpora(self.config)
        _check_corpora(self.config, self.corpora)
        if self.folder.exists() and (
            changed := self.folder.changed_streams(self.corpora.checksums())
        ):
            raise UserError(
                f"{self.folder.path} holds a run on different {' and '.join(changed)} text. "
                "Choose another --out, or delete that folder."
            )
        if self.done:
            self.method = kind.load(self.config, self.folder.path)
        else:
            self.method = kind.fit(self.config, self.corpora)
        self.feed = self.method.feed(self.corpora, "train")
        self.stepper = Stepper(self.method, self.feed)

    def steps(self) -> Iterator[Report]:
        self.folder.write(self.config, self.corpora.checksums())
        if self.done == self.config.train.steps:
            log.info("%s has already taken all %d steps.", self.folder.path, self.done)
            return
        if not self.done:
            self.method.save(self.folder.path)
        size = sum(leaf.size for leaf in jax.tree.leaves(self.stepper.shapes.params[MODEL]))
        log.info("Training %s parameters on %s.", f"{size:,}", jax.default_backend())
        validation_feed = self.method.feed(self.corpora, "validation")
        preview = Preview(self.folder.path, self.done, self.corpora)
        latest: deque[float] = deque(maxlen=_STEPS_TIMED)
        for report in run_steps(
            self.stepper,
            self.feed,
            validation_feed,
            functools.partial(self.method.summarise, corpora=self.corpora),
            Checkpoints(self.folder.checkpoints, writable=True),
            self.folder.log,
        ):
            latest.append(report.seconds)
            if snapshot := report.snapshot:
                self.folder.write_speed(statistics.median(latest), jax.devices()[0].device_kind)
                step, loss = report.step, report.metrics["validation/loss"]
                log.info("Step %d: validation loss %.3f", step, loss)
                preview.replies(Run(self.folder.path, step, self.method, snapshot))
                reads = self.stepper.reads(self.stepper.weights(step))
                rollouts = self.method.illustrate(snapshot.params, validation_feed, reads)
                preview.rollouts(step, rollouts)
            yield report


def _check_corpora(config: Config, corpora: Corpora) -> None:
    for stream, splits in corpora.streams.items():
        if not (splits["train"] and splits["validation"]):
            raise UserError(
                f"data.{stream}: {getattr(config.data, stream)} is too small to train on. "
                "It needs different records for training and for validation."
            )
    if config.data.test:
        load_cases(config.data, corpora, "test")
