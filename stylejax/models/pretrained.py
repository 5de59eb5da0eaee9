"""A GPT-2-family model's sizes, tokeniser and weights, by hub name or from a folder."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from stylejax.errors import UserError
from stylejax.models.gpt2 import Architecture

_EXAMPLES = "distilbert/distilgpt2, openai-community/gpt2 or microsoft/DialoGPT-small"

# Options of transformers' GPT2Config that change the computation, and the values that ours has.
_FIXED = {
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


def load_architecture(name: str) -> Architecture:
    from transformers import GPT2Config, PreTrainedConfig

    try:
        given = PreTrainedConfig.get_config_dict(name)[0]
    except (OSError, ValueError):
        given = {}
    if not given:
        raise UserError(
            f"model.pretrained: {name} is neither a folder with a config.json nor a model that "
            f"the hub would give. Check the name and the connection, or try {_EXAMPLES}."
        )
    if (kind := given.get("model_type")) != "gpt2":
        raise UserError(f"model.pretrained: {name} is a {kind}, not a GPT-2. Try {_EXAMPLES}.")
    for option, value in _FIXED.items():
        if given.get(option, value) != value:
            raise UserError(
                f"model.pretrained: {name} has {option}={given[option]}, and stylejax's GPT-2 "
                f"has only {value}. Try {_EXAMPLES}."
            )
    config: Any = GPT2Config.from_dict(given)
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
    from transformers import AutoTokenizer

    try:
        loaded: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, TypeError):
        loaded = None
    # Given no files, transformers makes an empty tokeniser instead of failing.
    if loaded is None or len(loaded) < 256 or loaded.eos_token_id is None:
        raise UserError(
            f"could not load the tokeniser of {name}. It needs a connection to the hub or, in a "
            "folder, tokenizer.json or else vocab.json and merges.txt."
        )
    return loaded.backend_tokenizer, loaded.eos_token_id


def find_weights(name: str) -> list[str]:
    """The paths of the weights' files, which are downloaded if need be."""
    from transformers.utils import cached_file

    def find(file: str) -> str | None:
        return cached_file(name, file, _raise_exceptions_for_missing_entries=False)

    try:
        if whole := find("model.safetensors"):
            return [whole]
        if index := find("model.safetensors.index.json"):
            shards = set(json.loads(Path(index).read_bytes())["weight_map"].values())
            return [str(cached_file(name, shard)) for shard in shards]
    except OSError as error:
        raise UserError(f"model.pretrained: could not get {name}'s weights ({error}).") from None
    raise UserError(
        f"model.pretrained: {name} has no model.safetensors. Load it once with transformers and "
        "PyTorch, call save_pretrained(FOLDER), and give that folder."
    )


def load_weights(name: str, architecture: Architecture, crossed: bool) -> dict[str, Any]:
    """Parameters for `GPT2`. Cross-attention starts as a copy of its layer's self-attention."""
    stored = {key.removeprefix("transformer."): value for key, value in _read(name).items()}
    # The two are tied, and some files keep only the head.
    if "lm_head.weight" in stored:
        stored.setdefault("wte.weight", stored["lm_head.weight"])

    def tensor(key: str) -> np.ndarray:
        if key not in stored:
            raise UserError(f"model.pretrained: {name}'s weights lack {key}. Is it a whole GPT-2?")
        return stored[key].astype(np.float32)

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


def _read(name: str) -> dict[str, np.ndarray]:
    try:
        return {key: value for file in find_weights(name) for key, value in load_file(file).items()}
    except SafetensorError as error:
        raise UserError(f"model.pretrained: {name}'s weights are damaged ({error}).") from None
