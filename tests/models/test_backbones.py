"""Our backbones against transformers' and PEFT's, which need the `peer` extra and the model hub."""

import functools
import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from backbones import read_model, torch, transformers, write_model
from stylejax import UserError
from stylejax.data.batching.batches import pad
from stylejax.data.batching.layout import lay_out
from stylejax.decoding.search import Rules, decode
from stylejax.models.transformer import lora
from stylejax.models.transformer.attention import Cache
from stylejax.models.transformer.backbone import Backbone, with_cross_attention
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.seq2seq import CONTEXT, STYLED, Seq2Seq, in_domain
from stylejax.models.transformer.stack import Transformer
from stylejax.trees import on_first_device

peft = pytest.importorskip("peft", reason="PEFT is not installed: pip install '.[peer]'")

PROMPTS = ["The quick brown fox jumps over", "Hello there", "To be, or not to be, that is the"]
ROWS = [[3, 14, 15, 92, 65, 35], [89, 79], [32, 38, 46, 26, 43, 38, 32, 79, 50]]
NEW = 8


def opened(name):
    backbone = Backbone.of(Pretrained(str(name)))
    return backbone, backbone.weights(str(name), on_first_device)


def read(model, tokens, real, cache=None):
    layout = lay_out(real)
    states, cache = model(model.embed(layout.to_list(tokens)), layout, cache)
    return layout.to_rows(model.logits(states, layout)), cache


def assert_agree(sizes, variables, theirs, rows):
    """The logits of a padded batch, and its greedy continuations."""
    apply = functools.partial(Transformer(sizes).apply, method=read)
    prompts = pad([row[:-1] for row in rows], 10)

    @jax.jit
    def run(variables):
        def step(cache, previous):
            logits, cache = apply(variables, previous[:, None], jnp.ones((3, 1), bool), cache)
            return logits[:, 0], cache

        logits, cache = apply(variables, prompts.tokens, prompts.real(), Cache.empty(sizes, 3, 20))
        return logits, decode(step, cache, jnp.array([row[-1] for row in rows]), Rules(-1, NEW, 0))

    logits, decoded = jax.device_get(run(variables))
    for row, own, new in zip(rows, logits, decoded.sentences.unpadded(), strict=True):
        expected = theirs(torch.tensor([row + new])).logits[0].numpy()
        np.testing.assert_allclose(own[: len(row) - 1], expected[: len(row) - 1], atol=1e-3, rtol=0)
        assert new == expected[len(row) - 1 : -1].argmax(-1).tolist()
        assert len(new) == NEW


def adapted(backbone, theirs, rank=3):
    """A random adapter of ours, and PEFT's model with the same one."""
    sizes, family, random = backbone.architecture, backbone.family, np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: lora.init(jax.random.key(0), sizes, rank))
    spread = 0.5 * sizes.width**-0.5
    adapter = jax.tree.map(lambda it: random.normal(0, spread, it.shape).astype("f"), shapes)
    options = {"target_modules": "all-linear", "fan_in_fan_out": not family.transposed}
    model = peft.get_peft_model(theirs, peft.LoraConfig(r=rank, lora_alpha=rank, **options))
    model.eval().requires_grad_(False)
    for dense, pair in adapter["blocks"].items():
        names, edges = family.names[f"blocks/{dense}"], np.cumsum(sizes.outputs(dense))[:-1]
        halves = np.split(pair["a"], len(names), -1), np.split(pair["b"], edges, -1)
        for name, a, b in zip(names, *halves, strict=True):
            for layer in range(sizes.layers):
                module = theirs.get_submodule(family.prefix + name.format(layer))
                module.lora_A["default"].weight.copy_(torch.tensor(a[layer].T))
                module.lora_B["default"].weight.copy_(torch.tensor(b[layer].T))
    return adapter, model


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
def test_a_pretrained_model_agrees_with_and_without_an_adapter(name):
    (backbone, params), theirs = opened(name), read_model(name)
    assert len(backbone.revision) == 40
    rows = transformers.AutoTokenizer.from_pretrained(name)(PROMPTS).input_ids
    assert_agree(backbone.architecture, {"params": params}, theirs, rows)
    adapter, model = adapted(backbone, theirs)
    assert_agree(backbone.architecture, {"params": params, lora.ADAPTER: adapter}, model, rows)


def rope(kind, **options):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 50.0, "factor": 4.0} | options}


