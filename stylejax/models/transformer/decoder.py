"""GPT-2, with a key-value cache and optional cross-attention. It reads tokens as a `Layout`."""

import dataclasses
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stylejax.data.batching.layout import Layout
from stylejax.precision import matmul, product, scores

INITIAL_SPREAD = 0.02

Listed = Float[Array, "tokens width"]
Heads = Float[Array, "rows heads columns head"]


@dataclasses.dataclass(frozen=True)
class Architecture:
    vocabulary_size: int
    positions: int
    width: int
    inner_width: int
    layers: int
    heads: int
    epsilon: float = 1e-5


class Memory(NamedTuple):
    """Each layer's keys and values, and which of their columns hold a real token.

    A source's memory has a `style` if it is to be read by style routing (Zheng et al. 2021).
    """

    layers: list[tuple[Heads, Heads]]
    real: Bool[Array, "rows columns"]
    style: Float[Array, "rows width"] | None = None


class Cache(NamedTuple):
    """Self-attention's memory. Every row writes at column `filled`, whatever its own length."""

    memory: Memory
    filled: Int[Array, ""]


class Attention(nn.Module):
    architecture: Architecture

    def setup(self) -> None:
        width = self.architecture.width
        self.query, self.key_value, self.output = _dense(width), _dense(2 * width), _dense(width)

    def __call__(
        self,
        inputs: Listed,
        layout: Layout,
        keys_and_values: tuple[Heads, Heads],
        visible: Bool[Array, "rows queries keys"],
    ) -> Listed:
        queries, (keys, values) = self._split(self.query(inputs), layout), keys_and_values
        affinity = product("rhqd,rhkd->rhqk", queries, keys) * queries.shape[-1] ** -0.5
        # Not -inf: a padding query may see nothing at all.
        weights = nn.softmax(jnp.where(visible[:, None], affinity, jnp.finfo(affinity.dtype).min))
        mixed = product("rhqk,rhkd->rqhd", weights, values)
        return self.output(layout.to_list(mixed.reshape(*layout.real.shape, -1)))

    def remember(self, inputs: Listed, layout: Layout) -> tuple[Heads, Heads]:
        keys, values = jnp.split(self.key_value(inputs), 2, axis=-1)
        return self._split(keys, layout), self._split(values, layout)

    def _split(self, listed: Listed, layout: Layout) -> Heads:
        rows = layout.to_rows(listed)
        return rows.reshape(*rows.shape[:2], self.architecture.heads, -1).swapaxes(1, 2)


class Block(nn.Module):
    architecture: Architecture
    crossed: bool

    def setup(self) -> None:
        sizes = self.architecture
        self.attention_norm, self.attention = _norm(sizes), Attention(sizes)
        if self.crossed:
            self.cross_norm, self.cross = _norm(sizes), Attention(sizes)
        self.feed_forward_norm = _norm(sizes)
        self.expand, self.contract = _dense(sizes.inner_width), _dense(sizes.width)

    def __call__(
        self,
        states: Listed,
        layout: Layout,
        visible: Bool[Array, "rows queries keys"],
        past: tuple[tuple[Heads, Heads], Array] | None,
        source: tuple[tuple[Heads, Heads], Array, Array | None] | None,
        kept: Float[Array, "tokens 3 width"] | None,
    ) -> tuple[Listed, tuple[Heads, Heads]]:
        """`past` is a cache and where to write in it. `source` is one layer of a `Memory`."""

        def drop(update: Listed, site: int) -> Listed:
            return update if kept is None else update * kept[:, site]

        inputs = self.attention_norm(states)
        own = self.attention.remember(inputs, layout)
        if past is not None:
            cached, filled = past
            write = jax.lax.dynamic_update_slice_in_dim
            own = jax.tree.map(lambda old, new: write(old, new, filled, axis=2), cached, own)
        update = self.attention(inputs, layout, own, visible)
        if source is not None and source[2] is not None:
            read = self.attention(inputs, layout, source[0], source[1][:, None])
            update = (update + read + source[2][layout.row]) / 3
        states += drop(update, 0)
        if source is not None and self.crossed:
            memory, real, _ = source
            states += drop(self.cross(self.cross_norm(states), layout, memory, real[:, None]), 1)
        hidden = nn.gelu(self.expand(self.feed_forward_norm(states)), approximate=True)
        return states + drop(self.contract(hidden), 2), own

    def remember(self, states: Listed, layout: Layout, normalise: bool) -> tuple[Heads, Heads]:
        """A source's keys and values, for the cross-attention or else for the block's own."""
        if self.crossed:
            return self.cross.remember(self.cross_norm(states) if normalise else states, layout)
        return self.attention.remember(self.attention_norm(states) if normalise else states, layout)


