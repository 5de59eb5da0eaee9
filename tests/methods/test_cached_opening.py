"""A system prompt that is read once for all rows, against transformers reading each row whole."""

import dataclasses

import jax
import numpy as np
import pytest

from backbones import CHAT_ML, torch, write_model, write_tokeniser
from stylejax.data.loader import Corpora
from stylejax.methods.transformer.assets import TransformerAssets
from stylejax.methods.transformer.responder import Weights, chat_responder
from stylejax.methods.transformer.voice.writing import Writer
from stylejax.models.transformer import attention
from stylejax.trees import on_first_device
from stylejax.workflows.prepare import load_config
from writers import record_writing

SYSTEM, TURNS = "Be brief.", ["Tea?", "Is it far to the sea?"]


def responder_of(folder, kind, **options):
    """Returns a greedy responder with a system prompt, and the same model in transformers."""
    theirs, tokeniser = write_model(folder, kind, **options), write_tokeniser(folder, CHAT_ML)
    keys = f"model.pretrained={folder}", "decode={max_length: 6, strategy: greedy}"
    config = load_config("voice-tiny", [*keys, "model.context_length=32"])
    assets = TransformerAssets.fit(config, Corpora({})).with_preamble([("system", SYSTEM)])
    weights = Weights(assets.weights(on_first_device), {})
    return chat_responder(assets, config.decode, weights), theirs, tokeniser


# The window holds some of the opening for the short turn, and none of it for the long one.
@pytest.mark.parametrize(
    ("kind", "options"), [("llama", {}), ("gpt2", {}), ("mistral", {"sliding_window": 28})]
)
def test_it_gives_the_logits_and_greedy_tokens_of_the_whole_prompt(tmp_path, kind, options):
    whole, theirs, tokeniser = responder_of(tmp_path, kind, **options)
    cached = whole.with_cached_opening()
    assert cached.assets.module().opening == () != whole.assets.module().opening
    sources = cached.assets.contexts([(turn,) for turn in TURNS])

    @jax.jit
    def first_logits(weights, sources):
        step, state = cached.start(weights, sources, 0)
        return step(attention.reserve(state, 1), np.full(len(TURNS), cached.assets.first))[0]

    found = first_logits(cached.params, sources), cached.write(sources, 0).unpadded()
    for turn, logits, written in zip(TURNS, *found, strict=True):
        said = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": turn}]
        prompt = tokeniser.apply_chat_template(said, add_generation_prompt=True).input_ids
        wanted = theirs(torch.tensor([prompt + written[:-1]])).logits[0, len(prompt) - 1 :].numpy()
        np.testing.assert_allclose(logits, wanted[0], atol=1e-4)
        wanted[:, list(cached.rules.banned)] = wanted[0, cached.rules.end] = -np.inf
        assert written == wanted.argmax(-1).tolist()
    assert found[1][0] != found[1][1]


def test_attention_is_the_same_when_it_takes_one_row_at_a_time(monkeypatch):
    normal = np.random.default_rng(0).normal
    queries, keys, values = (normal(size=(3, heads, 5, 4)).astype("f") for heads in (4, 2, 2))
    prefix = tuple(normal(size=(2, 2, 7, 4)).astype("f"))
    whole = [
        np.concatenate([np.stack([shared] * 3), own], axis=2).repeat(2, axis=1)
        for shared, own in zip(prefix, (keys, values), strict=True)
    ]
    weights = np.exp(queries @ whole[0].swapaxes(2, 3)) * np.tri(5, 12, 7)
    wanted = weights / weights.sum(-1, keepdims=True) @ whole[1]
    monkeypatch.setattr(attention, "_MOST_LOGITS", 1)
    found = jax.jit(attention.attend_causally, static_argnums=3)(
        queries, keys, values, None, prefix
    )
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_writer_pays_once_for_a_text_and_again_for_anything_that_changes_it(
    tmp_path, monkeypatch
):
    responder, *_ = responder_of(tmp_path, "llama")
    contexts, calls = [(turn,) for turn in TURNS], record_writing(monkeypatch)
    first = Writer(responder, cached=True)(contexts)
    assert [text for text, _ in first] == responder.respond(contexts, 0)
    assert Writer(responder, cached=True)(contexts) == first
    assert len(calls) == 1

    monkeypatch.setattr(Writer, "_write", lambda *_: [("new", True)] * 2)
    assets, weights = responder.assets, responder.params
    for changed in [
        {"assets": assets.with_preamble([("system", "Be kind.")])},
        {"assets": assets.with_limits(32, 5)},
        {"assets": dataclasses.replace(assets, prompt=dataclasses.replace(assets.prompt, turns=1))},
        {"decode": dataclasses.replace(responder.decode, strategy="sample")},
        {"params": weights._replace(gates=np.ones((1, 2)))},
    ]:
        assert Writer(dataclasses.replace(responder, **changed), cached=True)(contexts) != first
    assert Writer(responder, cached=True)(contexts, seed=1) != first
    assert Writer(responder, cached=False)(contexts) != first