LLAMA_3 = rope(
    "llama3", low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=32
)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("llama", {"dtype": torch.bfloat16, "shard": "10KB", "head_dim": 16, **LLAMA_3}),
        (
            "llama",
            {
                "attention_bias": True,
                "mlp_bias": True,
                "tie_word_embeddings": True,
                **rope("linear"),
            },
        ),
        ("qwen2", {"hidden_size": 64, **rope("yarn", original_max_position_embeddings=32)}),
    ],
    ids=["llama 3, sharded bfloat16", "biased and tied", "qwen2"],
)
def test_a_random_model_agrees_with_and_without_an_adapter_and_is_written_back(
    tmp_path, kind, options
):
    theirs = write_model(tmp_path, kind, **options)
    backbone, params = opened(tmp_path)
    sizes, stored = backbone.architecture, theirs.state_dict()
    assert_agree(sizes, {"params": params}, theirs, ROWS)
    written = backbone.family.tensors(params, sizes)
    assert stored.keys() - written.keys() == ({"lm_head.weight"} if sizes.tied else set())
    assert all(np.array_equal(value, stored[name]) for name, value in written.items())
    adapter, model = adapted(backbone, theirs)
    assert_agree(sizes, {"params": params, lora.ADAPTER: adapter}, model, ROWS)
    merged = model.merge_and_unload().state_dict()
    for name, value in backbone.family.tensors(lora.merge(params, adapter, sizes), sizes).items():
        np.testing.assert_allclose(value, merged[name], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"hidden_act": "relu"}, "hidden_act=relu"),
        ({"model_type": "qwen2", "use_sliding_window": True}, "use_sliding_window=True"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor=0.5"),
        (
            {
                "rope_scaling": {
                    "type": "longrope",
                    "short_factor": [1] * 64,
                    "long_factor": [1] * 64,
                }
            },
            "rope_type=longrope",
        ),
        ({"quantization_config": {"bits": 4}}, "quantization_config="),
        ({"model_type": "mistral"}, "is a mistral, not a"),
    ],
)
def test_an_option_that_we_lack_is_refused_by_name(tmp_path, options, named):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama"} | options))
    with pytest.raises(UserError, match=named):
        Backbone.of(Pretrained(str(tmp_path)))


def test_long_rows_with_gaps_agree_in_logits_gradients_and_the_next_token(tmp_path):
    """A CPU takes these in four groups, which need each of its widths."""
    theirs = write_model(tmp_path, "llama").requires_grad_(True)
    backbone, params = opened(tmp_path)
    sizes, random = backbone.architecture, np.random.default_rng(0)
    tokens = random.integers(0, 100, (8, 70))
    real = np.array([random.permutation(70) < it for it in (49, 2, 70, 35, 36, 50, 9, 20)])

    def apply(params, *given):
        return Transformer(sizes).apply({"params": params}, *given, method=read)

    @jax.jit
    def run(params):
        def loss(params):
            logits, _ = apply(params, tokens, real)
            return (jnp.sin(logits) * real[..., None]).sum(), logits

        _, cache = apply(params, tokens, real, Cache.empty(sizes, 8, 71))
        following, _ = apply(params, np.full((8, 1), 7), np.ones((8, 1), bool), cache)
        return *jax.grad(loss, has_aux=True)(params), following

    gradient, logits, following = jax.device_get(run(params))
    for at, kept in enumerate(real):
        expected = theirs(torch.tensor([[*tokens[at, kept], 7]])).logits[0]
        expected[:-1].sin().sum().backward()
        own = np.concatenate([logits[at, kept], following[at]])
        np.testing.assert_allclose(own, expected.detach(), atol=1e-3)
    for name, value in backbone.family.tensors(gradient, sizes).items():
        wanted = theirs.get_parameter(name).grad.numpy()
        np.testing.assert_allclose(value, wanted, atol=1e-3 * abs(wanted).max())


def test_a_stored_head_that_differs_from_the_embeddings_is_used(tmp_path):
    theirs = write_model(tmp_path, "gpt2", tie_word_embeddings=False)
    config = json.loads((path := tmp_path / "config.json").read_text())
    path.write_text(json.dumps(config | {"tie_word_embeddings": True}))
    backbone, params = opened(tmp_path)
    assert_agree(backbone.architecture, {"params": params}, theirs, ROWS)


