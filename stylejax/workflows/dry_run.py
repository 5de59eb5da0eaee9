"""What a training would cost, from a few steps of each of its phases."""

import collections
import contextlib
import itertools
import logging
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from stylejax.memory import if_out_of_memory, peak_resident_bytes
from stylejax.precision import precision
from stylejax.runs.folder import RunFolder
from stylejax.training.devices import from_all_hosts
from stylejax.training.loop import Report, TrainingLoop, typical_seconds
from stylejax.training.step import Trainer
from stylejax.workflows.examples import load_examples
from stylejax.workflows.records import log as records_log
from stylejax.workflows.train import Training, memory_advice

# A phase is timed for so many seconds or steps, whichever comes first, and for two steps at least.
_SECONDS, _STEPS = 10, 24
# Phases are found by the weights at so many evenly spaced steps.
_SAMPLED = 1000
# JAX reports this for each program, even one that comes from the compile cache.
_COMPILATION = "/jax/core/compile/backend_compile_duration"

log = logging.getLogger(__name__)


class Estimate(NamedTuple):
    """What a training would cost.

    `seconds_per_step` is the mean over the steps that are left, and `estimated_seconds` adds
    preparing, compiling and validating. `memory_bytes` is the fullest device's peak.
    """

    seconds_per_step: float
    estimated_seconds: float
    memory_bytes: int
    compilations: int


def dry_run(config: str | Path, overrides: Iterable[str], out: str | Path | None) -> Estimate:
    """Estimates the steps that `out` has yet to take. That folder is checked, but never written."""
    began, events = time.perf_counter(), collections.Counter[str]()

    def listen(event: str, duration_secs: float, **details: Any) -> None:
        events[event] += 1

    with contextlib.ExitStack() as undo:
        jax.monitoring.register_event_duration_secs_listener(listen)
        undo.callback(jax.monitoring.unregister_event_duration_listener, listen)
        training = Training(config, overrides, out)
        left = training.config.train.steps - training.done if training.method.trains else 0
        preparing, stepping, others = time.perf_counter() - began, 0.0, 0.0
        if training.method.trains:
            training.announce()
        if left:
            with if_out_of_memory(memory_advice(training.config)):
                stepping, others = _rehearse(training, undo)
    total = preparing + stepping + others
    return Estimate(stepping / max(left, 1), total, _peak_bytes(), events[_COMPILATION])


def _rehearse(training: Training, undo: contextlib.ExitStack) -> tuple[float, float]:
    """Returns the seconds that the steps would take, and the seconds for everything else."""
    began, train, trainer = time.perf_counter(), training.config.train, training.trainer
    folder = RunFolder(Path(undo.enter_context(tempfile.TemporaryDirectory())))
    loop, records = training.loop(folder), training.recorder(folder, 0)
    undo.callback(records.close)
    stepping, others = 0.0, time.perf_counter() - began

    for terms, steps in _phases(trainer, training.done):
        stage = next(name for name, last in training.stage_ends().items() if steps[0] <= last)
        others += _time_writing(training, stage, loop) if stage in training.chunks else 0
        window = train.rollout_steps if trainer.reads(terms) & trainer.task.rolled_out else 1
        first, usual = _time_steps(loop, steps, window)
        log.info("Steps %d to %d (%s): %.3g s each.", steps[0], steps[-1], ", ".join(terms), usual)
        stepping, others = stepping + usual * len(steps), others + max(0, first - usual)

    # An untrained model's replies say nothing, so they are not shown.
    records_log.disabled = True
    undo.callback(setattr, records_log, "disabled", False)
    # The first validation compiles, and a second stands for all the later ones.
    later = (train.steps - 1) // train.checkpoint_every - training.done // train.checkpoint_every
    for times in filter(None, [1, later]):
        began = time.perf_counter()
        metrics, forward = loop.validate(train.steps, train.steps)
        records.stepped(report := Report(train.steps, metrics, [0.0]))
        records.validated(report, loop.snapshot(records), forward)
        others += times * (time.perf_counter() - began)
    return stepping, others


def _time_writing(training: Training, stage: str, loop: TrainingLoop) -> float:
    """Returns the seconds that a stage's examples would take, by the middle chunk of them.

    An untrained rewriter changes few sentences and so tries more often, which overstates that.
    """
    method, chunks, began = training.method, training.chunks.pop(stage), time.perf_counter()
    method.stage, slow = stage, [chunk for chunk in chunks if not chunk.ready]
    found = [each for chunk in chunks if chunk.ready for each in chunk.items]
    if not chunks:
        found = load_examples(training.examples_file(stage))
    elif slow:
        with precision(training.config.train.precision):
            found += method.example_writer(stage, training.params(loop))(slow[len(slow) // 2])
    # Every voice is timed on the same examples.
    kept = [each for each in found if not isinstance(each, str)]
    voices = range(1, len(training.corpora.voices) + 1)
    method.stage_examples = [each._replace(voice=voice) for each in kept for voice in voices]
    seconds = (time.perf_counter() - began) * len(slow)
    log.info("Writing the examples for %s: %.3g s.", stage, seconds)
    return seconds


def _phases(trainer: Trainer, done: int) -> list[tuple[list[str], range]]:
    """Returns each stretch of steps in which the same terms are in force, with those terms."""
    last = trainer.config.train.steps
    sampled = np.linspace(done + 1, last, _SAMPLED).round().astype(int).tolist()

    def in_force(step: int) -> list[str]:
        return [name for name, weight in trainer.weights(step).items() if weight]

    starts = {next(steps): terms for terms, steps in itertools.groupby(sampled, in_force)}
    stretches = itertools.pairwise([*starts, last + 1])
    return [(starts[first], range(first, end)) for first, end in stretches]


def _time_steps(loop: TrainingLoop, steps: range, window: int) -> tuple[float, float]:
    """Returns the seconds of the first step, which may compile, and of a usual one."""
    order = itertools.cycle(steps)
    loop.take(next(order))
    loop.fetch()
    (first,), began, taken = loop.seconds(), time.perf_counter(), 0
    while (
        taken < 2
        or taken % window
        or not any(from_all_hosts(taken >= _STEPS or time.perf_counter() - began > _SECONDS))
    ):
        loop.take(next(order))
        taken += 1
    loop.fetch()
    return first, typical_seconds(loop.seconds(), window)


def _peak_bytes() -> int:
    if jax.default_backend() == "cpu":
        return peak_resident_bytes()
    return max(device.memory_stats()["peak_bytes_in_use"] for device in jax.local_devices())
