"""The terms and the method in docs/examples."""

import math
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import stylejax
from cases import random_like, sharpened
from docs.examples.contrastive import contrastive
from docs.examples.two_voices import TwoVoices
from docs.examples.unlikelihood import unlikelihood
from outcomes import lines
from stylejax.data.batching.batches import pad
from stylejax.methods import METHODS
from stylejax.workflows.train import Training

DOCS = Path(__file__).parents[1] / "docs"
KEY = jax.random.key(0)


def contrast(plain, styled, temperature):
    def term(plain, styled):
        fwd = SimpleNamespace(
            response=SimpleNamespace(style=plain), stylistic=SimpleNamespace(style=styled)
        )
        return contrastive(fwd, KEY, temperature)

    return jax.jit(jax.value_and_grad(term))(np.array(plain, "f"), np.array(styled, "f"))


def test_contrastive_by_hand():
    # Each sentence has a cosine of 1 with its one partner, and of 0 with the other two.
    apart, _ = contrast([[1, 0], [3, 0]], [[0, 2], [0, 1]], 0.5)
    assert apart == pytest.approx(-math.log(math.e**2 / (math.e**2 + 2)), rel=1e-5)
    # Here it has 0 with its partner, and 1 and 0 with the others.
    mixed, _ = contrast([[1, 0], [0, 1]], [[0, 2], [3, 0]], 0.5)
    assert mixed == pytest.approx(-math.log(1 / (math.e**2 + 2)), rel=1e-5)


def test_contrastive_has_a_gradient_where_styles_are_zero():
    value, gradient = contrast(np.zeros((3, 2)), np.zeros((3, 2)), 0.1)
    assert value == pytest.approx(math.log(5))
    assert np.isfinite(gradient).all()


def repetition(replies, probabilities):
    def term(log_p):
        rows = SimpleNamespace(response=pad(replies, log_p.shape[1]))
        values = unlikelihood(SimpleNamespace(rows=rows, response_log_probabilities=log_p), KEY)
        return values.sum(), values

    return jax.jit(jax.grad(term, has_aux=True))(np.log(probabilities).astype("f"))[::-1]


def test_unlikelihood_is_the_plain_loop():
    replies = [[3, 1, 3, 0, 2, 4], [2, 2, 4], [4]]
    p = np.random.default_rng(0).dirichlet(np.ones(5), (3, 6))
    wanted = [
        np.mean(
            [
                sum(-np.log(1 - p[row, at, used]) for used in set(reply[:at]) - {token})
                for at, token in enumerate(reply)
            ]
        )
        for row, reply in enumerate(replies)
    ]
    assert repetition(replies, p)[0] == pytest.approx(np.array(wanted), rel=1e-5)


def test_unlikelihood_is_finite_where_a_repeat_is_certain():
    values, gradient = repetition([[0, 1]], np.array([[[1, 1e-30]] * 2]))
    assert values == pytest.approx(-math.log(1e-6) / 2)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(
    ("name", "config", "moved", "left"),
    [
        ("contrastive", "tiny", "sentence_encoder", "context_encoder"),
        ("unlikelihood", "tiny_gpt2", "forward", "backward"),
    ],
)
def test_it_trains_the_network_that_it_should(request, tmp_path, name, config, moved, left):
    overrides = [f"loss.mine.fn=docs.examples.{name}:{name}"]
    training = Training(request.getfixturevalue(config), overrides, tmp_path)
    trainer, weights = training.trainer, {"mine": 1.0}
    params = random_like(trainer.shapes.params, 0.3)
    parts = training.feed(0, trainer.reads(weights), {})

    @jax.jit
    @jax.value_and_grad
    def descend(model, parts):
        metrics = trainer.objective(params | {"model": model}, parts, weights, KEY, True)[1][0]
        return metrics["loss/mine"]

    before, gradient = jax.device_get(descend(params["model"], parts))
    size = {
        part: sum(np.square(it).sum() for it in jax.tree.leaves(gradient[part]))
        for part in gradient
    }
    assert size[moved] > size[left] == 0
    rate = 0.01 / math.sqrt(sum(size.values()))
    stepped = jax.tree.map(lambda old, slope: old - rate * slope, params["model"], gradient)
    assert descend(stepped, parts)[0] < before


def test_the_example_method_trains_and_ignores_its_context_at_strength_1(
    tiny, tmp_path, monkeypatch
):
    monkeypatch.setitem(METHODS, "two-voices", TwoVoices)
    trained = stylejax.train(tiny, ["method=two-voices", "train.steps=2"], out=tmp_path)
    assert lines(tmp_path / "metrics.jsonl")[-1]["loss/voice"] > 0
    run, contexts = sharpened(trained), ["How are you?", "The dog wants a walk.", "Shall we go?"]
    assert [len(set(run.respond(contexts, strength))) for strength in (0, 1)] == [3, 1]


@pytest.mark.parametrize(
    ("name", "page"),
    [("contrastive", "losses"), ("unlikelihood", "losses"), ("two_voices", "methods")],
)
def test_the_page_shows_the_file(name, page):
    assert (DOCS / "examples" / f"{name}.py").read_text() in (DOCS / f"{page}.md").read_text()
