"""What every export for transformers has: weights, a tokeniser and decoding rules."""

import json
from typing import Any

from tokenizers import Tokenizer

from stylejax.decoding.search import Rules
from stylejax.methods.base import Export
from stylejax.methods.strategies import SearchConfig
from stylejax.models.transformer.backbone import Backbone
from stylejax.trees import Tree, count


def whole_model(
    backbone: Backbone,
    params: Tree,
    adapter: Tree,
    files: dict[str, bytes],
    usage: str,
    **config: Any,
) -> Export:
    """Returns a model with the adapter merged in. `config` overrides keys of its config.json."""
    files = files | {"config.json": as_json(backbone.exported_config() | config)}
    return Export(backbone.family.tensors(params, adapter), count(params), files, usage)


def text_files(
    tokeniser: Tokenizer, decode: SearchConfig, rules: Rules, **tokeniser_config: Any
) -> dict[str, bytes]:
    """Returns the files that say how to tokenise a prompt and how to decode a reply."""
    end = tokeniser.id_to_token(rules.end)
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": end,
        **tokeniser_config,
        "eos_token": end,
        "model_input_names": ["input_ids", "attention_mask"],
        "padding_side": "left",
        "clean_up_tokenization_spaces": False,
    }
    return {
        "tokenizer.json": tokeniser.to_str().encode(),
        "tokenizer_config.json": as_json(settings),
        "generation_config.json": as_json(_generation_config(decode, rules)),
    }


def end_ids(end: int) -> dict[str, int]:
    return {"eos_token_id": end, "pad_token_id": end}


def as_json(settings: dict[str, Any]) -> bytes:
    return (json.dumps(settings, indent=2) + "\n").encode()


def sampling(decode: SearchConfig) -> dict[str, float]:
    """Returns the settings of a sampler. A temperature of 0 stands for the other strategies."""
    temperature = decode.temperature if decode.strategy == "sample" else 0
    return {"temperature": temperature, "top_k": decode.top_k or 0, "top_p": decode.top_p}


def _generation_config(decode: SearchConfig, rules: Rules) -> dict[str, Any]:
    strategies: dict[str, dict[str, Any]] = {
        "greedy": {},
        "sample": sampling(decode),
        "beam": {
            "num_beams": decode.beams,
            "length_penalty": decode.length_penalty,
            "early_stopping": "never",
        },
    }
    return {
        "do_sample": decode.strategy == "sample",
        **strategies[decode.strategy],
        "min_new_tokens": decode.min_length,
        "max_new_tokens": rules.max_length,
        "no_repeat_ngram_size": decode.no_repeat_ngram,
        "suppress_tokens": list(rules.banned),
        **end_ids(rules.end),
    }
