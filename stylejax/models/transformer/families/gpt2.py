"""GPT-2 (Radford et al. 2019), and so DialoGPT."""

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families.base import Family, HubConfig


def architecture(config: HubConfig) -> Architecture:
    width, heads = config["n_embd"], config["n_head"]
    return Architecture(
        vocabulary_size=config["vocab_size"],
        positions=config["n_positions"],
        width=width,
        inner_width=config["n_inner"] or 4 * width,
        layers=config["n_layer"],
        heads=heads,
        key_value_heads=heads,
        head_width=width // heads,
        epsilon=config["layer_norm_epsilon"],
        tied=config["tie_word_embeddings"],
    )


def config_for(
    vocabulary_size: int,
    positions: int,
    width: int,
    layers: int,
    heads: int,
    inner_width: int | None = None,
    epsilon: float = 1e-5,
) -> HubConfig:
    """Returns the config of a small GPT-2 that starts from random weights."""
    return {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": "gpt2",
        "vocab_size": vocabulary_size,
        "n_positions": positions,
        "n_embd": width,
        "n_inner": inner_width,
        "n_layer": layers,
        "n_head": heads,
        "layer_norm_epsilon": epsilon,
        "tie_word_embeddings": True,
    }


GPT2 = Family(
    architecture,
    fixed={
        "activation_function": "gelu_new",
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
    },
    names={
        "embed_tokens": "wte",
        "embed_positions": "wpe",
        "lm_head": "lm_head",
        "norm": "ln_f",
        "attention_norm": "h.{}.ln_1",
        "qkv_proj": "h.{}.attn.c_attn",
        "o_proj": "h.{}.attn.c_proj",
        "mlp_norm": "h.{}.ln_2",
        "up_proj": "h.{}.mlp.c_fc",
        "down_proj": "h.{}.mlp.c_proj",
    },
    prefix="transformer.",
    transposed=True,
)
