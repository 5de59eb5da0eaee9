import jax
import numpy as np
import pytest

import reference
from stylejax.data.records import Dialogue, Sentence
from stylejax.data.sources import Corpora
from stylejax.methods.latent.method import LatentMethod
from stylejax.training.step import Stepper
from stylejax.workflows.prepare import load_config

SMALL = [
    *("model.embedding_size=5", "model.width=7", "model.style_size=2", "model.classifier_width=3"),
    *("model.context_length=6", "model.response_length=4", "train.batch_size=4"),
]
DIALOGUES = [
    Dialogue(("hello.", "how are you?"), "fine, thank you very much."),
    Dialogue(("here it is.",), "thank you."),
    Dialogue(("here it is.",), "thank you."),
    Dialogue(("who?",), "you"),
]
SENTENCES = [Sentence(text) for text in ("pray sit.", "pray sit.", "thank you.", "indeed")]
KEY = jax.random.key(3)


def prepare(*overrides):
    """The paper's model, shrunk, on one batch in which sentences repeat."""
    config = load_config("latent-paper", [*SMALL, *overrides])
    streams = {"dialogue": DIALOGUES, "style": SENTENCES}
    corpora = Corpora({name: {"train": it, "validation": it} for name, it in streams.items()})
    method = LatentMethod.fit(config, corpora)
    feed = method.feed(corpora, "train")
    stepper, random = Stepper(method, feed), np.random.default_rng(0)
    params = jax.tree.map(
        lambda x: random.normal(0, 0.7, x.shape).astype("f"), stepper.shapes.params
    )
    return method, stepper, params, feed(0, stepper.reads(stepper.weights(1)))


def objective(stepper, params, batch):
    gradient = jax.grad(stepper.objective, has_aux=True)
    return jax.jit(gradient, static_argnums=4)(params, batch, stepper.weights(1), KEY, True)


def test_every_term_of_eq_10_equals_numpy():
    method, stepper, params, batch = prepare("model.noise=0")
    model, (contexts, responses, sentences) = params["model"], (s.unpadded() for s in batch.rows)
    x = np.array([reference.encode(model, "context_encoder", row) for row in contexts])
    y = np.array([reference.encode(model, "sentence_encoder", row) for row in responses])
    s = np.array([reference.encode(model, "sentence_encoder", row) for row in sentences])
    u = np.array(jax.jit(lambda: method.forward(params, batch, KEY, frozenset(), True).mix)())

    def nll(contents, corpus, targets):
        latents = [np.concatenate([content[:5], corpus[:, 5:].mean(0)]) for content in contents]
        pairs = zip(latents, targets, strict=True)
        return -np.array([reference.log_likelihood(model, *pair) for pair in pairs])

    conv, style = u[:, None] * x + (1 - u[:, None]) * y, u[:, None] * y + (1 - u[:, None]) * s
    expected = {
        "s2s": nll(x, x, responses).mean(),
        "fuse": reference.fusion(x, y, s),
        "smooth_conv": nll(conv, y, responses).mean(),
        "smooth_style": np.mean(u * nll(style, y, responses) + (1 - u) * nll(style, s, sentences)),
    }
    metrics = objective(stepper, params, batch)[1]
    assert {name: metrics[f"loss/{name}"] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert metrics["loss"] == pytest.approx(sum(expected.values()), rel=1e-4)
    assert len(set(u)) == 4


def test_duplicate_sentences_leave_every_gradient_finite_and_every_parameter_learning():
    _, stepper, params, batch = prepare()
    for path, gradient in jax.tree.leaves_with_path(objective(stepper, params, batch)[0]):
        assert np.isfinite(gradient).all(), path
        assert np.any(gradient), path


def test_noise_has_the_given_spread_and_goes_on_interpolated_content_alone(monkeypatch):
    decoded = []

    def record(self, latent, *_):
        decoded.append(np.array(latent).reshape(4, 4, -1))
        return jax.numpy.zeros(len(latent))

    prepared = [prepare(f"model.noise={noise}", "model.width=202") for noise in (0, 0.1)]
    monkeypatch.setattr("stylejax.models.latent.LatentModel.log_likelihood", record)
    for method, _, params, batch in prepared:
        method.forward(params, batch, KEY, method.optional, True)
    s2s, conv, towards_response, towards_stylistic = noise = decoded[1] - decoded[0]
    assert not s2s.any()
    assert not noise[..., 200:].any()
    assert [conv[:, :200].std(), towards_response[:, :200].std()] == pytest.approx([0.1] * 2, 0.1)
    np.testing.assert_array_equal(towards_response, towards_stylistic)
    assert abs(np.corrcoef(conv.ravel(), towards_response.ravel())[0, 1]) < 0.15


def test_a_term_of_weight_zero_takes_its_decoder_passes_with_it():
    _, stepper, params, batch = prepare("loss.smooth_style.weight=0", "loss.smooth_conv.weight=0")
    assert (batch.packings["decoder"].position >= 0).sum() == batch.rows.response.lengths.sum()
    fewer, everything = objective(stepper, params, batch)[1], objective(*prepare()[1:])[1]
    assert [name for name in fewer if "loss/" in name] == ["loss/fuse", "loss/s2s"]
    assert fewer["loss/s2s"] == pytest.approx(float(everything["loss/s2s"]), rel=1e-5)
