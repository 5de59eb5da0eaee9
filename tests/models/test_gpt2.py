"""Our GPT-2 against Hugging Face's, which needs the `peer` extra and the model hub."""

import functools
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from stylejax.models.transformer.decoder import GPT2

from stylejax import UserError
from stylejax.data.batching.batches import pad
from stylejax.data.batching.layout import lay_out
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.search import Rules, decode
from stylejax.models.transformer import gpt2
from stylejax.models.transformer.seq2seq import CONTEXT, STYLED, Mapper, in_domain

torch = pytest.importorskip("torch", reason="PyTorch is not installed: pip install '.[peer]'")
transformers = pytest.importorskip("transformers")

NAME = "distilbert/distilgpt2"
PROMPTS = ["The quick brown fox jumps over", "Hello", "To be, or not to be, that is the"]


@pytest.fixture(scope="module")
def distilgpt2():
    """Ours, its parameters, theirs, and the prompts' tokens."""
    sizes, tokeniser = gpt2.load_architecture(NAME), gpt2.load_tokeniser(NAME)[0]
    params = jax.device_put({"params": gpt2.load_weights(NAME, sizes, crossed=False)})
    theirs = transformers.GPT2LMHeadModel.from_pretrained(NAME).eval().requires_grad_(False)
    return GPT2(sizes), params, theirs, [tokeniser.encode(prompt).ids for prompt in PROMPTS]


@pytest.fixture
def small(tmp_path):
    """A random GPT-2 with cross-attention copied from self-attention, saved in `tmp_path`."""
    torch.manual_seed(0)
    sizes = {"vocab_size": 11, "n_embd": 8, "n_layer": 2, "n_head": 2, "n_positions": 16}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    plain = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for parameter in plain.parameters():
        parameter.copy_(parameter.normal_(0, 0.5).half())
    plain.save_pretrained(tmp_path)
    config = transformers.GPT2Config(**config.to_dict() | {"add_cross_attention": True})
    crossed = transformers.GPT2LMHeadModel(config).eval().requires_grad_(False)
    crossed.load_state_dict(plain.state_dict(), strict=False)
    for block in crossed.transformer.h:
        block.ln_cross_attn.load_state_dict(block.ln_1.state_dict())
        block.crossattention.c_proj.load_state_dict(block.attn.c_proj.state_dict())
        for name, both in block.attn.c_attn.state_dict().items():
            getattr(block.crossattention.q_attn, name).copy_(both[..., :8])
            getattr(block.crossattention.c_attn, name).copy_(both[..., 8:])
        block.crossattention.c_attn.register_forward_pre_hook(
            lambda _, inputs, norm=block.ln_cross_attn: norm(*inputs)
        )
    return crossed


def read(model, tokens, real, cache=None):
    layout = lay_out(jnp.array(real))
    states, cache = model(model.embed(layout.to_list(jnp.array(tokens))), layout, cache)
    return layout.to_rows(model.logits(states)), cache


@pytest.mark.parametrize("side", ["right", "left"])
def test_logits_match_on_a_padded_batch(distilgpt2, side):
    ours, params, theirs, rows = distilgpt2
    tokens, lengths = pad(rows, 12)
    real = np.arange(12) < lengths[:, None]
    if side == "left":
        padded, real = np.zeros_like(tokens), real[:, ::-1]
        padded[real] = np.concatenate(rows)
        tokens = padded
    logits = jax.jit(functools.partial(ours.apply, method=read))(params, tokens, real)[0]
    for at, row in enumerate(rows):
        expected = theirs(torch.tensor([row])).logits[0].numpy()
        np.testing.assert_allclose(np.array(logits[at])[real[at]], expected, atol=1e-3, rtol=0)


def test_greedy_continuations_of_a_padded_batch_are_identical(distilgpt2):
    ours, params, theirs, rows = distilgpt2
    tokens, lengths = pad([row[:-1] for row in rows], 10)

    @jax.jit
    def continued(params):
        def step(cache, previous):
            real = jnp.ones((3, 1), bool)
            logits, cache = ours.apply(params, previous[:, None], real, cache, method=read)
            return logits[:, 0], cache

        cache = ours.apply(params, 3, 10 + 16, method="empty_cache")
        cache = ours.apply(params, tokens, np.arange(10) < lengths[:, None], cache, method=read)[1]
        return decode(step, cache, jnp.array([row[-1] for row in rows]), Rules(50256, 15, 0))

    for row, new in zip(rows, jax.device_get(continued(params)).sentences.unpadded(), strict=True):
        expected = theirs.generate(torch.tensor([row]), max_new_tokens=15, do_sample=False)
        assert row + new == expected[0].tolist()


