"""What the host waits for, and what it learns before a run is paid for."""

import json
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import stylejax
import toy
from outcomes import assert_same_losses, checkpoints, lines
from stylejax import UserError
from stylejax.training.loop import TrainingLoop
from stylejax.workflows.train import Training

pytestmark = pytest.mark.usefixtures("_toy")

SELDOM = ["train.log_every=4", "train.checkpoint_every=8"]


class Guarded:
    """JAX's transfer guard lets a CPU's arrays through. This one can only be passed on to a device,
    waited for, or fetched by `jax.device_get`, which it notes."""

    def __init__(self, array, fetched):
        self.array, self.fetched = array, fetched

    def block_until_ready(self):
        return self.array.block_until_ready()

    def __array__(self, *_, **__):
        self.fetched.append(self)
        return np.asarray(self.array)

    def tolist(self):
        return np.asarray(self).tolist()


def test_nothing_is_fetched_between_logged_steps_and_the_losses_are_the_same(unbroken):
    training, fetched = Training("toy.yaml", SELDOM, "run"), []

    def guard(compiled):
        def call(*given):
            found = compiled(*jax.tree.map(lambda it: getattr(it, "array", it), given))
            guarded = jax.tree.map(lambda it: Guarded(it, fetched), found)
            # Every step has rollouts. An update's state is saved, and is left as it is.
            return guarded if isinstance(found, list) else (found[0], guarded[1])

        return call

    trainer = training.trainer
    trainer.compiled, trainer.sampler.compiled = map(
        guard, (trainer.compiled, trainer.sampler.compiled)
    )
    steps = training.steps()
    for step in range(1, 8):
        with jax.transfer_guard_device_to_host("disallow_explicit" if step % 4 else "allow"):
            report = next(steps)
        assert bool(fetched) == bool(report.metrics) == (step == 4)
        fetched.clear()
    steps.close()
    assert lines("run/metrics.jsonl") == [
        {key: it for key, it in lines(unbroken / "metrics.jsonl")[3].items() if "valid" not in key}
    ]


@pytest.mark.parametrize("ending", ["train.checkpoint_every=6", "train.steps=6"])
def test_a_loss_that_was_not_finite_between_logged_steps_is_never_saved(ending):
    """The term has no gradient, so the later steps' losses are finite again."""
    weight = {"start": 1, "end": 0, "over": [0.3, 0.3]}
    terms = {"mine": {"fn": lambda fwd, key: jnp.array(jnp.nan), "weight": weight}}
    with pytest.raises(UserError, match="loss/mine stopped being finite at step 1"):
        stylejax.train(
            "toy.yaml", ["train.log_every=100", SELDOM[1], ending], out="run", terms=terms
        )
    assert checkpoints("run") == []


def test_a_dry_run_weighs_each_phase_by_its_length_and_writes_nothing(cli, monkeypatch):
    """On a clock by which a step takes 1 s, or 3 with rollouts, and a validation 7."""
    now, take, validate = [0.0], TrainingLoop.take, TrainingLoop.validate

    def taking(self, step):
        self._wait()
        take(self, step)
        now[0] += 3 if step > 600 else 1

    def validating(self, *steps):
        now[0] += 7
        return validate(self, *steps)

    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(TrainingLoop, "take", taking)
    monkeypatch.setattr(TrainingLoop, "validate", validating)
    before = sorted(Path().rglob("*"))
    keys = "train.steps=1000", "train.checkpoint_every=300", "loss.echo.weight.over=[0.6, 1]"
    found = json.loads(cli("train", "toy.yaml", *keys, "--dry-run", "--json").stdout)
    assert found.keys() == {"seconds_per_step", "estimated_seconds", "memory_bytes", "compilations"}
    assert found["seconds_per_step"] == (600 + 3 * 400) / 1000
    assert found["estimated_seconds"] == 600 + 3 * 400 + 4 * 7
    assert found["compilations"] >= 4
    assert 2**26 < found["memory_bytes"] < 2**35
    assert sorted(Path().rglob("*")) == before


def test_a_dry_run_counts_only_the_steps_that_are_left_and_checks_the_folder(cli, unbroken):
    stylejax.train("toy.yaml", out="run")
    arguments = "train", "toy.yaml", "--out", "run", "--dry-run"
    assert "already taken all 8 steps" in cli(*arguments).stderr
    assert (
        "toy.yaml is a file"
        in cli("train", "toy.yaml", "--out", "toy.yaml/a/b", "--dry-run").stderr
    )
    assert "Steps 9 to 12 (neighbours, echo)" in cli(*arguments, "train.steps=12").stderr
    assert "train.learning_rate" in cli(*arguments, "train.learning_rate=1").stderr
    assert_same_losses("run", unbroken)


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_running_out_of_memory_names_the_keys_to_try(cli, monkeypatch, flags):
    def petabyte(fwd, key):
        return jnp.sort(jax.random.uniform(key, (2**24, 2**24)))[0, 0]

    monkeypatch.setattr(toy.Toy, "built_in", (petabyte,))
    ended = cli("train", "toy.yaml", *flags)
    assert ended.exit_code == 2
    assert "error: out of memory. For the same result, try train.accumulate=2." in ended.stderr
    assert "train.batch_size=4" in ended.stderr
