"""What a run keeps beside its checkpoints: its log, its speed, and what the model writes."""

import copy
import dataclasses
import json
import logging
from collections import deque
from pathlib import Path
from typing import Any

import jax

from stylejax import storage
from stylejax.data.loader import Corpora
from stylejax.errors import UserError
from stylejax.methods.base import Method
from stylejax.methods.protocols import Illustrates, WritesExamples
from stylejax.precision import precision
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Run
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.loop import Recorder, Report, typical_seconds
from stylejax.training.task import FROZEN, Forward, Params
from stylejax.workflows.prepare import LEFT_OUT

_CONTEXTS, _SHOWN = 16, 4
_STEPS_TIMED = 25

log = logging.getLogger(__name__)


class Records(Recorder):
    def __init__(self, folder: RunFolder, done: int, method: Method, corpora: Corpora) -> None:
        self._folder, self._method, self._corpora = folder, method, corpora
        storage.write_json(folder.path / LEFT_OUT, corpora.left_out)
        for stream, places in corpora.left_out.items():
            if count := len(places):
                log.info("Leaving out %s %s records that are also held out.", f"{count:,}", stream)
        self._train = method.config.train
        self._samples = folder.path / "samples.jsonl"
        for path in (folder.log, self._samples):
            _rewind(path, done)
        # The contexts must differ in their last turns, which are all that some models read.
        held_out = {pair.context[-1]: pair for pair in corpora["dialogue"]["validation"]}
        self._pairs = _spread(list(held_out.values()), _CONTEXTS)
        self._contexts = [pair.context for pair in self._pairs]
        self._seconds: deque[float] = deque(maxlen=_STEPS_TIMED * self._train.rollout_steps)
        self._board = None
        if self._train.tensorboard:
            self._board = tensorboard_writer()(folder.path / "tensorboard", purge_step=done + 1)

    def summarise(self, params: Params) -> Statistics:
        return self._method.summarise(params, self._corpora)

    def stepped(self, report: Report) -> None:
        self._seconds.extend(report.seconds)
        if report.metrics:
            _append(self._folder.log, report.step, report.metrics)
            if self._board:
                for name, value in report.metrics.items():
                    self._board.add_scalar(name, value, report.step)

    def validated(self, report: Report, snapshot: Snapshot, forward: Forward) -> None:
        seconds = typical_seconds(self._seconds, self._train.rollout_steps)
        self._folder.write_speed(seconds, jax.devices()[0].device_kind)
        log.info("Step %d: validation loss %.3f", report.step, report.metrics["validation/loss"])
        # A method that writes its examples has shown some, and its replies would take minutes.
        has_weights = FROZEN in snapshot.params or not self._method.freezes
        if has_weights and not isinstance(self._method, WritesExamples):
            self._replies(Run(self._folder.path, report.step, self._method, snapshot))
            self._check_replies_vary(snapshot)
        shown = self._method.illustrate(forward) if isinstance(self._method, Illustrates) else []
        for rollout in shown:
            if f"loss/{rollout['term']}" in report.metrics:
                route = " -> ".join(rollout["route"])
                log.info("  %s, weight %.2f: %s", rollout["term"], rollout["weight"], route)
                _append(self._samples, report.step, rollout)
        if self._board:
            self._board.flush()

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _replies(self, run: Run) -> None:
        strengths = 0.0, run.config.decode.strength
        replies = {strength: run.respond(self._contexts, strength) for strength in strengths}
        for at, context in _spread(list(enumerate(self._contexts)), _SHOWN):
            log.info("  > %s", context[-1])
            for strength, texts in replies.items():
                log.info("    %-4g %s", strength, texts[at])
                record = {"context": context, "strength": strength, "response": texts[at]}
                _append(self._samples, run.step, record)

    def _check_replies_vary(self, snapshot: Snapshot) -> None:
        """Warns of a collapsed model, which neither its loss nor its sampled replies would show."""
        method, config = copy.copy(self._method), self._method.config
        # The copy shares the compiled program.
        method.config = dataclasses.replace(config, decode=config.decode.without_noise())
        with precision(config.decode.precision):
            different = len(set(method.respond(snapshot, self._contexts, 0.0, 0)))
        if 4 * different < len({pair.response for pair in self._pairs}):
            log.warning(
                "the likeliest replies hardly depend on the context: %d contexts get only %s. "
                "That is usual at first. If it lasts, lower the learning rate, or bring in later "
                "a term that may collapse the model%s.",
                *(len(self._contexts), f"{different} replies" if different > 1 else "one reply"),
                ", such as loss.fuse" * ("fuse" in method.terms(config)),
            )


def _rewind(path: Path, step: int) -> None:
    """Drops a JSON Lines file's records of later steps, which a resumed run will take again."""
    with path.open("a+b") as file:
        size = file.seek(0)
        for number, line in enumerate(file, 1):
            try:
                if not line.endswith(b"\n") or json.loads(line)["step"] > step:
                    break
            except (ValueError, KeyError, TypeError):
                advice = "Delete that line, and run this again."
                raise UserError(f"{path}, line {number} is damaged. {advice}") from None
            size += len(line)
        file.truncate(size)


def _append(path: Path, step: int, record: dict[str, Any]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"step": step} | record, ensure_ascii=False) + "\n")


def _spread(items: list[Any], count: int) -> list[Any]:
    return items[:: max(1, len(items) // count)][:count]


def tensorboard_writer() -> Any:
    try:
        from tensorboardX import SummaryWriter
    except ImportError:
        raise UserError(
            "train.tensorboard needs a library. Run: pip install tensorboardX"
        ) from None
    return SummaryWriter
