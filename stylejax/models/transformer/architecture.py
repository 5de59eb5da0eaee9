"""All that one transformer differs in from another. The defaults are GPT-2's."""

import dataclasses
from typing import Literal

INITIAL_STD = 0.02

# A block's matrices.
DENSES = ("qkv", "output", "expand", "contract")


@dataclasses.dataclass(frozen=True)
class Architecture:
    """`rotary` has the frequencies of rotary positions. Without any, positions are learnt.

    An `encoder` attends both ways, and normalises after each residual sum instead of before it.
    """

    vocabulary_size: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    key_value_heads: int
    head_width: int
    epsilon: float = 1e-5
    norm: Literal["layer", "rms"] = "layer"
    activation: Literal["gelu_tanh", "gelu", "swiglu"] = "gelu_tanh"
    biased: tuple[str, ...] = DENSES
    rotary: tuple[float, ...] = ()
    rotary_scale: float = 1.0
    tied: bool = True
    encoder: bool = False
    segments: int = 0

    def __post_init__(self) -> None:
        # JSON gives lists, and Flax must be able to hash a module's fields.
        for name in ("biased", "rotary"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def outputs(self, dense: str) -> tuple[int, ...]:
        """The widths of the matrices that one of `DENSES` holds side by side.

        Each is a matrix of its own to transformers and to an adapter. GPT-2, unlike Llama, has
        just one for queries, keys and values.
        """
        queries, keys = self.heads * self.head_width, self.key_value_heads * self.head_width
        if dense == "qkv":
            return (queries, keys, keys) if self.rotary or self.encoder else (queries + 2 * keys,)
        if dense == "expand":
            return (self.inner_width,) * (2 if self.activation == "swiglu" else 1)
        return (self.width,)
