"""Gemma 3's text models: sliding and full layers, each kind with its own RoPE, and more norms."""

import dataclasses

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families import llama, rope
from stylejax.models.transformer.families.base import Family, HubConfig


def architecture(config: HubConfig) -> Architecture:
    ropes = config["rope_parameters"]
    sizes = llama.architecture(config | {"rope_parameters": ropes["full_attention"]})
    attention = [
        rope.attention_with(ropes[kind], sizes.head_width) for kind in config["layer_types"]
    ]
    sizes = dataclasses.replace(
        sizes,
        attention=tuple(attention),
        attention_scale=config["query_pre_attn_scalar"] ** -0.5,
        qk_norm=True,
        norm_offset=1.0,
        output_norms=True,
        activation="gelu_tanh",
        embedding_scale=sizes.width**0.5,
    )
    return llama.with_windows(sizes, config)


def for_export(config: HubConfig) -> HubConfig:
    ropes = config["rope_parameters"]
    if ropes["sliding_attention"]["rope_type"] != "default":
        # The older keys cannot say that.
        return config
    return llama.for_export(config | {"rope_parameters": ropes["full_attention"]}) | {
        "rope_local_base_freq": ropes["sliding_attention"]["rope_theta"],
        "sliding_window_pattern": config["_sliding_window_pattern"],
    }


GEMMA3 = Family(
    architecture,
    fixed={
        "hidden_activation": "gelu_pytorch_tanh",
        "attn_logit_softcapping": None,
        "final_logit_softcapping": None,
        "use_bidirectional_attention": False,
    },
    names={
        **llama.LLAMA.names,
        "attention_output_norm": "layers.{}.post_attention_layernorm",
        "mlp_norm": "layers.{}.pre_feedforward_layernorm",
        "mlp_output_norm": "layers.{}.post_feedforward_layernorm",
    },
    for_export=for_export,
)
