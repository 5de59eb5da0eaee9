"""BERT (Devlin et al. 2019), and so MiniLM."""

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.family import Family, HubConfig


def architecture(config: HubConfig) -> Architecture:
    width, heads = config["hidden_size"], config["num_attention_heads"]
    return Architecture(
        vocabulary_size=config["vocab_size"],
        positions=config["max_position_embeddings"],
        width=width,
        inner_width=config["intermediate_size"],
        layers=config["num_hidden_layers"],
        heads=heads,
        key_value_heads=heads,
        head_width=width // heads,
        epsilon=config["layer_norm_eps"],
        activation="gelu",
        encoder=True,
        segments=config["type_vocab_size"],
    )


_LAYER = "encoder.layer.{}"

BERT = Family(
    architecture,
    fixed={"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False},
    names={
        "words": ("embeddings.word_embeddings",),
        "positions": ("embeddings.position_embeddings",),
        "segments": ("embeddings.token_type_embeddings",),
        "norm": ("embeddings.LayerNorm",),
        "blocks/qkv": tuple(f"{_LAYER}.attention.self.{it}" for it in ("query", "key", "value")),
        "blocks/output": (f"{_LAYER}.attention.output.dense",),
        "blocks/attention_norm": (f"{_LAYER}.attention.output.LayerNorm",),
        "blocks/expand": (f"{_LAYER}.intermediate.dense",),
        "blocks/contract": (f"{_LAYER}.output.dense",),
        "blocks/feed_forward_norm": (f"{_LAYER}.output.LayerNorm",),
    },
    prefix="bert.",
)
