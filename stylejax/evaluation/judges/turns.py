"""A relevance judge's model. It reads each turn alone, so one pass serves every pair it is in."""

from typing import Any, NamedTuple, Self

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from stylejax.data.batching.batches import Sentences
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.encoder import encode
from stylejax.precision import FLOAT32, matmul

# What a context's last turn, and each before it, weighs at the start of training.
_RECENCY = np.array([1, 0.5, 0.3], np.float32)
TURNS = len(_RECENCY)

# The heads are new and the encoder is not. Scaling their outputs makes them learn faster.
_HEAD_SCALE = 5


class Turn(NamedTuple):
    """`contexts` has what the turn adds to a context, as its last turn and as each earlier one."""

    reply: Float[Any, "... width"]
    contexts: Float[Any, "... turns width"]
    fluency: Float[Any, "..."]

    @classmethod
    def of(cls, outputs: Float[Any, "... outputs"]) -> Self:
        vectors = outputs[..., :-1].reshape(*outputs.shape[:-1], 1 + TURNS, -1)
        return cls(vectors[..., 0, :], vectors[..., 1:, :], outputs[..., -1])


class TurnEncoder(nn.Module):
    """Untrained, it is the encoder's mean over tokens in every role. See `Turn.of`."""

    architecture: Architecture

    @nn.compact
    def __call__(self, texts: Sentences, capacity: int | None = None) -> Float[Array, "rows all"]:
        states = encode(self, texts, capacity)
        rows, _, width = states.shape

        def head(inputs: Array, outputs: int, name: str) -> Array:
            zeros = nn.initializers.zeros
            dense = nn.Dense(outputs, kernel_init=zeros, precision=FLOAT32, name=name)
            return _HEAD_SCALE * dense(inputs)

        def hidden(pooled: Array, name: str) -> Array:
            dense = nn.Dense(width, dot_general=matmul, name=f"{name}_hidden")
            return nn.gelu(dense(pooled * (width / 3) ** 0.5))

        attention = jnp.where(texts.real()[..., None], head(states, 3, "pooling"), -1e9)
        pooled = jnp.einsum("rtp,rtw->prw", nn.softmax(attention, 1), states, precision=FLOAT32)
        reply, context, form = unit(pooled)
        reply += head(hidden(reply, "reply"), width, "reply") / width**0.5
        features = hidden(context, "context")
        shifts = head(features, TURNS * width, "context").reshape(rows, TURNS, width) / width**0.5
        weights = _RECENCY * jnp.exp(head(features, TURNS, "recency") / 4)
        contexts = weights[..., None] * (context[:, None] + shifts)
        # Most texts are fluent, so the logit starts there.
        fluency = 2 + head(hidden(form, "fluency"), 1, "fluency")
        return jnp.hstack([unit(reply), contexts.reshape(rows, -1), fluency])


def unit(vectors: Float[Any, "... width"]) -> Float[Any, "... width"]:
    # A conversation's first turn has an empty context, and sqrt has no gradient at 0.
    return vectors / ((vectors**2).sum(-1, keepdims=True) + 1e-12) ** 0.5


def shorten(row: list[int], length: int) -> list[int]:
    """A turn's start answers the one before, and its end asks for the next. The middle goes."""
    return row if len(row) <= length else row[: length // 2] + row[length // 2 - length :]
