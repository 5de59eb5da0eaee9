"""A pretrained GPT-2's sizes, tokeniser and weights."""

import functools
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stylejax.models.transformer.decoder import Architecture
from stylejax.models.transformer.hub import Family

GPT2 = Family(
    key="model.pretrained",
    title="GPT-2",
    model_type="gpt2",
    fixed={
        "activation_function": "gelu_new",
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "tie_word_embeddings": True,
    },
    examples="distilbert/distilgpt2, openai-community/gpt2 or microsoft/DialoGPT-small",
)


def load_architecture(name: str) -> Architecture:
    from transformers import GPT2Config

    config: Any = GPT2Config.from_dict(GPT2.config(name))
    return Architecture(
        vocabulary_size=config.vocab_size,
        positions=config.n_positions,
        width=config.n_embd,
        inner_width=config.n_inner or 4 * config.n_embd,
        layers=config.n_layer,
        heads=config.n_head,
        epsilon=config.layer_norm_epsilon,
    )


def load_tokeniser(name: str) -> tuple[Tokenizer, int]:
    """The tokeniser and its end token."""
    loaded = GPT2.tokeniser(name, "eos_token_id")
    return loaded.backend_tokenizer, loaded.eos_token_id


def load_weights(name: str, architecture: Architecture, crossed: bool) -> dict[str, Any]:
    """Parameters for `GPT2`. Cross-attention starts as a copy of its layer's self-attention."""
    stored = {key.removeprefix("transformer."): value for key, value in GPT2.weights(name).items()}
    # The two are tied, and some files keep only the head.
    if "lm_head.weight" in stored:
        stored.setdefault("wte.weight", stored["lm_head.weight"])

    tensor = functools.partial(GPT2.tensor, name, stored)

    def part(key: str, weight: str, columns: slice = slice(None)) -> dict[str, np.ndarray]:
        pair = {weight: tensor(f"{key}.weight"), "bias": tensor(f"{key}.bias")}
        return {role: value[..., columns] for role, value in pair.items()}

    def block(key: str) -> dict[str, Any]:
        norm = part(f"{key}.ln_1", "scale")
        attention = {
            "query": part(f"{key}.attn.c_attn", "kernel", slice(architecture.width)),
            "key_value": part(f"{key}.attn.c_attn", "kernel", slice(architecture.width, None)),
            "output": part(f"{key}.attn.c_proj", "kernel"),
        }
        return {
            "attention_norm": norm,
            "attention": attention,
            **({"cross_norm": norm, "cross": attention} if crossed else {}),
            "feed_forward_norm": part(f"{key}.ln_2", "scale"),
            "expand": part(f"{key}.mlp.c_fc", "kernel"),
            "contract": part(f"{key}.mlp.c_proj", "kernel"),
        }

    return {
        "words": tensor("wte.weight"),
        "positions": tensor("wpe.weight"),
        **{f"blocks_{at}": block(f"h.{at}") for at in range(architecture.layers)},
        "final_norm": part("ln_f", "scale"),
    }
