"""Hugging Face's GPT-2 with our weights in it, and its `generate` for prefix conditioning."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from benchmarks.exchange import Spec, Timed, Tokens, read_weights
from benchmarks.peer.side import DEVICE, Side, cut, pad, timed

CONTEXT, PLAIN, STYLED = range(3)


class Generator(Side):
    """The domains are three more tokens, as a user of Hugging Face would add them."""

    def open(self, spec: Spec, weights: Path) -> None:
        params, self.spec = read_weights(weights)["model"]["forward"], spec
        words = np.concatenate([params["gpt2"]["words"], params["domains"]])
        self.domains = list(range(len(params["gpt2"]["words"]), len(words)))
        self.model = load_gpt2(spec, params["gpt2"] | {"words": words}).to(DEVICE).eval()

    def run(self, contexts: Tokens) -> Timed:
        return timed(lambda: self.respond(contexts))

    @torch.inference_mode()
    def respond(self, contexts: Tokens) -> Tokens:
        decode, tokens = self.spec["decode"], self.spec["tokens"]
        length = self.spec["model"]["length"]
        voice = self.domains[{0: PLAIN, 1: STYLED}[decode["strength"]]]
        prompts = [[self.domains[CONTEXT], *row[:-1], voice] for row in contexts]
        ids, real = (part.flip(1) for part in pad([prompt[::-1] for prompt in prompts]))
        sampling = {key: decode[key] for key in ("top_k", "top_p", "temperature")}
        generated = self.model.generate(
            ids,
            attention_mask=real.long(),
            min_new_tokens=decode["min_length"],
            max_new_tokens=length + 1,
            suppress_tokens=tokens["banned"] + self.domains,
            **{"sample": sampling | {"do_sample": True}, "greedy": {}}[decode["strategy"]],
        )
        return cut(generated[:, ids.shape[1] :], tokens["end"], length)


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
        "add_cross_attention": "cross" in params["blocks_0"],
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
    layers = {"ln_f": params["final_norm"]}
    for at in range(sizes["layers"]):
        layers |= {f"h.{at}.{name}": it for name, it in _block(params[f"blocks_{at}"]).items()}
    weights = {"wte.weight": params["words"], "wpe.weight": params["positions"]}
    for name, layer in layers.items():
        for role, value in layer.items():
            weights[f"{name}.{'bias' if role == 'bias' else 'weight'}"] = value
    model.transformer.load_state_dict({name: torch.as_tensor(it) for name, it in weights.items()})
    return model


def _block(block: Any) -> dict[str, Any]:
    query, key_value = block["attention"]["query"], block["attention"]["key_value"]
    layers = {
        "ln_1": block["attention_norm"],
        "attn.c_attn": {role: np.concatenate([query[role], key_value[role]], -1) for role in query},
        "attn.c_proj": block["attention"]["output"],
        "ln_2": block["feed_forward_norm"],
        "mlp.c_fc": block["expand"],
        "mlp.c_proj": block["contract"],
    }
    if "cross" not in block:
        return layers
    return layers | {
        "ln_cross_attn": block["cross_norm"],
        "crossattention.q_attn": block["cross"]["query"],
        "crossattention.c_attn": block["cross"]["key_value"],
        "crossattention.c_proj": block["cross"]["output"],
    }