def test_the_pretrained_tokeniser_round_trips_and_keeps_text_from_ending_a_reply():
    words = Subwords(*gpt2.load_tokeniser(NAME), None)
    text, sneaky = words.encode_sentences(["Café 😂, sir.", "<|endoftext|>"], 20).unpadded()
    assert words.decode(text) == "Café 😂, sir."
    assert sneaky.index(50256) == len(sneaky) - 1 > 1


@pytest.mark.parametrize("conditioning", ["cross", "prefix"])
def test_eq_5_and_6_match_the_same_thing_built_of_their_parts(small, tmp_path, conditioning):
    sizes, crossed = gpt2.load_architecture(str(tmp_path)), conditioning == "cross"
    domains, body = torch.randn(3, 8), small.transformer
    params = {
        "gpt2": gpt2.load_weights(str(tmp_path), sizes, crossed),
        "domains": domains.numpy(),
    }
    sources, targets = [[3, 4, 5], [6]], [[7, 0], [8, 9, 10, 0]]
    expected, summaries = [], []
    for source, target in zip(map(torch.tensor, sources), map(torch.tensor, targets), strict=True):
        if crossed:
            with body.ln_f.register_forward_hook(lambda _, inputs, output: inputs[0]):
                states = body(inputs_embeds=(body.wte(source) + domains[CONTEXT])[None])[0][0]
            memory, states = torch.cat([domains[STYLED, None], states])[None], body.ln_f(states)
            logits = small(target.roll(1)[None], encoder_hidden_states=memory).logits[0]
        else:
            parts = domains[CONTEXT], body.wte(source), domains[STYLED], body.wte(target[:-1])
            states = body(inputs_embeds=torch.vstack(parts)[None])[0][0]
            logits, states = small.lm_head(states[-len(target) :]), states[1 : 1 + len(source)]
        expected.append(-torch.nn.functional.cross_entropy(logits, target).item())
        summaries.append(states.mean(0).numpy())
    mapper = Mapper(sizes, 0, conditioning).bind({"params": params})
    source = in_domain(pad([[*row, 0] for row in sources], 6), CONTEXT)
    np.testing.assert_allclose(mapper(source, in_domain(pad(targets, 6), STYLED)), expected, 1e-4)
    np.testing.assert_allclose(mapper.summarise(source), summaries, atol=1e-4)


@pytest.mark.parametrize("conditioning", ["cross", "routed"])
def test_reading_a_source_leaves_an_untrained_distilgpt2_well_above_chance(conditioning):
    sizes = gpt2.load_architecture(NAME)
    words = Subwords(*gpt2.load_tokeniser(NAME), None)
    weights = gpt2.load_weights(NAME, sizes, conditioning == "cross")
    domains = np.random.default_rng(0).normal(0, 0.02, (3, 768)).astype("f")
    source = in_domain(words.encode_sentences(["Where are you going?"], 16), CONTEXT)
    target = in_domain(words.encode_sentences(["I am going to the shop to buy some milk."], 16), 1)
    apply = jax.jit(Mapper(sizes, 50256, conditioning).apply)
    (likelihood,) = apply({"params": {"gpt2": weights, "domains": domains}}, source, target)
    assert likelihood > np.log(20 / sizes.vocabulary_size)


def test_dialogpts_older_layout_and_shards_load_alike(small, tmp_path):
    sizes, file = gpt2.load_architecture(str(tmp_path)), tmp_path / "model.safetensors"
    expected, stored = gpt2.load_weights(str(tmp_path), sizes, True), load_file(file)
    old = {key.removeprefix("transformer."): x.astype(np.float16) for key, x in stored.items()}
    extras = {"lm_head.weight": old.pop("wte.weight"), "h.0.attn.bias": np.ones((1, 1, 16, 16))}
    file.unlink()
    save_file(old, tmp_path / "a.safetensors")
    save_file(extras, tmp_path / "b.safetensors")
    with pytest.raises(UserError, match=r"has no model\.safetensors"):
        gpt2.GPT2.files(str(tmp_path))
    shards = dict.fromkeys(old, "a.safetensors") | dict.fromkeys(extras, "b.safetensors")
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    loaded = gpt2.load_weights(str(tmp_path), sizes, True)
    jax.tree.map(functools.partial(np.testing.assert_array_equal, strict=True), loaded, expected)
