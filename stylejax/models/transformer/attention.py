"""Attention between listed tokens, with grouped queries, rotary positions and a cache."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batching.layout import Layout
from stylejax.models.transformer.architecture import Architecture
from stylejax.precision import precision, product

Listed = Float[Array, "tokens width"]
Heads = Float[Array, "rows heads columns head"]
Stacked = Float[Array, "layers rows heads columns head"]
Rotation = tuple[Float[Array, "tokens 1 head"], Float[Array, "tokens 1 head"]]

# On a CPU, long rows attend in so many groups, each over one of these shares of the columns.
_GROUPS, _SHARES, _SHORT = 4, (0.5, 0.7, 1), 64


class Memory(NamedTuple):
    """Every layer's keys and values, and which of their columns hold a real token.

    Taking a layer out of one array would copy it, which on a CPU costs twice what reading it does.
    So there each layer has an array of its own, and elsewhere all are in one. A single row of
    keys and values may serve every row of `real`.
    """

    keys: list[Float[Array, "rows layers heads columns head"]]
    values: list[Float[Array, "rows layers heads columns head"]]
    real: Bool[Array, "rows columns"]

    @classmethod
    def of(cls, keys: Stacked, values: Stacked, real: Bool[Array, "rows columns"]) -> "Memory":
        count = len(keys) if jax.default_backend() == "cpu" else 1
        split = functools.partial(jnp.split, indices_or_sections=count, axis=1)
        return cls(split(keys.swapaxes(0, 1)), split(values.swapaxes(0, 1)), real)


class Cache(NamedTuple):
    """Self-attention's memory. Every row writes at column `filled`, whatever its own length."""

    memory: Memory
    filled: Int[Array, ""]

    @classmethod
    def empty(cls, sizes: Architecture, rows: int, columns: int) -> "Cache":
        zeros = jnp.zeros((sizes.layers, rows, sizes.key_value_heads, columns, sizes.head_width))
        return cls(Memory.of(zeros, zeros, jnp.zeros((rows, columns), bool)), jnp.int32(0))

    def extend(self, new: Memory) -> "Cache":
        def put(old: Array, new: Array) -> Array:
            return jax.lax.dynamic_update_slice_in_dim(old, new, self.filled, min(3, old.ndim - 1))

        return Cache(jax.tree.map(put, self.memory, new), self.filled + new.real.shape[1])


class Seen(NamedTuple):
    """Keys and values that queries attend to: a pair of `Heads`, or one layer of a `Memory`."""

    keys: Heads | list[Array]
    values: Heads | list[Array]
    visible: Bool[Array, "rows queries keys"]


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


def attend(queries: Heads, seen: Sequence[Seen], layer: Int[Array, ""], layout: Layout) -> Listed:
    """To all of `seen` at once. Adjacent query heads share a head of keys and values."""
    if jax.default_backend() != "cpu":
        mixed = _fused(queries, seen, layer)
    elif len(seen) == 1 and in_groups(*seen[0].visible.shape[:2]):
        mixed = _grouped(queries, seen[0], layer)
    else:
        mixed = _in_place(queries, seen, layer)
    return layout.to_list(mixed.swapaxes(1, 2)).reshape(len(layout.row), -1)


def in_groups(rows: int, columns: int) -> bool:
    """Whether causal self-attention would skip the padding that ends a group of such rows."""
    return jax.default_backend() == "cpu" and columns > _SHORT and not rows % _GROUPS


def _grouped(queries: Heads, own: Seen, layer: Int[Array, ""]) -> Heads:
    columns = queries.shape[2]
    widths = [math.ceil(share * columns) for share in _SHARES]

    def first(width: int, queries: Heads, keys: Heads, values: Heads, visible: Array) -> Heads:
        kept = Seen(keys[:, :, :width], values[:, :, :width], visible[:, :width, :width])
        mixed = _in_place(queries[:, :, :width], [kept], layer)
        return jnp.pad(mixed, ((0, 0), (0, 0), (0, columns - width), (0, 0)))

    # Or else the gradient would keep arrays for every branch.
    branches = [jax.checkpoint(functools.partial(first, it), prevent_cse=False) for it in widths]

    def group(rows: tuple[Array, ...]) -> Heads:
        overflows = [rows[-1][:, -1, width:].any() for width in widths[:-1]]
        return jax.lax.switch(sum(overflows), branches, *rows)

    groups = jax.tree.map(lambda it: it.reshape(_GROUPS, -1, *it.shape[1:]), (queries, *own))
    return jax.lax.map(group, groups).reshape(queries.shape)


def _fused(queries: Heads, seen: Sequence[Seen], layer: Int[Array, ""]) -> Heads:
    rows, _, columns, _ = queries.shape

    def joined(parts: Sequence[Heads | list[Array]]) -> Heads:
        own = [it[0][:, layer] if isinstance(it, list) else it for it in parts]
        return jnp.concatenate([jnp.broadcast_to(it, (rows, *it.shape[1:])) for it in own], 2)

    keys, values, visible = zip(*seen, strict=True)
    mask = jnp.concatenate(
        [jnp.broadcast_to(it, (rows, columns, it.shape[2])) for it in visible], 2
    )
    given = [
        it.swapaxes(1, 2).astype(precision.value) for it in (queries, *map(joined, (keys, values)))
    ]
    with jax.default_matmul_precision(precision.value):
        mixed = jax.nn.dot_product_attention(given[0], given[1], given[2], mask=mask[:, None])
    return mixed.swapaxes(1, 2).astype(jnp.float32)


def _in_place(queries: Heads, seen: Sequence[Seen], layer: Int[Array, ""]) -> Heads:
    """Joining the keys would copy a cache for every token, which a CPU cannot afford."""
    rows, heads, columns, width = queries.shape

    def times(spec: str, own: Array, theirs: Heads | list[Array]) -> Array:
        if not isinstance(theirs, list):
            grouped = own.reshape(rows, theirs.shape[1], -1, own.shape[-1])
            if len(theirs) < rows:
                spec, theirs = spec.replace(",r", ","), theirs[0]
            return product(spec, grouped, theirs).reshape(rows, heads, columns, -1)
        array, within = jnp.divmod(layer, theirs[0].shape[1])
        # It is traced once for all the arrays.
        read = jax.jit(lambda own, it, within: times(spec, own, it[:, within]))
        return jax.lax.switch(array, [functools.partial(read, own, it, within) for it in theirs])

    # Not -inf: a padding query may see nothing at all.
    lowest, queries = jnp.finfo(queries.dtype).min, queries * width**-0.5
    affinities = [
        jnp.where(visible[:, None], times("rhqd,rhkd->rhqk", queries, keys), lowest)
        for keys, _, visible in seen
    ]
    edges = np.cumsum([each.shape[-1] for each in affinities[:-1]], dtype=int)
    weights = jnp.split(jax.nn.softmax(jnp.concatenate(affinities, -1)), edges, -1)
    mixed = [times("rhqk,rhkd->rhqd", it, of.values) for it, of in zip(weights, seen, strict=True)]
    return functools.reduce(jnp.add, mixed)