class GPT2(nn.Module):
    architecture: Architecture
    crossed: bool = False
    dropout: float = 0.0
    remat: bool = False

    def setup(self) -> None:
        sizes, spread = self.architecture, nn.initializers.normal(INITIAL_SPREAD)
        self.words = self.param("words", spread, (sizes.vocabulary_size, sizes.width))
        self.positions = self.param("positions", spread, (sizes.positions, sizes.width))
        block = nn.remat(Block) if self.remat else Block
        self.blocks = [block(sizes, self.crossed) for _ in range(sizes.layers)]
        self.final_norm = _norm(sizes)

    def __call__(
        self,
        embedded: Listed,
        layout: Layout,
        cache: Cache | None = None,
        source: Memory | None = None,
        keys: PRNGKeyArray | None = None,
        final_norm: bool = True,
    ) -> tuple[Listed, Cache]:
        """The last layer's states, and the cache with these tokens in it.

        Positions count real tokens only, so padding may stand anywhere. `keys`, one per row, turn
        on dropout.
        """
        real, filled = layout.real, jnp.int32(0)
        if cache is not None:
            filled = cache.filled
            real = jax.lax.dynamic_update_slice_in_dim(cache.memory.real, real, filled, axis=1)
        columns = filled + jnp.arange(layout.real.shape[1])
        visible = real[:, None] & (jnp.arange(real.shape[1]) <= columns[:, None])
        position = layout.to_list(jnp.maximum(visible.sum(-1) - 1, 0))

        states = embedded + jnp.asarray(self.positions)[position]
        kept = self._draw_masks(keys, layout.row, position)
        states = states if kept is None else states * kept[:, -1]
        layers = []
        for at, block in enumerate(self.blocks):
            states, own = block(
                states,
                layout,
                visible,
                None if cache is None else (cache.memory.layers[at], filled),
                None if source is None else (source.layers[at], source.real, source.style),
                None if kept is None else kept[:, 3 * at : 3 * at + 3],
            )
            layers.append(own)
        states = self.final_norm(states) if final_norm else states
        return states, Cache(Memory(layers, real), filled + len(columns))

    def embed(self, tokens: Int[Array, " tokens"]) -> Listed:
        return jnp.asarray(self.words)[tokens]

    def logits(self, states: Listed) -> Float[Array, "tokens vocabulary"]:
        return scores(states, self.words)

    def log_probability(
        self, states: Listed, wanted: Int[Array, " tokens"], smoothing: float = 0
    ) -> Array:
        """With `smoothing`, that share of it is the mean over all words."""
        # Picking the wanted logit out of all logits would cost a second array of their size in
        # the backward pass.
        aim = self.embed(wanted)
        if smoothing:
            aim += smoothing * (jnp.mean(self.words, axis=0) - aim)
        return product("td,td->t", states, aim) - nn.logsumexp(self.logits(states), axis=-1)

    def remember(self, states: Listed, layout: Layout, normalise: bool) -> Memory:
        """A source's memory. With `normalise`, each block treats it as it does its own inputs."""
        layers = [block.remember(states, layout, normalise) for block in self.blocks]
        return Memory(layers, layout.real)

    def empty_cache(self, rows: int, columns: int) -> Cache:
        sizes = self.architecture
        zeros = jnp.zeros((rows, sizes.heads, columns, sizes.width // sizes.heads))
        memory = Memory([(zeros, zeros)] * sizes.layers, jnp.zeros((rows, columns), bool))
        return Cache(memory, jnp.int32(0))

    def _draw_masks(self, keys: PRNGKeyArray | None, row: Array, position: Array) -> Array | None:
        """Each token's masks for the embedding and every residual branch, wherever it is listed."""
        if keys is None or not self.dropout:
            return None
        shape, keep = (3 * self.architecture.layers + 1, self.architecture.width), 1 - self.dropout

        def draw(key: PRNGKeyArray, position: Array) -> Array:
            return jax.random.bernoulli(jax.random.fold_in(key, position), keep, shape)

        return jax.vmap(draw)(keys[row], position) / keep


def _dense(width: int) -> nn.Dense:
    return nn.Dense(width, kernel_init=nn.initializers.normal(INITIAL_SPREAD), dot_general=matmul)


def _norm(sizes: Architecture) -> nn.LayerNorm:
    return nn.LayerNorm(sizes.epsilon, use_fast_variance=False)
