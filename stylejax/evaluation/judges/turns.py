"""A relevance judge's model. It reads each turn alone, so one pass serves every pair it is in."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import regex
from jaxtyping import Array, Float

from stylejax.data.batching.batches import Sentences
from stylejax.evaluation.judges.encoder import Encoder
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
        """Splits the rows that a `TurnEncoder` gives."""
        vectors = outputs[..., :-1].reshape(*outputs.shape[:-1], 1 + TURNS, -1)
        return cls(vectors[..., 0, :], vectors[..., 1:, :], outputs[..., -1])


class TurnEncoder(nn.Module):
    """Gives each text a `Turn` as one row. Before training, each vector is BERT's mean state."""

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
        # For a GPU, XLA would fuse this norm with the concatenation, and then fail to compile that.
        reply = jax.lax.optimization_barrier(unit(reply))
        return jnp.hstack([reply, contexts.reshape(rows, -1), fluency])


def unit(vectors: Float[Any, "... width"]) -> Float[Any, "... width"]:
    # A conversation's first turn has an empty context, and sqrt has no gradient at 0.
    return vectors / ((vectors**2).sum(-1, keepdims=True) + 1e-12) ** 0.5


class TurnReader(Encoder):
    """Reads turns and compares them. A turn must have been read before it is compared."""

    network = TurnEncoder

    @staticmethod
    def shorten(row: list[int], length: int) -> list[int]:
        """Drops a turn's middle, since its start answers one turn and its end asks for the next."""
        return row if len(row) <= length else row[: length // 2] + row[length // 2 - length :]

    def turn(self, text: str) -> Turn:
        return Turn.of(self.outputs[text])

    def context(self, turns: Sequence[str]) -> Float[np.ndarray, " width"]:
        """Returns the vector whose product with a reply's says how well that reply fits."""
        latest = enumerate(reversed(turns[-TURNS:]))
        return unit(sum(self.turn(text).contexts[back] for back, text in latest))

    def likeness(self, turn: str, reply: str) -> list[float]:
        """Returns the shares of a reply's words and bigrams that a turn has, and their cosine."""
        grams = zip(words_and_bigrams(turn), words_and_bigrams(reply), strict=True)
        shares = [len(theirs & own) / max(len(own), 1) for theirs, own in grams]
        return [*shares, self.turn(turn).reply @ self.turn(reply).reply]


@functools.lru_cache(maxsize=2**14)
def words_and_bigrams(text: str) -> list[set[Any]]:
    words = regex.findall(r"[\w\p{So}][\w']*", text)
    return [set(words), set(pairwise(["", *words, ""]))]
