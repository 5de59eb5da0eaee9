"""What every export for transformers has: weights, a tokeniser and decoding rules."""

from typing import Any

from tokenizers import Tokenizer

from stylejax.decoding.search import Rules
from stylejax.methods.protocols import Export
from stylejax.methods.strategies import SearchConfig
from stylejax.trees import Tree, count


def whole_model(
    assets: Any, params: Tree, adapter: Tree, files: dict[str, Any], usage: str, **config: Any
) -> Export:
    """Returns a model with the adapter merged in. `config` overrides keys of its config.json."""
    config = assets.backbone.exported_config() | config | _end_ids(assets.prompt.end)
    tensors = assets.backbone.family.tensors(params, adapter)
    return Export(tensors, count(params), files | {"config.json": config}, usage)


def text_files(
    tokeniser: Tokenizer, decode: SearchConfig, rules: Rules, **tokeniser_config: Any
) -> dict[str, Any]:
    """Returns the files that say how to tokenise a prompt and how to decode a reply."""
    end = tokeniser.id_to_token(rules.end)
    beams = {"num_beams": decode.beams, "length_penalty": decode.length_penalty}
    strategies: Any = {"sample": sampling(decode), "beam": {**beams, "early_stopping": "never"}}
    return {
        "tokenizer.json": tokeniser.to_str().encode(),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "pad_token": end,
            **tokeniser_config,
            "eos_token": end,
            "model_input_names": ["input_ids", "attention_mask"],
            "padding_side": "left",
            "clean_up_tokenization_spaces": False,
        },
        "generation_config.json": {
            "do_sample": decode.strategy == "sample",
            **strategies.get(decode.strategy, {}),
            "min_new_tokens": decode.min_length,
            "max_new_tokens": rules.max_length,
            "no_repeat_ngram_size": decode.no_repeat_ngram,
            "suppress_tokens": list(rules.banned),
            **_end_ids(rules.end),
        },
    }


def sampling(decode: SearchConfig) -> dict[str, float]:
    """Returns the settings of a sampler. A temperature of 0 stands for the other strategies."""
    temperature = decode.temperature if decode.strategy == "sample" else 0
    return {"temperature": temperature, "top_k": decode.top_k or 0, "top_p": decode.top_p}


def _end_ids(end: int) -> dict[str, int]:
    return {"eos_token_id": end, "pad_token_id": end}
