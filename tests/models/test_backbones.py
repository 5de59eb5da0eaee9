"""Our backbones against transformers' and PEFT's, which need the `peer` extra and the model hub."""

import functools
import json
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from backbones import read_model, torch, transformers, write_model
from stylejax import UserError
from stylejax.data.batching.batches import pad
from stylejax.decoding.search import Rules, decode
from stylejax.methods.protocols import Export
from stylejax.models.transformer import attention, lora
from stylejax.models.transformer.backbone import Backbone
from stylejax.models.transformer.hub import Pretrained
from stylejax.models.transformer.model import Transformer, with_cross_attention
from stylejax.models.transformer.packing import PackedBatch
from stylejax.models.transformer.seq2seq import CONTEXT, STYLED, Seq2Seq, in_domain
from stylejax.runs import exports
from stylejax.trees import on_first_device

peft = pytest.importorskip("peft", reason="PEFT is not installed: pip install '.[peer]'")

PROMPTS = ["The quick brown fox jumps over", "Hello there", "To be, or not to be, that is the"]
ROWS = [[3, 14, 15, 92, 65, 35], [89, 79], [32, 38, 46, 26, 43, 38, 32, 79, 50]]
NEW, KEY = 8, jax.random.key(0)


def opened(name):
    backbone = Backbone.of(Pretrained(str(name)))
    return backbone, backbone.weights(str(name), on_first_device)


def read(model, texts, capacity=None):
    """The logits of a packed batch, with a row for each text, and its KV cache."""
    batch = PackedBatch.of(texts, capacity)
    hidden, kv_cache = model(model.embed(batch.pack(texts.tokens)), batch)
    return batch.unpack(model.logits(hidden)), kv_cache


@functools.partial(jax.jit, static_argnums=(0, 1))
def continued(sizes, capacity, params, adapter, prompts, last):
    model = Transformer(sizes, lora.attach(params, adapter))

    def step(kv_cache, previous):
        batch = PackedBatch.next_tokens(kv_cache.lengths)
        hidden, kv_cache = model(model.embed(previous), batch, kv_cache)
        return model.logits(hidden), kv_cache

    logits, kv_cache = read(model, prompts, capacity)
    return logits, decode(step, kv_cache, last, Rules(-1, NEW, 0)).sentences


def assert_agree(sizes, params, adapter, theirs, rows):
    """The logits of a tightly packed batch, and its greedy continuations."""
    prompts, last = pad([row[:-1] for row in rows], 10), np.array([row[-1] for row in rows])
    found = continued(sizes, int(prompts.lengths.sum()), params, adapter, prompts, last)
    logits, written = jax.device_get(found)
    for row, own, new in zip(rows, logits, written.unpadded(), strict=True):
        expected = theirs(torch.tensor([row + new])).logits[0].numpy()
        np.testing.assert_allclose(own[: len(row) - 1], expected[: len(row) - 1], atol=1e-3, rtol=0)
        assert new == expected[len(row) - 1 : -1].argmax(-1).tolist()
        assert len(new) == NEW


def adapted(backbone, theirs, rank=3):
    """A random adapter of ours, and PEFT's model with the same one."""
    sizes, family, random = backbone.architecture, backbone.family, np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: lora.init(jax.random.key(0), sizes, rank))
    spread = 0.5 * sizes.width**-0.5
    adapter = jax.tree.map(lambda leaf: random.normal(0, spread, leaf.shape).astype("f"), shapes)
    options = {"target_modules": "all-linear", "fan_in_fan_out": family.transposed}
    model = peft.get_peft_model(theirs, peft.LoraConfig(r=rank, lora_alpha=rank, **options))
    model.eval().requires_grad_(False)
    tensors = {name: torch.tensor(value.copy()) for name, value in family.adapter_tensors(adapter)}
    assert tensors.keys() == peft.get_peft_model_state_dict(model).keys()
    peft.set_peft_model_state_dict(model, tensors)
    return adapter, model


@pytest.mark.slow
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
def test_a_pretrained_model_agrees_with_and_without_an_adapter(name):
    (backbone, params), theirs = opened(name), read_model(name)
    assert len(backbone.revision) == 40
    rows = transformers.AutoTokenizer.from_pretrained(name)(PROMPTS).input_ids
    assert_agree(backbone.architecture, params, {}, theirs, rows)
    adapter, model = adapted(backbone, theirs)
    assert_agree(backbone.architecture, params, adapter, model, rows)


def rope(kind, **options):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 50.0, "factor": 4.0} | options}


LLAMA_3 = rope(
    "llama3", low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=32
)


MIXED = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
LINEAR = rope("linear")["rope_parameters"]
GEMMA_3 = {
    "head_dim": 8,
    "query_pre_attn_scalar": 5,
    "rope_parameters": {
        "sliding_attention": {"rope_type": "default", "rope_theta": 20.0},
        "full_attention": LINEAR,
    },
}
BIASED = {"attention_bias": True, "mlp_bias": True, "tie_word_embeddings": True}