def test_dialogpts_older_layout_loads_alike(tmp_path):
    write_model(tmp_path, "gpt2", dtype=torch.float16)
    (_, expected), stored = opened(tmp_path), load_file(file := tmp_path / "model.safetensors")
    old = {key.removeprefix("transformer."): value for key, value in stored.items()}
    extras = {"lm_head.weight": old.pop("wte.weight"), "h.0.attn.bias": np.ones((1, 1, 16, 16))}
    save_file(old | extras, file)
    assert_equal = functools.partial(np.testing.assert_array_equal, strict=True)
    jax.tree.map(assert_equal, opened(tmp_path)[1], expected)


@pytest.fixture
def crossed(tmp_path):
    """A random GPT-2, with cross-attention copied from its self-attention."""
    plain = write_model(tmp_path, "gpt2")
    config = transformers.GPT2Config(**plain.config.to_dict() | {"add_cross_attention": True})
    model = transformers.GPT2LMHeadModel(config).eval().requires_grad_(False)
    model.load_state_dict(plain.state_dict(), strict=False)
    for block in model.transformer.h:
        block.ln_cross_attn.load_state_dict(block.ln_1.state_dict())
        block.crossattention.c_proj.load_state_dict(block.attn.c_proj.state_dict())
        for name, both in block.attn.c_attn.state_dict().items():
            getattr(block.crossattention.q_attn, name).copy_(both[..., :16])
            getattr(block.crossattention.c_attn, name).copy_(both[..., 16:])
        block.crossattention.c_attn.register_forward_pre_hook(
            lambda _, inputs, norm=block.ln_cross_attn: norm(*inputs)
        )
    return model


@pytest.mark.parametrize("conditioning", ["cross", "prefix"])
def test_eq_5_and_6_match_the_same_thing_built_of_their_parts(crossed, tmp_path, conditioning):
    (backbone, weights), domains, body = opened(tmp_path), torch.randn(3, 16), crossed.transformer
    sources, targets = [[3, 4, 5], [6]], [[7, 0], [8, 9, 10, 0]]
    expected, summaries = [], []
    for source, target in zip(map(torch.tensor, sources), map(torch.tensor, targets), strict=True):
        if conditioning == "cross":
            with body.ln_f.register_forward_hook(lambda _, inputs, output: inputs[0]):
                states = body(inputs_embeds=(body.wte(source) + domains[CONTEXT])[None])[0][0]
            memory, states = torch.cat([domains[STYLED, None], states])[None], body.ln_f(states)
            logits = crossed(target.roll(1)[None], encoder_hidden_states=memory).logits[0]
        else:
            parts = domains[CONTEXT], body.wte(source), domains[STYLED], body.wte(target[:-1])
            states = body(inputs_embeds=torch.vstack(parts)[None])[0][0]
            logits, states = crossed.lm_head(states[-len(target) :]), states[1 : 1 + len(source)]
        expected.append(-torch.nn.functional.cross_entropy(logits, target).item())
        summaries.append(states.mean(0).numpy())
    if conditioning == "cross":
        weights = with_cross_attention(weights, backbone.architecture)
    params = {"params": {"backbone": weights, "domains": domains.numpy()}}
    apply = jax.jit(Seq2Seq(backbone.architecture, 0, conditioning).apply, static_argnames="method")
    source = in_domain(pad([[*row, 0] for row in sources], 6), CONTEXT)
    found = apply(params, source, in_domain(pad(targets, 6), STYLED))
    np.testing.assert_allclose(found, expected, 1e-4)
    np.testing.assert_allclose(apply(params, source, method="summarise"), summaries, atol=1e-4)


@pytest.mark.parametrize("conditioning", ["cross", "routed"])
def test_reading_a_source_leaves_an_untrained_distilgpt2_well_above_chance(conditioning):
    backbone, weights = opened(name := "distilbert/distilgpt2")
    sizes, tokeniser = backbone.architecture, Pretrained(name).tokeniser()
    weights = with_cross_attention(weights, sizes) if conditioning == "cross" else weights
    domains = np.random.default_rng(0).normal(0, 0.02, (3, 768)).astype("f")
    source, target = (
        in_domain(pad([[*tokeniser.encode(text), 50256]], 16), domain)
        for domain, text in enumerate(
            [" Where are you going?", " I am going to the shop to buy some milk."]
        )
    )
    apply = jax.jit(Seq2Seq(sizes, 50256, conditioning).apply)
    (likelihood,) = apply({"params": {"backbone": weights, "domains": domains}}, source, target)
    assert likelihood > np.log(20 / sizes.vocabulary_size)
