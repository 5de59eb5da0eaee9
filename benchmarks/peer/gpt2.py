"""Hugging Face's GPT-2 with our weights in it."""

from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from benchmarks.exchange import Spec

CONTEXT, PLAIN, STYLED = range(3)

_BLOCK = {
    "ln_1": "attention_norm",
    "attn.c_attn": "qkv",
    "attn.c_proj": "output",
    "ln_cross_attn": "cross_norm",
    "crossattention.q_attn": "cross_query",
    "crossattention.c_attn": "cross_key_value",
    "crossattention.c_proj": "cross_output",
    "ln_2": "feed_forward_norm",
    "mlp.c_fc": "expand",
    "mlp.c_proj": "contract",
}


def load_gpt2(spec: Spec, params: Any) -> Any:
    sizes, end, dropout = spec["architecture"], spec["tokens"]["end"], spec["model"]["dropout"]
    settings = {
        "vocab_size": len(params["words"]),
        "n_positions": sizes["positions"],
        "n_embd": sizes["width"],
        "n_inner": sizes["inner_width"],
        "n_layer": sizes["layers"],
        "n_head": sizes["heads"],
        "layer_norm_epsilon": sizes["epsilon"],
        "add_cross_attention": True,
        # The same function as the default, in one kernel.
        "activation_function": "gelu_pytorch_tanh",
        "attn_implementation": "sdpa",
        "embd_pdrop": dropout,
        "resid_pdrop": dropout,
        # We do not drop attention weights, so the peer is spared that too.
        "attn_pdrop": 0.0,
        **dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], end),
    }
    model = GPT2LMHeadModel(GPT2Config(**settings))
    layers = {"ln_f": params["norm"]}
    for at in range(sizes["layers"]):
        for theirs, ours in _BLOCK.items():
            layers[f"h.{at}.{theirs}"] = {
                role: it[at] for role, it in params["blocks"][ours].items()
            }
    weights = {"wte.weight": params["words"], "wpe.weight": params["positions"]}
    for name, layer in layers.items():
        for role, value in layer.items():
            weights[f"{name}.{'bias' if role == 'bias' else 'weight'}"] = value
    model.transformer.load_state_dict({name: torch.as_tensor(it) for name, it in weights.items()})
    return model
