"""Hugging Face's GPT-2 with our weights in it."""

import itertools
from typing import Any

import numpy as np
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from benchmarks.exchange import Spec

CONTEXT, PLAIN, STYLED = range(3)

# Our modules for each of a block's. Those of a list lie side by side in theirs.
_BLOCK = {
    "ln_1": ["attention_norm"],
    "attn.c_attn": ["qkv_proj"],
    "attn.c_proj": ["o_proj"],
    "ln_cross_attn": ["cross_norm"],
    "crossattention.q_attn": ["cross_q_proj"],
    "crossattention.c_attn": ["cross_k_proj", "cross_v_proj"],
    "crossattention.c_proj": ["cross_o_proj"],
    "ln_2": ["mlp_norm"],
    "mlp.c_fc": ["up_proj"],
    "mlp.c_proj": ["down_proj"],
}


def load_gpt2(spec: Spec, params: Any) -> Any:
    sizes, end, dropout = spec["architecture"], spec["tokens"]["end"], spec["model"]["dropout"]
    settings = {
        "vocab_size": sizes["vocabulary_size"],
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
    weights = {f"ln_f.{role}": value for role, value in params["norm"].items()}
    weights["wte.weight"] = params["embed_tokens"]["weight"]
    weights["wpe.weight"] = params["embed_positions"]["weight"]
    for at, layer in params["layers"].items():
        for (theirs, ours), role in itertools.product(_BLOCK.items(), ["weight", "bias"]):
            joined = np.concatenate([layer[name][role] for name in ours])
            weights[f"h.{at}.{theirs}.{role}"] = joined.T
    model.transformer.load_state_dict({name: torch.as_tensor(it) for name, it in weights.items()})
    return model
