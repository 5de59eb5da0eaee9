"""A pretrained BERT's sizes, tokeniser and weights."""

import functools
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stylejax.models.transformer.decoder import INITIAL_SPREAD, Architecture
from stylejax.models.transformer.hub import Family

BERT = Family(
    key="judge.pretrained",
    title="BERT",
    model_type="bert",
    fixed={"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False},
    examples="google-bert/bert-base-cased or google-bert/bert-base-uncased",
)


def load_architecture(name: str) -> Architecture:
    from transformers import BertConfig

    config: Any = BertConfig.from_dict(BERT.config(name))
    return Architecture(
        vocabulary_size=config.vocab_size,
        positions=config.max_position_embeddings,
        width=config.hidden_size,
        inner_width=config.intermediate_size,
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        epsilon=config.layer_norm_eps,
    )


def load_tokeniser(name: str) -> Tokenizer:
    return BERT.tokeniser(name, "cls_token_id").backend_tokenizer


def load_weights(name: str, sizes: Architecture, random: np.random.Generator) -> dict[str, Any]:
    """Parameters for `BertClassifier`. The head is new, and so is the pooler if it is missing."""
    # The first BERTs named a norm's parameters as TensorFlow does.
    stored = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for key, value in BERT.weights(name).items()
    }
    tensor = functools.partial(BERT.tensor, name, stored)

    def norm(key: str) -> dict[str, np.ndarray]:
        return {"scale": tensor(f"{key}.LayerNorm.weight"), "bias": tensor(f"{key}.LayerNorm.bias")}

    def dense(*keys: str) -> dict[str, np.ndarray]:
        return {
            "kernel": np.hstack([tensor(f"{key}.weight").T for key in keys]),
            "bias": np.hstack([tensor(f"{key}.bias") for key in keys]),
        }

    def fresh(width: int) -> dict[str, np.ndarray]:
        kernel = INITIAL_SPREAD * random.standard_normal((sizes.width, width), np.float32)
        return {"kernel": kernel, "bias": np.zeros(width, np.float32)}

    def block(key: str) -> dict[str, Any]:
        return {
            "attention": {
                "query": dense(f"{key}.attention.self.query"),
                "key_value": dense(f"{key}.attention.self.key", f"{key}.attention.self.value"),
                "output": dense(f"{key}.attention.output.dense"),
            },
            "attention_norm": norm(f"{key}.attention.output"),
            "expand": dense(f"{key}.intermediate.dense"),
            "contract": dense(f"{key}.output.dense"),
            "feed_forward_norm": norm(f"{key}.output"),
        }

    bert = {
        "words": {"embedding": tensor("embeddings.word_embeddings.weight")},
        "positions": {"embedding": tensor("embeddings.position_embeddings.weight")},
        "segment": tensor("embeddings.token_type_embeddings.weight")[0],
        "embedding_norm": norm("embeddings"),
        **{f"blocks_{at}": block(f"encoder.layer.{at}") for at in range(sizes.layers)},
    }
    pooler = dense("pooler.dense") if "pooler.dense.weight" in stored else fresh(sizes.width)
    return {"bert": bert, "pooler": pooler, "head": fresh(1)}
