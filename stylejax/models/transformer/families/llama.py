"""Llama, and so SmolLM2 and TinyLlama. The later families start from this one."""

import dataclasses

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families import rope
from stylejax.models.transformer.families.base import Family, HubConfig


def architecture(config: HubConfig) -> Architecture:
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    return Architecture(
        vocabulary_size=config["vocab_size"],
        positions=config["max_position_embeddings"],
        width=config["hidden_size"],
        inner_width=config["intermediate_size"],
        layers=layers,
        heads=heads,
        key_value_heads=config["num_key_value_heads"],
        head_width=head_width,
        attention=(rope.attention_with(config["rope_parameters"], head_width),) * layers,
        fused_qkv=False,
        norm="rms",
        epsilon=config["rms_norm_eps"],
        activation="silu",
        gated=True,
        qkv_bias=config.get("attention_bias", False),
        output_bias=config.get("attention_bias", False),
        mlp_bias=config.get("mlp_bias", False),
        tied=config["tie_word_embeddings"],
    )


def with_windows(sizes: Architecture, config: HubConfig) -> Architecture:
    """Gives a `sliding_window` to the layers that `layer_types` marks, or to all without it."""
    kinds = config.get("layer_types") or ["sliding_attention"] * sizes.layers
    attention = tuple(
        layer._replace(window=config["sliding_window"]) if kind == "sliding_attention" else layer
        for layer, kind in zip(sizes.attention, kinds, strict=True)
    )
    return dataclasses.replace(sizes, attention=attention)


def for_export(config: HubConfig) -> HubConfig:
    others = {key: value for key, value in config.items() if key != "rope_parameters"}
    return others | rope.older_keys(config["rope_parameters"])


def config_for(
    vocabulary_size: int, positions: int, width: int, layers: int, heads: int
) -> HubConfig:
    """Returns the config of a small Llama that starts from random weights."""
    return {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": vocabulary_size,
        "max_position_embeddings": positions,
        "hidden_size": width,
        "intermediate_size": 3 * width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "num_key_value_heads": heads,
        "rms_norm_eps": 1e-5,
        "rope_parameters": {"rope_type": "default", "rope_theta": 10_000.0},
        "attention_bias": False,
        "mlp_bias": False,
        "tie_word_embeddings": True,
    }


LLAMA = Family(
    architecture,
    fixed={"hidden_act": "silu", "rope_interleaved": False},
    names={
        **{name: name for name in ("embed_tokens", "lm_head", "norm")},
        **{f"{name}_proj": f"layers.{{}}.self_attn.{name}_proj" for name in "qkvo"},
        **{f"{name}_norm": f"layers.{{}}.self_attn.{name}_norm" for name in "qk"},
        **{f"{name}_proj": f"layers.{{}}.mlp.{name}_proj" for name in ("gate", "up", "down")},
        "attention_norm": "layers.{}.input_layernorm",
        "mlp_norm": "layers.{}.post_attention_layernorm",
    },
    for_export=for_export,
)
