"""BERT (Devlin et al. 2019), and so MiniLM, and RoBERTa (Liu et al. 2019)."""

from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.families.base import Family, HubConfig


def architecture(config: HubConfig) -> Architecture:
    width, heads = config["hidden_size"], config["num_attention_heads"]
    # RoBERTa counts its positions on from the padding token's id.
    offset = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    return Architecture(
        vocabulary_size=config["vocab_size"],
        positions=config["max_position_embeddings"] - offset,
        position_offset=offset,
        width=width,
        inner_width=config["intermediate_size"],
        layers=config["num_hidden_layers"],
        heads=heads,
        key_value_heads=heads,
        head_width=width // heads,
        epsilon=config["layer_norm_eps"],
        activation="gelu",
        encoder=True,
        fused_qkv=False,
        token_types=config["type_vocab_size"],
    )


_LAYER = "encoder.layer.{}"

BERT = Family(
    architecture,
    fixed={"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False},
    names={
        "embed_tokens": "embeddings.word_embeddings",
        "embed_positions": "embeddings.position_embeddings",
        "embed_token_types": "embeddings.token_type_embeddings",
        "norm": "embeddings.LayerNorm",
        "q_proj": f"{_LAYER}.attention.self.query",
        "k_proj": f"{_LAYER}.attention.self.key",
        "v_proj": f"{_LAYER}.attention.self.value",
        "o_proj": f"{_LAYER}.attention.output.dense",
        "attention_norm": f"{_LAYER}.attention.output.LayerNorm",
        "up_proj": f"{_LAYER}.intermediate.dense",
        "down_proj": f"{_LAYER}.output.dense",
        "mlp_norm": f"{_LAYER}.output.LayerNorm",
    },
    prefix="bert.",
)
ROBERTA = BERT._replace(prefix="roberta.")
