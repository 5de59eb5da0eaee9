"""One transformer layer, of any `Architecture`."""

import functools
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stylejax.data.batching.layout import Layout
from stylejax.models.transformer import unstacked
from stylejax.models.transformer.architecture import DENSES, INITIAL_STD, Architecture
from stylejax.models.transformer.attention import (
    Heads,
    Listed,
    Memory,
    Rotation,
    Seen,
    attend,
    to_heads,
)
from stylejax.models.transformer.lora import ADAPTER, block_diagonal
from stylejax.precision import product

# What the backward pass keeps. All else is quicker to compute again than to store.
KEPT = "kept"


class Encoded(NamedTuple):
    """A source's last states. With `normalise`, each block treats them as its own inputs."""

    states: Listed
    layout: Layout
    normalise: bool


class Shared(NamedTuple):
    """What every layer of one pass is given.

    A source is read by cross-attention or, given a `style`, by style routing (Zheng et al. 2021).
    `dropout` has a key for each token, and `gates` say how much of each rank of an adapter it has.
    """

    layout: Layout
    visible: Bool[Array, "rows queries keys"]
    turn: Rotation | None
    past: list[Memory]
    source: Encoded | Memory | None
    style: Float[Array, "rows width"] | None
    dropout: PRNGKeyArray | None
    kernels: unstacked.Kernels | None = None
    gates: Float[Array, "tokens rank"] | None = None


class Dense(nn.Module):
    """Matrices side by side, and their adapter if there is one."""

    widths: tuple[int, ...]
    biased: bool

    @nn.compact
    def __call__(
        self,
        inputs: Listed,
        layout: Layout,
        layer: Array | int = 0,
        kernels: unstacked.Kernels | None = None,
        gates: Float[Array, "tokens rank"] | None = None,
    ) -> Listed:
        """Any `kernels` hold its own, laid out for decoding."""
        shape = inputs.shape[1], sum(self.widths)
        kernel = self.param("kernel", nn.initializers.normal(INITIAL_STD), shape)
        if kernels:
            outputs = kernels[str(self.name)].multiply(layer, inputs)
        else:
            outputs = product("ti,io->to", inputs, kernel, layout.count)
        if self.has_variable(ADAPTER, "a"):
            a, b = self.variables[ADAPTER]["a"], self.variables[ADAPTER]["b"]
            low = checkpoint_name(product("ti,ir->tr", inputs, a), KEPT)
            low = low if gates is None else low * jnp.tile(gates, len(self.widths))
            outputs += product("tr,ro->to", low, block_diagonal(b, self.widths))
        if self.biased:
            outputs += self.param("bias", nn.initializers.zeros, shape[1])
        return checkpoint_name(outputs, KEPT)


class Block(nn.Module):
    architecture: Architecture
    crossed: bool
    dropout: float

    def setup(self) -> None:
        sizes = self.architecture
        self.attention_norm, self.feed_forward_norm = norm(sizes), norm(sizes)
        self.qkv, self.output, self.expand, self.contract = (
            Dense(sizes.outputs(name), name in sizes.biased) for name in DENSES
        )
        if self.crossed:
            self.cross_norm, biased = norm(sizes), "qkv" in sizes.biased
            self.cross_query = Dense((sizes.heads * sizes.head_width,), biased)
            self.cross_key_value = Dense((2 * sizes.key_value_heads * sizes.head_width,), biased)
            self.cross_output = Dense((sizes.width,), "output" in sizes.biased)

    def __call__(
        self, states: Listed, layer: Int[Array, ""], shared: Shared
    ) -> tuple[Listed, tuple[Heads, Heads]]:
        """The new states, and these tokens' keys and values."""
        layout, sizes = shared.layout, self.architecture
        given = layout, layer, shared.kernels, shared.gates
        heads = functools.partial(to_heads, layout=layout, width=sizes.head_width)

        def before(norm: nn.Module) -> Listed:
            return states if sizes.encoder else norm(states)

        def add(update: Listed, norm: nn.Module, site: int) -> Listed:
            total = states + drop(update, shared.dropout, 3 * layer + site, self.dropout)
            return norm(total) if sizes.encoder else total

        queries, keys, values = self._split(self.qkv(before(self.attention_norm), *given))
        own = heads(keys, turn=shared.turn), heads(values)
        seen = [Seen(*own, shared.visible), *map(_seen, shared.past)]
        mixed = attend(heads(queries, turn=shared.turn), seen, layer, layout)
        mixed = checkpoint_name(mixed, KEPT)
        if shared.style is None:
            update = self.output(mixed, *given)
        else:
            both = (mixed + self._read(heads(queries), layer, shared)) / 2
            update = (2 * self.output(both, *given) + shared.style[layout.row]) / 3
        states = add(update, self.attention_norm, 1)
        if self.crossed and shared.source is not None:
            queries = self.cross_query(before(self.cross_norm), *given)
            update = self.cross_output(self._read(heads(queries), layer, shared), *given)
            states = add(update, self.cross_norm, 2)
        hidden = _activate(self.expand(before(self.feed_forward_norm), *given), sizes)
        return add(self.contract(hidden, *given), self.feed_forward_norm, 3), own

    def remember(self, source: Encoded) -> tuple[Heads, Heads]:
        """A source's keys and values, for the cross-attention or else for the block's own."""
        states, layout, normalise = source
        if self.crossed:
            inputs = self.cross_norm(states) if normalise else states
            keys, values = jnp.split(self.cross_key_value(inputs, layout), 2, axis=-1)
        else:
            inputs = self.attention_norm(states) if normalise else states
            _, keys, values = self._split(self.qkv(inputs, layout))
        width = self.architecture.head_width
        return to_heads(keys, layout, width), to_heads(values, layout, width)

    def _split(self, qkv: Listed) -> list[Listed]:
        sizes = self.architecture
        edges = sizes.heads, sizes.heads + sizes.key_value_heads
        return jnp.split(qkv, [sizes.head_width * at for at in edges], -1)

    def _read(self, queries: Heads, layer: Int[Array, ""], shared: Shared) -> Listed:
        source = shared.source
        assert source is not None
        if isinstance(source, Memory):
            return attend(queries, [_seen(source)], layer, shared.layout)
        seen = Seen(*self.remember(source), source.layout.real[:, None])
        return attend(queries, [seen], layer, shared.layout)


def norm(sizes: Architecture) -> nn.Module:
    kind = nn.RMSNorm if sizes.norm == "rms" else nn.LayerNorm
    return kind(sizes.epsilon, use_fast_variance=False)


def drop(states: Listed, keys: PRNGKeyArray | None, site: Array | int, rate: float) -> Listed:
    """A token's mask depends on its own key and the site, and not on where it is listed."""
    if keys is None:
        return states

    def draw(key: PRNGKeyArray) -> Array:
        return jax.random.bernoulli(jax.random.fold_in(key, site), 1 - rate, states.shape[1:])

    return jnp.where(checkpoint_name(jax.vmap(draw)(keys), KEPT), states / (1 - rate), 0)


def _seen(memory: Memory) -> Seen:
    return Seen(memory.keys, memory.values, memory.real[:, None])


def _activate(hidden: Listed, sizes: Architecture) -> Listed:
    if sizes.activation == "swiglu":
        gate, signal = jnp.split(hidden, 2, axis=-1)
        return nn.silu(gate) * signal
    return nn.gelu(hidden, approximate=sizes.activation == "gelu_tanh")
