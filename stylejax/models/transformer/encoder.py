"""BERT (Devlin et al. 2019), with a head that gives each text one logit."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Float

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.layout import Layout, lay_out
from stylejax.models.transformer.decoder import Architecture, Attention, Listed


class Block(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, states: Listed, layout: Layout) -> Listed:
        sizes, attention = self.architecture, Attention(self.architecture, name="attention")
        states += attention(
            states, layout, attention.remember(states, layout), layout.real[:, None]
        )
        states = _norm(sizes, "attention_norm")(states)
        hidden = nn.gelu(nn.Dense(sizes.inner_width, name="expand")(states), approximate=False)
        states += nn.Dense(sizes.width, name="contract")(hidden)
        return _norm(sizes, "feed_forward_norm")(states)


class Bert(nn.Module):
    """It reads one segment, with no dropout."""

    architecture: Architecture

    @nn.compact
    def __call__(
        self, texts: Sentences, capacity: int | None = None
    ) -> Float[Array, "rows columns width"]:
        """The last layer's states. `capacity` is at least the number of real tokens."""
        sizes, tokens = self.architecture, jnp.asarray(texts.tokens)
        layout = lay_out(jnp.arange(tokens.shape[1]) < texts.lengths[:, None], capacity)
        states = nn.Embed(sizes.vocabulary_size, sizes.width, name="words")(layout.to_list(tokens))
        states += nn.Embed(sizes.positions, sizes.width, name="positions")(layout.column)
        states += self.param("segment", nn.initializers.zeros, sizes.width)
        states = _norm(sizes, "embedding_norm")(states)
        for at in range(sizes.layers):
            states = Block(sizes, name=f"blocks_{at}")(states, layout)
        return layout.to_rows(states)


class BertClassifier(nn.Module):
    architecture: Architecture

    @nn.compact
    def __call__(self, texts: Sentences, capacity: int | None = None) -> Float[Array, " rows"]:
        first = Bert(self.architecture, name="bert")(texts, capacity)[:, 0]
        pooled = jnp.tanh(nn.Dense(self.architecture.width, name="pooler")(first))
        return nn.Dense(1, name="head")(pooled)[:, 0]


def _norm(sizes: Architecture, name: str) -> nn.LayerNorm:
    return nn.LayerNorm(sizes.epsilon, use_fast_variance=False, name=name)
