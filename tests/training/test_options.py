"""`train.optimiser`, `train.patience`, `train.init_from`, and what may change on resuming."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

import stylejax
from outcomes import assert_identical, checkpoints, lines
from stylejax import UserError
from stylejax.workflows.prepare import load_config
from stylejax.workflows.train import Training

pytestmark = pytest.mark.usefixtures("_toy")

OWN = """
import optax

def noisy(schedule):
    return optax.chain(optax.add_noise(1, 0, key=0), optax.adam(schedule, 0.9, mu_dtype="bfloat16"))

def still(schedule):
    return optax.set_to_zero()

def nothing(schedule):
    return None
"""


@pytest.fixture(autouse=True)
def _own_optimisers(_toy):
    Path("own.py").write_text(OWN)
    yield
    sys.modules.pop("own", None)


def weights(run):
    return np.asarray(stylejax.load(run, checkpoint="latest")._snapshot.params["model"])


def train_until(step, *arguments):
    steps = Training(*arguments).steps()
    next(report for report in steps if report.step == step)
    steps.close()


def test_sgd_steps_by_the_schedules_rate_times_the_clipped_gradient():
    overrides = ["train.optimiser=optax:sgd", "train.schedule=linear", "train.clip_norm=0.5"]
    training = Training("toy.yaml", overrides, "run")
    trainer, moves = training.trainer, []
    state, terms = trainer.init(), trainer.weights(1)
    batch = training.feed(0, trainer.reads(terms)), trainer.sampler.blanks
    for step in (1, 2, 3):
        before = np.array(state.params["model"])
        state, _ = trainer.update(state, *batch, step, terms)
        moves.append(np.linalg.norm(state.params["model"] - before))
    assert moves == pytest.approx([0.5 * 0.05 * left / 8 for left in (8, 7, 6)], rel=1e-3)


def test_an_optimiser_with_keys_and_half_precision_resumes_exactly_unless_it_was_edited():
    given = "toy.yaml", ["train.optimiser=own:noisy"]
    stylejax.train(*given, out="whole")
    train_until(4, *given, "broken")
    stylejax.train(*given, out="broken")
    assert_identical("broken", "whole")
    Path("own.py").write_text(OWN.replace("0.9", "0.85"))
    del sys.modules["own"]
    with pytest.raises(UserError, match=r"train\.optimiser computes something else"):
        Training(*given, "broken")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["train.optimiser=own:absent"], "train.optimiser: cannot import"),
        (["train.optimiser=own:nothing"], "must return an Optax transformation"),
        (["train.optimiser=optax:lbfgs"], "train.optimiser failed .* 'value_fn'"),
        (["train.optimiser=optax:sgd", "train.weight_decay=0.1"], "weight_decay does not apply"),
        (["train.init_from=absent"], "train.init_from: absent is not a run"),
    ],
)
def test_a_mistake_is_refused_before_a_run_is_made(settings, message):
    with pytest.raises(UserError, match=message):
        stylejax.train("toy.yaml", settings, out="run")
    assert not Path("run").exists()


def test_choosing_an_optimiser_drops_the_weight_decay_that_it_inherits():
    assert load_config("quickstart").train.weight_decay > 0
    assert load_config("quickstart", ["train.optimiser=optax:lion"]).train.weight_decay == 0


def test_patience_counts_validations_across_resumes_and_can_be_raised(cli):
    """With no updates, no validation gains on the first."""
    given = "toy.yaml", "train.optimiser=own:still", "train.steps=20"
    train_until(4, given[0], [*given[1:], "train.patience=2"], "run")

    def ended(patience):
        said = cli("train", *given, f"train.patience={patience}", "--out", "run", "--json")
        return json.loads(said.stdout)["step"], lines("run/metrics.jsonl")[-1]["step"]

    assert [ended(2), ended(2), ended(3)] == [(6, 6), (6, 6), (8, 8)]


def test_patience_stops_so_many_validations_after_the_best():
    """Only a term's own parameter moves. It passes its goal, and overshoots."""
    terms = {"goal": {"fn": lambda fwd, key, it: 9 * (it - 0.3) ** 2, "init": lambda *_: 0.0}}
    settings = "train={patience: 3, steps: 200, optimiser: 'own:still'}"
    best = stylejax.train("toy.yaml", [settings], out="run", terms=terms).step
    assert best > 2
    assert lines("run/metrics.jsonl")[-1]["step"] == best + 3 * 2


