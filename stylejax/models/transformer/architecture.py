"""Everything in which one transformer differs from another, and the parameters that follow."""

import dataclasses
from typing import Literal, NamedTuple

from stylejax.trees import Tree

INITIAL_STD = 0.02


class LayerAttention(NamedTuple):
    """How one layer attends.

    `rope` has the frequencies of its rotary position embedding, if it has one, and `rope_scale`
    multiplies the rotated queries and keys. With a sliding `window`, a token sees only that many
    of the latest tokens, itself included.
    """

    rope: tuple[float, ...] = ()
    rope_scale: float = 1.0
    window: int | None = None


@dataclasses.dataclass(frozen=True)
class Architecture:
    """A transformer's sizes and options. The options' defaults are GPT-2's."""

    vocabulary_size: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    key_value_heads: int
    head_width: int
    # An entry for each layer. A model with none has learnt position embeddings.
    attention: tuple[LayerAttention, ...] = ()
    # The factor on attention's logits. By default it is `head_width ** -0.5`.
    attention_scale: float | None = None
    # Whether queries, keys and values come from one matrix, `qkv_proj`.
    fused_qkv: bool = True
    # Whether each head's queries and keys are normalised, before RoPE.
    qk_norm: bool = False
    norm: Literal["layer", "rms"] = "layer"
    epsilon: float = 1e-5
    # It is added to every norm's stored weight.
    norm_offset: float = 0.0
    # Whether the outputs of attention and of the MLP are normalised, as well as their inputs.
    output_norms: bool = False
    activation: Literal["gelu_tanh", "gelu", "silu"] = "gelu_tanh"
    # Whether the MLP is `down(activation(gate(x)) * up(x))`, and not `down(activation(up(x)))`.
    gated: bool = False
    qkv_bias: bool = True
    output_bias: bool = True
    mlp_bias: bool = True
    embedding_scale: float = 1.0
    # Whether the token embeddings are also the output head.
    tied: bool = True
    # An encoder attends in both directions, and normalises after each residual sum.
    encoder: bool = False
    token_types: int = 0
    # So many rows of the learnt position embeddings come before the first token's.
    position_offset: int = 0

    def matrices(self) -> dict[str, tuple[int, int]]:
        """Returns the `[out, in]` shape of each of a layer's matrices, by name."""
        width, inner = self.width, self.inner_width
        queries, keys = self.heads * self.head_width, self.key_value_heads * self.head_width
        qkv = {"q_proj": queries, "k_proj": keys, "v_proj": keys}
        reading = {"qkv_proj": sum(qkv.values())} if self.fused_qkv else qkv
        reading |= dict.fromkeys(["gate_proj", "up_proj"] if self.gated else ["up_proj"], inner)
        writing = {"o_proj": (width, queries), "down_proj": (width, inner)}
        return {name: (outputs, width) for name, outputs in reading.items()} | writing

    def shapes(self) -> Tree:
        """Returns the shapes of a `Transformer`'s parameters, as `{module: {"weight", "bias"}}`."""

        def module(shape: tuple[int, ...], biased: bool = False) -> Tree:
            return {"weight": shape} | ({"bias": shape[:1]} if biased else {})

        def norms(names: list[str], width: int) -> Tree:
            return {name: module((width,), self.norm == "layer") for name in names}

        biases = dict.fromkeys(["gate_proj", "up_proj", "down_proj"], self.mlp_bias)
        biases["o_proj"] = self.output_bias
        layer = {
            name: module(shape, biases.get(name, self.qkv_bias))
            for name, shape in self.matrices().items()
        }
        layer |= norms(["attention_norm", "mlp_norm"], self.width)
        layer |= norms(["attention_output_norm", "mlp_output_norm"] * self.output_norms, self.width)
        layer |= norms(["q_norm", "k_norm"] * self.qk_norm, self.head_width)
        tables = {
            "embed_tokens": self.vocabulary_size,
            "embed_positions": 0 if self.attention else self.position_offset + self.positions,
            "embed_token_types": self.token_types,
            "lm_head": 0 if self.tied else self.vocabulary_size,
        }
        return {
            **{name: module((rows, self.width)) for name, rows in tables.items() if rows},
            **norms(["norm"], self.width),
            "layers": {str(index): layer for index in range(self.layers)},
        }
