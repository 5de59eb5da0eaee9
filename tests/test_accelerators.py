"""The programs that a GPU or a TPU would be given, as far as a CPU can check them."""

import jax
import numpy as np
import pytest

from cases import random_like
from conftest import TINY_VOICE
from stylejax.data.batching.batches import pad
from stylejax.data.batching.layout import lay_out
from stylejax.decoding.search import mean_log_probability
from stylejax.methods import METHODS
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.models.transformer import llama
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.causal import CausalModel, Weights
from stylejax.models.transformer.stack import shapes_of
from stylejax.precision import as_frozen, precision
from stylejax.runs.run import Run
from stylejax.training.checkpoints import Snapshot
from stylejax.workflows.train import Training

# No other test has these sizes, or JAX would hand it what was traced for another backend.
RECURRENT, TRANSFORMER = ["model.width=20"], ["model.width=24", "model.dropout=0.1"]
VOICE = [*TINY_VOICE, "model.width=24", "decode.precision=bfloat16"]


def pretend_accelerator(patch):
    patch.setattr(jax, "default_backend", lambda: "gpu")


def lowered(compiled, *arguments):
    exported = jax.export.export(compiled, platforms=["cuda", "tpu"])(*arguments)
    assert exported.platforms == ("cuda", "tpu")
    return exported


def products(exported):
    return [line for line in exported.mlir_module().splitlines() if "stablehlo.dot_general" in line]


@pytest.mark.parametrize("method", [name for name, it in METHODS.items() if it.trains])
def test_its_step_rollouts_and_decoder_lower_for_cuda_and_tpu(
    tiny, tiny_gpt2, tmp_path, monkeypatch, method
):
    """`prompted` has the decoder of `voice`."""
    pretend_accelerator(monkeypatch)
    config, keys = tiny, RECURRENT
    if issubclass(METHODS[method], TransformerMethod):
        config, keys = tiny_gpt2, TRANSFORMER
    config, keys = ("voice-tiny", VOICE) if method == "voice" else (config, keys)
    training = Training(config, [f"method={method}", *keys], tmp_path)
    trainer, last = training.trainer, training.config.train.steps
    weights, sampler = trainer.weights(last), trainer.sampler

    parts = training.feed(last - 1, trainer.reads(weights))
    given = trainer.inputs(last, weights, sampler.blanks)
    programs = [lowered(trainer.compiled, trainer.shapes, parts, given)]
    if sampler.blanks:
        arguments = sampler.arguments(frozenset(sampler.blanks), training.feed, [0], "train")
        programs.append(lowered(sampler.compiled, trainer.shapes.params, *arguments))

    def lower_and_stop(work, size, lengths, *arrays):
        programs.append(lowered(jax.jit(work), *arrays))
        raise InterruptedError

    for module in ("strategies", "recurrent.latent.responder"):
        monkeypatch.setattr(f"stylejax.methods.{module}.map_chunks", lower_and_stop)
    style = {"style_mean": [0] * getattr(training.config.model, "style_size", 0)}
    snapshot = Snapshot(random_like(trainer.shapes.params, 1), style)
    with pytest.raises(InterruptedError):
        Run(tmp_path, 0, training.method, snapshot).respond(["Hello."])

    for each in map(products, programs):
        assert len(each) > 2
        # In float32, none is left to an accelerator's default, which rounds.
        exact = ["precision = [HIGHEST, HIGHEST]" in line for line in each]
        assert (
            all(exact) if method != "voice" else sum("xbf16" in it for it in each) > len(each) / 2
        )


def test_fused_attention_and_frozen_bfloat16_give_a_cpus_likelihoods(monkeypatch):
    """With grouped queries, padding, an opening that all rows share, and a cache."""
    sizes = Backbone(llama.config_for(40, 64, 24, 2, 4) | {"num_key_value_heads": 2}).architecture
    model, blend = CausalModel(sizes, (1, 2, 3), (4, 5)), np.zeros(3, np.int32)
    contexts, replies = pad([[6, 7, 8, 0], [0], [9, 0]], 5), pad([[7, 0], [8, 9, 0], [0]], 3)
    backbone = random_like(shapes_of(sizes), 0.4)

    def likelihoods(backbone):
        weights, layout = Weights(backbone, {}, jax.numpy.zeros((1, 0))), lay_out(replies.real())
        logits = weights.logits(model.states(weights, blend, contexts, replies, layout), layout)
        picked = jax.nn.log_softmax(logits)[np.arange(9), layout.to_list(replies.tokens)]
        begun = model.start(weights, blend, contexts, 3)
        stepped = mean_log_probability(*begun, blend + 5, jax.tree.map(jax.numpy.array, replies))
        return jax.numpy.stack([layout.row_means(picked), stepped])

    expected, calls = jax.jit(likelihoods)(backbone), []
    pretend_accelerator(monkeypatch)
    attention = jax.nn.dot_product_attention
    monkeypatch.setattr(
        jax.nn, "dot_product_attention", lambda *a, **k: calls.append(1) or attention(*a, **k)
    )
    np.testing.assert_allclose(jax.jit(lambda it: likelihoods(it))(backbone), expected, atol=1e-5)
    assert len(calls) == 4

    held = jax.tree.map_with_path(lambda at, it: as_frozen(at[-1].key, it, "bfloat16"), backbone)
    assert (held["words"].dtype, held["norm"]["scale"].dtype) == ("bfloat16", "float32")
    with precision("bfloat16"):
        rounded = jax.jit(likelihoods)(held)
    assert 1e-5 < np.abs(rounded - expected).max() < 0.05


def test_real_uneven_batches_all_have_one_shape(real_data, tmp_path, monkeypatch):
    pretend_accelerator(monkeypatch)
    (tmp_path / "book.txt").write_bytes((real_data / "gutenberg/11-0.txt").read_bytes())
    keys = ["method=mtask", f"data.style={tmp_path / 'book.txt'}", "model.width=20"]
    training = Training("quickstart", keys, tmp_path / "run")
    reads = training.method.optional
    assert len({str(jax.tree.map(np.shape, training.feed(at, reads))) for at in range(500)}) == 1
