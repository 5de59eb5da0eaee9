"""The programs that a GPU or a TPU would be given, as far as a CPU can check them."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest

from cases import random_like
from conftest import TINY_VOICE
from stylejax.data.batching.batches import pad
from stylejax.decoding.search import mean_log_probability
from stylejax.methods import METHODS
from stylejax.methods.strategies import Search
from stylejax.methods.transformer.seq2seq import Seq2SeqMethod
from stylejax.models.transformer import attention
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.families import llama
from stylejax.models.transformer.seq2seq import CONTEXT, FIRST, PLAIN, Seq2Seq, in_domain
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


@pytest.mark.slow
@pytest.mark.parametrize("method", [name for name, it in METHODS.items() if it.trains])
def test_its_step_rollouts_and_decoder_lower_for_cuda_and_tpu(
    tiny, tiny_gpt2, tmp_path, monkeypatch, method
):
    """`prompted` has the decoder of `voice`."""
    pretend_accelerator(monkeypatch)
    config, keys = tiny, RECURRENT
    if issubclass(METHODS[method], Seq2SeqMethod):
        config, keys = tiny_gpt2, TRANSFORMER
    config, keys = ("voice-tiny", VOICE) if method == "voice" else (config, keys)
    training = Training(config, [f"method={method}", *keys], tmp_path)
    trainer, last = training.trainer, training.config.train.steps
    weights, sampler = trainer.weights(last), trainer.sampler
    if method == "voice":
        training.method.stage = "distillation"

    parts = training.feed(last - 1, trainer.reads(weights))
    given = trainer.inputs(last, weights, sampler.blanks)
    programs = [lowered(trainer.compiled, trainer.shapes, parts, given)]
    if sampler.blanks:
        arguments = sampler.arguments(frozenset(sampler.blanks), training.feed, [0], "train")
        programs.append(lowered(sampler.compiled, trainer.shapes.params, *arguments))

    def lower_and_stop(work, size, lengths, *arrays):
        programs.append(lowered(jax.jit(work), *arrays))
        raise InterruptedError

    def lower_both_and_stop(search, watch, params, traced, sources, hashes):
        def both(sources, hashes):
            progress = search._begin(8, params, traced, sources)
            return search._continue(progress, params, traced, sources, hashes, 8).result

        lower_and_stop(both, None, None, sources, hashes)

    monkeypatch.setattr("stylejax.methods.recurrent.latent.responder.map_chunks", lower_and_stop)
    monkeypatch.setattr(Search, "_decode", lower_both_and_stop)
    style = {"style_mean": [0] * training.config.model.style_size} if method == "latent" else {}
    style = {"style_mean": []} if method == "stylefusion" else style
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


def test_cudnn_attention_and_frozen_bfloat16_give_a_cpus_likelihoods(monkeypatch):
    """With grouped queries, a window, padding, an opening that all rows share, and a cache.

    JAX's own implementation stands in for cuDNN's, with the arguments that cuDNN would get.
    """
    config = llama.config_for(40, 64, 32, 2, 4) | {"num_key_value_heads": 2, "sliding_window": 4}
    sizes = Backbone(config | {"model_type": "mistral"}).architecture
    module = Seq2Seq(sizes, 0, "prefix", opening=(1, 2, 3), closing=(4, 5))
    contexts = in_domain(pad([[6, 7, 8, 0], [0], [9, 0]], 5), CONTEXT)
    replies = jax.device_put(in_domain(pad([[7, 0], [8, 9, 0], [0]], 3), PLAIN))
    backbone = random_like(jax.eval_shape(module.fresh, jax.random.key(0))["backbone"], 0.4)

    def likelihoods(backbone):
        model = module.bind({"params": {"backbone": backbone}})
        started = model.step, model.start(contexts, replies.domain), jax.numpy.full(3, FIRST)
        stepped = mean_log_probability(*started, replies.sentences)
        return jax.numpy.stack([model(contexts, replies), stepped])

    expected, calls = jax.jit(likelihoods)(backbone), []
    pretend_accelerator(monkeypatch)
    ampere = SimpleNamespace(compute_capability="8.0")
    monkeypatch.setattr(attention.jax, "local_devices", lambda: [ampere])
    reference = jax.nn.dot_product_attention

    def cudnn(*arrays, implementation, **options):
        calls.append((implementation, arrays[0].dtype))
        # On an H100, cuDNN refused to train at an odd length.
        assert all(array.shape[1] % 2 == 0 for array in arrays)
        return reference(*(array.astype("f") for array in arrays), **options)

    monkeypatch.setattr(jax.nn, "dot_product_attention", cudnn)
    held = jax.tree.map(lambda leaf: as_frozen(leaf, "bfloat16"), backbone)
    assert held["embed_tokens"]["weight"].dtype == "bfloat16"
    assert held["norm"]["weight"].dtype == "float32"
    with precision("bfloat16"):
        rounded = jax.jit(likelihoods)(held)
    assert calls == [("cudnn", "bfloat16")] * len(calls) != []
    assert 1e-5 < np.abs(rounded - expected).max() < 0.05


def test_real_uneven_batches_all_have_one_shape(real_data, tmp_path, monkeypatch):
    pretend_accelerator(monkeypatch)
    (tmp_path / "book.txt").write_bytes((real_data / "gutenberg/11-0.txt").read_bytes())
    keys = ["method=mtask", f"data.style={tmp_path / 'book.txt'}", "model.width=20"]
    training = Training("quickstart", keys, tmp_path / "run")
    reads = training.method.optional
    assert len({str(jax.tree.map(np.shape, training.feed(at, reads))) for at in range(500)}) == 1
