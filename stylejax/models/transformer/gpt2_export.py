"""A `GPT2` in Hugging Face's layout: the inverse of `pretrained`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stylejax.models.transformer.decoder import Architecture
from stylejax.models.transformer.gpt2 import GPT2


def gpt2_config(sizes: Architecture, end: int, dropout: float) -> dict[str, Any]:
    return {
        "architectures": ["GPT2LMHeadModel"],
        "model_type": GPT2.model_type,
        **GPT2.fixed,
        "vocab_size": sizes.vocabulary_size,
        "n_positions": sizes.positions,
        "n_embd": sizes.width,
        "n_inner": sizes.inner_width,
        "n_layer": sizes.layers,
        "n_head": sizes.heads,
        "layer_norm_epsilon": sizes.epsilon,
        "embd_pdrop": dropout,
        "resid_pdrop": dropout,
        "attn_pdrop": 0.0,
        "bos_token_id": end,
        "eos_token_id": end,
    }


def gpt2_tensors(params: Mapping[str, Any], layers: int) -> dict[str, np.ndarray]:
    """Of a `GPT2` without cross-attention."""
    tensors = {"wte.weight": params["words"], "wpe.weight": params["positions"]}

    def put(key: str, weight: str, *parts: Mapping[str, Any]) -> None:
        for theirs, ours in (("weight", weight), ("bias", "bias")):
            tensors[f"{key}.{theirs}"] = np.concatenate([part[ours] for part in parts], axis=-1)

    for at in range(layers):
        block = params[f"blocks_{at}"]
        attention = block["attention"]
        put(f"h.{at}.ln_1", "scale", block["attention_norm"])
        put(f"h.{at}.attn.c_attn", "kernel", attention["query"], attention["key_value"])
        put(f"h.{at}.attn.c_proj", "kernel", attention["output"])
        put(f"h.{at}.ln_2", "scale", block["feed_forward_norm"])
        put(f"h.{at}.mlp.c_fc", "kernel", block["expand"])
        put(f"h.{at}.mlp.c_proj", "kernel", block["contract"])
    put("ln_f", "scale", params["final_norm"])
    return {f"transformer.{key}": np.asarray(tensor) for key, tensor in tensors.items()}
