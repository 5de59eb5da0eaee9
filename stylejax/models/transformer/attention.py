"""Attention between listed tokens, with grouped queries, rotary positions and a cache."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batching.layout import Layout
from stylejax.models.transformer.architecture import Architecture
from stylejax.precision import product

Listed = Float[Array, "tokens width"]
Heads = Float[Array, "rows heads columns head"]
Rotation = tuple[Float[Array, "tokens 1 head"], Float[Array, "tokens 1 head"]]


class Memory(NamedTuple):
    """Every layer's keys and values, and which of their columns hold a real token."""

    keys: Float[Array, "rows layers heads columns head"]
    values: Float[Array, "rows layers heads columns head"]
    real: Bool[Array, "rows columns"]

    def layer(self, at: Int[Array, ""]) -> tuple[Heads, Heads]:
        return self.keys[:, at], self.values[:, at]


class Cache(NamedTuple):
    """Self-attention's memory. Every row writes at column `filled`, whatever its own length."""

    memory: Memory
    filled: Int[Array, ""]

    @classmethod
    def empty(cls, sizes: Architecture, rows: int, columns: int) -> "Cache":
        zeros = jnp.zeros((rows, sizes.layers, sizes.key_value_heads, columns, sizes.head_width))
        return cls(Memory(zeros, zeros, jnp.zeros((rows, columns), bool)), jnp.int32(0))

    def write(self, layer: Int[Array, ""], keys: Heads, values: Heads) -> "Cache":
        def put(old: Array, new: Heads) -> Array:
            return jax.lax.dynamic_update_slice(old, new[:, None], (0, layer, 0, self.filled, 0))

        old = self.memory
        return self._replace(memory=Memory(put(old.keys, keys), put(old.values, values), old.real))


def rotation(sizes: Architecture, positions: Int[Array, " tokens"]) -> Rotation | None:
    """The cosines and signed sines by which a head's two halves turn into each other."""
    if not sizes.rotary:
        return None
    angles = positions[:, None, None] * np.array(sizes.rotary, np.float32)
    cos, sin = sizes.rotary_scale * jnp.cos(angles), sizes.rotary_scale * jnp.sin(angles)
    return jnp.concatenate([cos, cos], -1), jnp.concatenate([-sin, sin], -1)


def to_heads(listed: Listed, layout: Layout, width: int, turn: Rotation | None = None) -> Heads:
    heads = listed.reshape(len(listed), -1, width)
    if turn is not None:
        heads = heads * turn[0] + jnp.roll(heads, width // 2, axis=-1) * turn[1]
    return layout.to_rows(heads).swapaxes(1, 2)


def attend(
    queries: Heads,
    keys: Heads,
    values: Heads,
    visible: Bool[Array, "rows queries keys"],
    layout: Layout,
) -> Listed:
    """Adjacent query heads share a head of keys and values."""
    rows, heads, columns, width = queries.shape
    grouped = queries.reshape(rows, keys.shape[1], -1, width)
    affinity = product("rhqd,rhkd->rhqk", grouped, keys).reshape(rows, heads, columns, -1)
    # Not -inf: a padding query may see nothing at all.
    affinity = jnp.where(visible[:, None], affinity * width**-0.5, jnp.finfo(affinity.dtype).min)
    weights = jax.nn.softmax(affinity).reshape(*grouped.shape[:3], -1)
    mixed = product("rhqk,rhkd->rhqd", weights, values).reshape(queries.shape)
    return layout.to_list(mixed.swapaxes(1, 2)).reshape(len(layout.row), -1)
