"""Training a run from start to finish, or from where it stopped."""

import functools
import logging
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
from stylejax.training.journal import Journal
from stylejax.training.loop import Report, run_steps
from stylejax.training.step import Stepper
from stylejax.training.task import MODEL
from stylejax.training.terms import resolve_terms
from stylejax.workflows.prepare import load_config, load_corpora

_SAMPLES = 4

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
        resolve_terms(kind.terms, self.config.loss)
        self.folder.check_usable(self.config)
        self.done = Checkpoints(self.folder.checkpoints).latest() or 0
        if self.done > self.config.train.steps:
            raise UserError(
                f"{self.folder.path} has already taken {self.done} steps, more than train.steps. "
                "Raise that, or choose another --out."
            )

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
        samples = Journal(self.folder.path / "samples.jsonl", self.done)
        for report in run_steps(
            self.stepper,
            self.feed,
            self.method.feed(self.corpora, "validation"),
            functools.partial(self.method.summarise, corpora=self.corpora),
            Checkpoints(self.folder.checkpoints, writable=True),
            self.folder.path / "metrics.jsonl",
        ):
            if report.snapshot:
                log.info(
                    "Step %d: validation loss %.3f", report.step, report.metrics["validation/loss"]
                )
                run = Run(self.folder.path, report.step, self.method, report.snapshot)
                self._show_samples(run, samples)
            yield report

    def _show_samples(self, run: Run, journal: Journal) -> None:
        held_out = list(
            dict.fromkeys(pair.context for pair in self.corpora["dialogue"]["validation"])
        )
        contexts = held_out[:: max(1, len(held_out) // _SAMPLES)][:_SAMPLES]
        replies = {
            level: run.respond(contexts, level) for level in (0.0, run.config.decode.strength)
        }
        for at, context in enumerate(contexts):
            log.info("  > %s", context[-1])
            for strength, texts in replies.items():
                log.info("    %-4g %s", strength, texts[at])
                journal.write(
                    run.step, {"context": context, "strength": strength, "response": texts[at]}
                )


def _check_corpora(config: Config, corpora: Corpora) -> None:
    for stream, splits in corpora.streams.items():
        if not (splits["train"] and splits["validation"]):
            raise UserError(
                f"data.{stream}: {getattr(config.data, stream)} is too small to train on. "
                "It needs different records for training and for validation."
            )
    if config.data.test:
        load_cases(config.data, corpora, "test")
