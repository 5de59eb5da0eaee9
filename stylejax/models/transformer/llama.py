"""The Llama family: Llama, SmolLM2 and Qwen2."""

import math

import numpy as np

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.family import Family, HubConfig, UnsupportedError


def architecture(config: HubConfig) -> Architecture:
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    biased = {
        "qkv": config["model_type"] == "qwen2" or config["attention_bias"],
        "output": config["model_type"] == "llama" and config["attention_bias"],
        **dict.fromkeys(
            ["expand", "contract"], config["model_type"] == "llama" and config["mlp_bias"]
        ),
    }
    frequencies, scale = _rotary(config["rope_parameters"], head_width)
    return Architecture(
        vocabulary_size=config["vocab_size"],
        positions=config["max_position_embeddings"],
        width=config["hidden_size"],
        inner_width=config["intermediate_size"],
        layers=config["num_hidden_layers"],
        heads=heads,
        key_value_heads=config["num_key_value_heads"],
        head_width=head_width,
        epsilon=config["rms_norm_eps"],
        norm="rms",
        activation="swiglu",
        biased=tuple(dense for dense, has in biased.items() if has),
        rotary=tuple(frequencies.tolist()),
        rotary_scale=scale,
        tied=config["tie_word_embeddings"],
    )


def config_for(
    vocabulary_size: int, positions: int, width: int, layers: int, heads: int
) -> HubConfig:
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


def _rotary(rope: HubConfig, width: int) -> tuple[np.ndarray, float]:
    """The frequencies, and the factor on queries and keys."""
    if (share := rope.get("partial_rotary_factor", 1)) != 1:
        raise UnsupportedError(f"partial_rotary_factor={share}")
    kind, plain = rope["rope_type"], rope["rope_theta"] ** (-np.arange(0, width, 2) / width)
    # Dynamic scaling starts only past the model's positions, which no sequence of ours reaches.
    if kind in ("default", "dynamic"):
        return plain, 1.0
    if kind not in ("linear", "llama3", "yarn"):
        raise UnsupportedError(f"rope_type={kind}")
    kept, scale = np.zeros_like(plain), 1.0
    if kind == "llama3":
        turns = rope["original_max_position_embeddings"] * plain / math.tau
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    elif kind == "yarn":
        kept, scale = _yarn(rope, width)
    return plain * (kept + (1 - kept) / rope["factor"]), scale


def _yarn(rope: HubConfig, width: int) -> tuple[np.ndarray, float]:
    """Peng et al. 2023. A pair that turns often within the original length keeps its frequency."""
    if rope.get("mscale") or not rope.get("truncate", True):
        raise UnsupportedError("rope_type=yarn with mscale, or without truncate")

    def pair_with(turns: float) -> float:
        radians = rope["original_max_position_embeddings"] / (turns * math.tau)
        return width / 2 * math.log(radians, rope["rope_theta"])

    first = max(math.floor(pair_with(rope.get("beta_fast") or 32)), 0)
    last = min(math.ceil(pair_with(rope.get("beta_slow") or 1)), width - 1)
    kept = np.interp(np.arange(width // 2), [first, last + 1e-3 * (first == last)], [1, 0])
    return kept, rope.get("attention_factor") or 1 + 0.1 * math.log(max(rope["factor"], 1))


LLAMA = Family(
    architecture,
    fixed={"hidden_act": "silu", "use_sliding_window": False, "rope_interleaved": False},
    names={
        "words": ("embed_tokens",),
        "head": ("lm_head",),
        "norm": ("norm",),
        "blocks/attention_norm": ("layers.{}.input_layernorm",),
        "blocks/qkv": tuple(f"layers.{{}}.self_attn.{each}_proj" for each in "qkv"),
        "blocks/output": ("layers.{}.self_attn.o_proj",),
        "blocks/feed_forward_norm": ("layers.{}.post_attention_layernorm",),
        "blocks/expand": ("layers.{}.mlp.gate_proj", "layers.{}.mlp.up_proj"),
        "blocks/contract": ("layers.{}.mlp.down_proj",),
    },
    prefix="model.",
)