# A new family needs only a row here: its `model_type`, and options that show how it differs.
FAMILIES = {
    "gpt2": ("gpt2", {}),
    "llama 3, sharded bfloat16": (
        "llama",
        {"dtype": torch.bfloat16, "shard": "10KB", "head_dim": 16, **LLAMA_3},
    ),
    "biased and tied": ("llama", BIASED | rope("linear")),
    "qwen2": (
        "qwen2",
        {"hidden_size": 64, "use_sliding_window": True, **MIXED}
        | rope("yarn", original_max_position_embeddings=32),
    ),
    "qwen3": ("qwen3", {"head_dim": 8}),
    "gemma3": ("gemma3_text", GEMMA_3 | MIXED),
    "mistral": ("mistral", {"sliding_window": 3}),
    "mistral with some full layers": ("mistral", MIXED),
    "gemma3, scaled throughout": (
        "gemma3_text",
        GEMMA_3 | MIXED | {"rope_parameters": dict.fromkeys(MIXED["layer_types"], LINEAR)},
    ),
    "smollm3": ("smollm3", {"no_rope_layers": [1, 0], "pad_token_id": None}),
}


def test_every_family_is_compared_with_transformers():
    assert {kind for kind, _ in FAMILIES.values()} == set(Pretrained("").kinds)


@pytest.mark.parametrize(("kind", "options"), FAMILIES.values(), ids=FAMILIES)
def test_a_family_and_its_export_agree_with_transformers(tmp_path, monkeypatch, kind, options):
    """With and without an adapter, in a packed batch and alone."""
    theirs = write_model(tmp_path, kind, **options)
    backbone, params = opened(tmp_path)
    sizes, stored = backbone.architecture, theirs.state_dict()
    written = dict(backbone.family.tensors(params, {}))
    assert stored.keys() - written.keys() == ({"lm_head.weight"} if sizes.tied else set())
    assert all(np.array_equal(value, stored[name]) for name, value in written.items())
    assert_agree(sizes, params, {}, theirs, ROWS)
    for conditioning in ("cross", "routed"):
        texts = [in_domain(pad(ROWS, 10), CONTEXT)] * 2
        traced = jax.eval_shape(Seq2Seq(sizes, 0, conditioning).init_with_output, KEY, *texts)
        assert traced[0].shape == (len(ROWS),)
    adapter, model = adapted(backbone, theirs)
    assert_agree(sizes, params, adapter, model, ROWS[2:])

    monkeypatch.setattr(exports, "SHARD_BYTES", 4000)
    files = {"config.json": json.dumps(backbone.exported_config()).encode()}
    unread = backbone.weights(str(tmp_path), lambda tensor: tensor)
    exports.write_export(
        tmp_path / "out", Export(backbone.family.tensors(unread, adapter), 0, files, "")
    )
    assert len(list(tmp_path.glob("out/model-*.safetensors"))) > 2
    exported = read_model(tmp_path / "out")
    assert_agree(sizes, params, adapter, exported, ROWS)
    for name, value in model.merge_and_unload().state_dict().items():
        np.testing.assert_allclose(exported.state_dict()[name], value, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"is_causal": False}, "is_causal=False"),
        ({"hidden_act": "relu"}, "hidden_act=relu"),
        ({"model_type": "gemma3_text", "final_logit_softcapping": 30.0}, "softcapping=30.0"),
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
        ({"model_type": "mamba"}, "is a mamba, and stylejax has gpt2, llama"),
    ],
)
def test_an_option_that_we_lack_is_refused_by_name(tmp_path, options, named):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama"} | options))
    with pytest.raises(UserError, match=named):
        Backbone.of(Pretrained(str(tmp_path)))


def test_a_gated_model_is_called_so(monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        raise GatedRepoError("restricted", response=mock.MagicMock())

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UserError, match=r"owner/model is gated\. Accept its terms.*HF_TOKEN"):
        Backbone.of(Pretrained("owner/model"))


def test_long_rows_that_attend_one_at_a_time_agree_in_logits_and_gradients(tmp_path, monkeypatch):
    monkeypatch.setattr(attention, "_MOST_LOGITS", 1000)
    theirs = write_model(tmp_path, "llama").requires_grad_(True)
    backbone, params = opened(tmp_path)
    random = np.random.default_rng(0)
    rows = [random.integers(0, 100, length).tolist() for length in (49, 2, 70, 35, 36, 9)]
    texts = pad(rows, 70)

    def loss(params):
        logits, _ = read(Transformer(backbone.architecture, params), texts, 210)
        return (jnp.sin(logits) * texts.real()[..., None]).sum(), logits

    gradient, logits = jax.device_get(jax.jit(jax.grad(loss, has_aux=True))(params))
    for row, own in zip(rows, logits, strict=True):
        expected = theirs(torch.tensor([row])).logits[0]
        expected.sin().sum().backward()
        np.testing.assert_allclose(own[: len(row)], expected.detach(), atol=1e-3)
    for name, value in backbone.family.tensors(gradient, {}):
        wanted = theirs.get_parameter(name).grad.numpy()
        np.testing.assert_allclose(value, wanted, atol=1e-3 * abs(wanted).max())


def test_a_stored_head_that_differs_from_the_embeddings_is_used(tmp_path):
    theirs = write_model(tmp_path, "gpt2", tie_word_embeddings=False)
    config = json.loads((path := tmp_path / "config.json").read_text())
    path.write_text(json.dumps(config | {"tie_word_embeddings": True}))
    backbone, params = opened(tmp_path)
    assert_agree(backbone.architecture, params, {}, theirs, ROWS)


def test_an_untied_model_without_its_embeddings_is_refused(tmp_path):
    write_model(tmp_path, "llama")
    stored = load_file(file := tmp_path / "model.safetensors")
    save_file({key: value for key, value in stored.items() if "embed_tokens" not in key}, file)
    with pytest.raises(UserError, match="has no tensor embed_tokens"):
        opened(tmp_path)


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


@pytest.mark.slow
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
