"""The trainer on a task that is nothing like a dialogue model."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from stylejax import UserError
from stylejax.config.schema import Config, Ramp, TermConfig, TrainConfig
from stylejax.training import optimisers
from stylejax.training.checkpoints import Checkpoints
from stylejax.training.loop import Recorder, TrainingLoop
from stylejax.training.step import Trainer
from stylejax.training.task import SideTask, Task, TrainingStage
from stylejax.training.terms import resolve_terms

TERMS = """
import jax
import jax.numpy as jnp

def jitter(fwd, key):
    return jax.random.uniform(key)

def matrix(fwd, key):
    return jnp.ones((2, 2))

def imaginary(fwd, key):
    return jnp.sqrt(-fwd.place)

def cliff(fwd, key):
    return 0 * jnp.sqrt(jax.lax.stop_gradient(fwd.place) - 2.75)
"""


class Forward(NamedTuple):
    place: Any
    costly: Any


class Toy(Task):
    optional = frozenset({"costly"})

    @classmethod
    def terms(cls, config):
        return {
            "square": lambda fwd, key: jnp.array([1, 3]) * fwd.place**2,
            "noisy": lambda fwd, key: fwd.costly * jax.random.uniform(key),
        }

    def __init__(self, loss=None, **train):
        train = TrainConfig(**{"batch_size": 2, "learning_rate": 0.1, "log_every": 1} | train)
        self.config = Config("toy", loss=loss or {}, train=train)

    def init(self, key):
        return {"model": jnp.array(3, "f"), "chaser": jnp.array(0, "f")}

    def forward(self, params, batch, key, reads, training):
        return Forward(params["model"] * batch.ones, batch.ones if "costly" in reads else None)

    def side_tasks(self):
        return {"chaser": SideTask(lambda own, fwd: {"loss": (own - fwd.place[0]) ** 2}, 0.5)}


class Batch(NamedTuple):
    ones: Any


BATCH = Batch(np.ones((1, 2), "f"))


def feed(step, reads):
    return BATCH


def trainer_of(task):
    return Trainer(task, resolve_terms(task.terms(task.config), task.config.loss), feed)


def first_step(task):
    trainer = trainer_of(task)
    return trainer.update(trainer.init(), BATCH, {}, 1, trainer.weights(1))


def steps(task, folder):
    loop = TrainingLoop(trainer_of(task), feed, feed, Checkpoints(folder / "checkpoints"))
    return loop.steps(Recorder(), folder / "profile")


@pytest.fixture(autouse=True)
def _users_file(tmp_path, monkeypatch):
    (tmp_path / "users_terms.py").write_text(TERMS)
    monkeypatch.chdir(tmp_path)


def test_the_loss_is_the_weighted_sum_and_each_group_has_its_own_optimiser():
    state, metrics = first_step(Toy({"square": TermConfig(0.5), "noisy": TermConfig(4)}))
    assert metrics["loss/square"] == (9 + 27) / 2
    assert metrics["loss"] == pytest.approx(9 + 4 * metrics["loss/noisy"])
    # The chaser's loss would add 6 to this, if it reached the model.
    assert metrics["gradient_norm"] == 0.5 * 2 * 2 * 3
    # Adam's first step is as long as its learning rate.
    assert state.params == pytest.approx({"model": 2.9, "chaser": 0.5}, rel=1e-4)


def test_a_users_term_gets_its_own_noise_and_leaves_the_others_alone():
    before = first_step(Toy())[1]
    after = first_step(Toy({"added": TermConfig(fn="users_terms:jitter")}))[1]
    assert before["loss/noisy"] == after["loss/noisy"] != after["loss/added"]


def test_a_term_is_idle_until_its_ramp_starts():
    trainer = trainer_of(Toy({"noisy": TermConfig(Ramp(0, 2, (0.5, 0.9)))}, steps=10))
    weights = [trainer.weights(step) for step in (5, 6, 10)]
    assert [some["noisy"] for some in weights] == [0, pytest.approx(0.5), 2]
    assert (trainer.reads(["square"]), trainer.reads(weights[0])) == (set(), {"costly"})
    assert "loss/noisy" not in trainer.update(trainer.init(), BATCH, {}, 5, weights[0])[1]


@pytest.mark.parametrize(
    ("name", "fn", "message"),
    [
        ("sqare", None, "Did you mean square"),
        ("mine", "users_terms:absent", "loss.mine.fn: cannot import"),
        ("mine", "users_terms:matrix", r"loss.mine must return .* but it returned \(2, 2\)"),
    ],
)
def test_a_bad_term_fails_at_once_by_name(name, fn, message):
    with pytest.raises(UserError, match=message):
        trainer_of(Toy({name: TermConfig(fn=fn)}))


def test_the_state_is_donated_and_a_changing_weight_compiles_once():
    trainer = trainer_of(Toy({"noisy": TermConfig(Ramp(0, 2, (0.001, 1)))}))
    state = first = trainer.init()
    for step in (1, 2, 3):
        state, _ = trainer.update(state, BATCH, {}, step, trainer.weights(step))
    assert first.params["model"].is_deleted()
    assert trainer.compiled._cache_size() == 1


def test_an_idle_term_cannot_spoil_the_gradient():
    task = Toy({"mine": TermConfig(Ramp(0, 1, (0.5, 1)), "users_terms:imaginary")})
    assert first_step(task)[0].params["model"] == pytest.approx(2.9, rel=1e-4)


def test_a_side_task_that_waited_starts_as_a_fresh_adam_does_at_the_schedules_rate():
    class Waiting(Toy):
        def side_tasks(self):
            return {"chaser": super().side_tasks()["chaser"]._replace(needs="costly")}

    loss = {"noisy": TermConfig(Ramp(0, 1, (0.6, 1)))}
    trainer = trainer_of(Waiting(loss, steps=400, schedule="linear", learning_rate=1e-4))
    state = trainer.init()
    for step in range(1, 241):
        state, metrics = trainer.update(state, BATCH, {}, step, trainer.weights(step))
    assert (state.params["chaser"], "chaser/loss" in metrics) == (0, False)
    state, metrics = trainer.update(state, BATCH, {}, 241, trainer.weights(241))
    assert "chaser/loss" in metrics
    assert state.params["chaser"] == pytest.approx(0.5 * (1 - 240 / 400), rel=1e-4)


class Staged(Toy):
    """Every term reads both matrices, at every step."""

    def init(self, key):
        return super().init(key) | {"model": {"early": jnp.eye(2), "late": jnp.eye(2)}}

    def stages(self):
        return {
            "first": TrainingStage(range(1, 3), ("early",), ("noisy",)),
            "second": TrainingStage(range(3, 5), ("late",)),
        }

    def forward(self, params, batch, key, reads, training):
        model = params["model"]
        return Forward(batch.ones @ model["early"] + batch.ones @ model["late"], batch.ones)


@pytest.mark.parametrize("train", [{"weight_decay": 1}, {"optimiser": "optax:adam"}])
def test_a_stage_starts_a_fresh_optimiser_and_moves_nothing_once_it_is_over(train):
    trainer = trainer_of(Staged(steps=4, schedule="linear", **train))
    state = trainer.init()
    history, logged = [jax.tree.map(np.array, state)], []
    for step in (1, 2, 3, 4):
        state, metrics = trainer.update(state, BATCH, {}, step, trainer.weights(step))
        history.append(jax.tree.map(np.array, state))
        logged.append("loss/noisy" in metrics)
    assert logged == [True, True, False, False]
    for part, group, idle in ("late", "model/second", (0, 2)), ("early", "model/first", (2, 4)):
        same = [(history[at].params["model"][part], history[at].optimiser[group]) for at in idle]
        jax.tree.map(np.testing.assert_array_equal, *same)
    # Adam's first step is as long as its rate, and each stage's schedule begins at the peak.
    assert history[3].params["model"]["late"][0, 1] == pytest.approx(-0.1, rel=1e-4)
    assert history[1].params["model"]["early"][0, 1] == pytest.approx(-0.1, rel=1e-4)
    # The second of a stage's two steps has half that rate, and much the same gradient.
    assert history[4].params["model"]["late"][0, 1] == pytest.approx(-0.15, abs=0.02)


def test_a_stage_can_end_with_the_mean_of_its_last_weights():
    def weights_after_each_step(averaged):
        task = Staged(steps=5)
        task.stages = lambda: {"only": TrainingStage(range(1, 6), ("late",), averaged=averaged)}
        trainer, history = trainer_of(task), []
        state = trainer.init()
        for step in range(1, 6):
            state, _ = trainer.update(state, BATCH, {}, step, trainer.weights(step))
            history.append(np.array(state.params["model"]["late"]))
        return history

    plain, averaged = weights_after_each_step(0), weights_after_each_step(3)
    np.testing.assert_allclose(averaged, [*plain[:4], np.mean(plain[2:], 0)], atol=1e-6)
    assert not np.allclose(averaged[-1], plain[-1], atol=0.01)


def test_an_idle_group_is_not_differentiated():
    class Undifferentiable(Staged):
        def forward(self, params, batch, key, reads, training):
            early = jax.pure_callback(np.array, jax.typeof(jnp.eye(2)), params["model"]["early"])
            return Forward(batch.ones @ early @ params["model"]["late"], batch.ones)

    trainer = trainer_of(Undifferentiable(steps=4))
    _, metrics = trainer.update(trainer.init(), BATCH, {}, 3, trainer.weights(3))
    # The gradient of (x² + 3y²) / 2 at (1, 1) is (1, 3), for each of the matrix's two rows.
    assert metrics["gradient_norm"] == pytest.approx(20**0.5)
    with pytest.raises(ValueError, match="do not support JVP"):
        trainer.update(trainer.init(), BATCH, {}, 1, trainer.weights(1))


def test_a_side_task_costs_nothing_while_it_waits_and_no_new_program_when_it_starts():
    calls = []

    def chase(own, fwd):
        jax.debug.callback(lambda: calls.append(1))
        return {"loss": (own - fwd.place[0]) ** 2}

    task = Toy({"noisy": TermConfig(Ramp(0, 1, (0.5, 1)))}, steps=2)
    task.side_tasks = lambda: {"chaser": SideTask(chase, 0.5, "costly")}
    trainer = trainer_of(task)
    state = trainer.init()
    for step in (1, 2):
        state, _ = trainer.update(state, BATCH, {}, step, trainer.weights(step))
        jax.effects_barrier()
        assert len(calls) == step - 1
    assert trainer.compiled._cache_size() == 1


def test_weight_decay_spares_biases_and_scales_that_are_stacked_by_layer():
    class Stacked(Toy):
        def init(self, key):
            model = dict.fromkeys(["kernel", "bias", "scale"], jnp.ones((2, 2)))
            return super().init(key) | {"model": model}

        def forward(self, params, batch, key, reads, training):
            return Forward(batch.ones, batch.ones)

    found = first_step(Stacked(weight_decay=1))[0].params["model"]
    assert {name: it[0, 0] for name, it in found.items()} == pytest.approx(
        {"kernel": 0.9, "bias": 1, "scale": 1}
    )


def test_the_best_checkpoint_outlives_later_ones(tmp_path):
    task = Toy(steps=9, learning_rate=1, checkpoint_every=1, validation_batches=1)
    losses = {report.step: report.metrics["validation/loss"] for report in steps(task, tmp_path)}
    best = min(losses, key=losses.get)
    assert Checkpoints(tmp_path / "checkpoints").ranked()[0] == best < 8
    assert sorted(int(path.name) for path in (tmp_path / "checkpoints").iterdir()) == [best, 8, 9]


def test_a_term_that_stops_being_finite_stops_the_run_and_keeps_the_checkpoint(tmp_path):
    task = Toy({"mine": TermConfig(fn="users_terms:cliff")}, checkpoint_every=2)
    with pytest.raises(UserError, match="loss/mine stopped being finite at step 4"):
        list(steps(task, tmp_path))
    assert Checkpoints(tmp_path / "checkpoints").latest() == 2


@pytest.mark.parametrize(
    ("count", "rates"), [(1, [6]), (2, [3, 6]), (5, [2, 4, 6, 4, 2])], ids=["1", "2", "5"]
)
def test_warm_up_and_decay_waste_no_step(count, rates):
    rate = optimisers.learning_rate(6, TrainConfig(steps=count, schedule="linear", warmup=0.5))
    assert [float(rate(step)) for step in range(count)] == pytest.approx(rates)