def test_what_cannot_change_the_weights_may_change_on_resuming(unbroken):
    train_until(4, "toy.yaml", [], "run")
    changed = "train={log_every: 2, checkpoint_every: 3, validation_batches: 2, patience: 9}"
    stylejax.train("toy.yaml", [changed, "decode.min_length=2"], out="run")
    np.testing.assert_array_equal(weights("run"), weights(unbroken))
    assert [row["step"] for row in lines("run/metrics.jsonl")] == [1, 2, 3, 4, 6, 8]


def test_a_loss_on_other_validation_batches_does_not_pass_for_the_best(unbroken):
    shutil.copytree(unbroken, "run")
    for batches, best in (1, 6), (5, stylejax.load(unbroken).step):
        path = Path("run/checkpoints/6/metrics/metadata")
        edit = {"validation/loss": -1, "validation_batches": batches}
        path.write_text(json.dumps(json.loads(path.read_text()) | edit))
        assert stylejax.load("run").step == best


def cliff(fwd, key, height):
    return 0 * jax.numpy.sqrt(jax.lax.stop_gradient(0.21 - height)) - height


def test_the_advice_after_a_nan_works():
    terms = {"cliff": {"fn": cliff, "init": lambda fwd, key: 0.0}}
    with pytest.raises(UserError, match="loss/cliff stopped being finite at step 6") as failure:
        stylejax.train("toy.yaml", out="my run", terms=terms)
    rate = re.search(r"such as (\S+)\. ", str(failure.value))[1]
    (start,) = shlex.split(re.search(r"and (.+) starts from", str(failure.value))[1])
    assert checkpoints("my run") == ["2", "4"]
    stylejax.train("toy.yaml", ["train.steps=1", rate, start], out="again", terms=terms)
    best, (first,) = stylejax.load("my run"), lines("again/metrics.jsonl")
    assert first["loss/cliff"] == pytest.approx(-best.step * 0.05, rel=1e-4)
    moved = weights("again") - np.asarray(best._snapshot.params["model"])
    assert np.abs(moved).max() == pytest.approx(0.017, rel=1e-3)


@pytest.mark.parametrize("config", ["tiny", "tiny_gpt2"])
def test_a_run_on_another_style_starts_with_an_exports_weights_and_tokeniser(
    request, run_of, config
):
    earlier = run_of("latent" if config == "tiny" else "mpdl")
    stylejax.export(earlier.path, "exported", native=True)
    Path("sea.txt").write_text("".join(f"Avast, you {n} lubbers!\n" for n in range(60)))
    overrides = ["data.style=sea.txt", "train.init_from=exported", "seed=5"]
    training = Training(request.getfixturevalue(config), overrides, "run")
    started = training.trainer.init(training._start).params
    jax.tree.map(np.testing.assert_array_equal, started, earlier._snapshot.params)
    if config == "tiny":
        assert training.method.assets.words.words == earlier._method.assets.words.words
        assert training.method.ngrams.probability(["avast, you lubbers!"]) > 0.5
    else:
        assert training.method.assets.prompt.identity() == earlier._method.assets.prompt.identity()


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("method=s2s", 'method="latent"'),
        ("model.vocabulary_size=99", "model.vocabulary_size=20001"),
        ("model.cell=lstm", 'model.cell="gru"'),
    ],
)
def test_the_weights_of_another_model_are_refused(tiny, trained, setting, advice):
    with pytest.raises(UserError, match=f"^train.init_from: .* another model. It has {advice}: "):
        Training(tiny, [setting, f"train.init_from={trained.path}"], "run")
