"""Attention with grouped queries, its rotary position embedding, and the KV cache."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.models.transformer.architecture import LayerAttention
from stylejax.precision import precision, product

Heads = Float[Array, "rows heads time head_width"]

# One layer's keys and values.
KeyValue = tuple[Heads, Heads]

# One layer's keys and values for tokens that come before every row's own, such as a long system
# prompt. They are computed earlier, and held once however many rows there are.
Prefix = tuple[Float[Array, "heads time head_width"], Float[Array, "heads time head_width"]]

# Attention over more logits than this takes one row at a time, to bound its memory.
_MOST_LOGITS = 2**26


class KVCache(NamedTuple):
    """Every layer's keys and values. A row's first `lengths` columns are filled."""

    layers: list[KeyValue]
    lengths: Int[Array, " rows"]


def reserve(state: Any, columns: int) -> Any:
    """Returns a decoder's state with room for that many more tokens in each of its KV caches."""

    def widen(part: Any) -> Any:
        if not isinstance(part, KVCache):
            return part
        padding = (0, 0), (0, 0), (0, columns), (0, 0)
        return part._replace(layers=jax.tree.map(lambda old: jnp.pad(old, padding), part.layers))

    return jax.tree.map(widen, state, is_leaf=lambda part: isinstance(part, KVCache))


def append(cached: Heads, new: Heads, positions: Int[Array, " rows"]) -> Heads:
    """Writes one token of each row into a layer's cached keys or values."""
    cells = cached.at[jnp.arange(len(cached)), :, positions]
    return cells.set(new[:, :, 0], indices_are_sorted=True, unique_indices=True, mode="drop")


def rope(
    heads: Float[Array, "tokens heads head_width"],
    positions: Int[Array, " tokens"],
    time: int,
    layer: LayerAttention,
) -> Float[Array, "tokens heads head_width"]:
    """Rotates each head's two halves into each other, by its token's position (Su et al. 2021).

    The positions are below `time`. Their sines and cosines are looked up in a table, since XLA
    would otherwise compute them again for every head.
    """
    if not layer.rope:
        return heads
    angles = np.arange(time, dtype=np.float32)[:, None, None, None] * np.array(layer.rope, "f")
    tables = np.cos(angles), np.sin(angles) * np.array([[-1], [1]], "f")
    cos, sin = (jnp.take(layer.rope_scale * table, positions, 0, mode="clip") for table in tables)
    halves = heads.reshape(*heads.shape[:2], 2, -1)
    return (halves * cos + jnp.flip(halves, 2) * sin).reshape(heads.shape)


def attend(
    queries: Heads,
    keys: Heads,
    values: Heads,
    attention_mask: Bool[Array, "#rows queries keys"],
    prefix: Prefix | None = None,
) -> Heads:
    """Attends with queries that are already scaled. Adjacent heads share their keys and values.

    With a `prefix`, the mask's first columns are for its keys.
    """
    rows, heads, time, _ = queries.shape
    if rows > 1 and rows * heads * time * attention_mask.shape[2] > _MOST_LOGITS:
        masks = jnp.broadcast_to(attention_mask, (rows, *attention_mask.shape[1:]))
        each = [part[:, None] for part in (queries, keys, values, masks)]
        one_row = functools.partial(attend, prefix=prefix)
        return jax.lax.map(jax.checkpoint(lambda row: one_row(*row)[0]), each)
    grouped = queries.reshape(rows, keys.shape[1], -1, queries.shape[-1])
    logits = product("rhqd,rhkd->rhqk", grouped, keys)
    if prefix:
        logits = jnp.concatenate([product("rhqd,hkd->rhqk", grouped, prefix[0]), logits], -1)
    logits = logits.reshape(rows, heads, time, -1)
    # The mask is not -inf, since an empty row has no key to see.
    weights = jax.nn.softmax(jnp.where(attention_mask[:, None], logits, jnp.finfo("f").min))
    weights, shared = weights.reshape(*grouped.shape[:3], -1), prefix_length(prefix)
    mixed = product("rhqk,rhkd->rhqd", weights[..., shared:], values)
    if prefix:
        mixed += product("rhqk,hkd->rhqd", weights[..., :shared], prefix[1])
    return mixed.reshape(queries.shape)


def prefix_length(prefix: Prefix | None) -> int:
    return prefix[0].shape[1] if prefix else 0


def attend_causally(
    queries: Heads,
    keys: Heads,
    values: Heads,
    window: int | None,
    prefix: Prefix | None = None,
    positions: Int[Array, " rows"] | None = None,
) -> Heads:
    """Attends to the keys up to each query's own position.

    The queries are of whole sequences, unless each row has a single one at its `positions`.
    """
    if positions is None and not prefix and _has_cudnn(queries.shape[-1]):
        # cuDNN has no gradient at an odd length. No real query sees a key that is added at the end.
        even = (0, 0), (0, 0), (0, keys.shape[2] % 2), (0, 0)
        parts = (jnp.pad(part, even) for part in (queries, keys, values))
        outputs = jax.nn.dot_product_attention(
            *(part.swapaxes(1, 2).astype(jnp.bfloat16) for part in parts),
            scale=1.0,
            is_causal=True,
            local_window_size=(window - 1, 0) if window and window < keys.shape[2] else None,
            implementation="cudnn",
        )
        return outputs[:, : keys.shape[2]].swapaxes(1, 2).astype(jnp.float32)
    columns = jnp.arange(-prefix_length(prefix), keys.shape[2])
    own = jnp.arange(keys.shape[2])[None] if positions is None else positions[:, None]
    distance = own[..., None] - columns
    attention_mask = (distance >= 0) & (distance < (window or len(columns)))
    return attend(queries, keys, values, attention_mask, prefix)


def _has_cudnn(head_width: int) -> bool:
    """Says whether cuDNN's flash attention can run: in bfloat16, on an Ampere or later GPU."""
    capability = str(getattr(jax.local_devices()[0], "compute_capability", ""))
    ampere = capability.replace(".", "").isdigit() and float(capability) >= 8
    return ampere and precision.value == "bfloat16" and head_width <= 128 and not head_width % 8
