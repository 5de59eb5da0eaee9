"""One transformer layer of any `Architecture`, as functions of that layer's parameters."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stylejax.models.transformer.architecture import Architecture, LayerAttention
from stylejax.models.transformer.attention import (
    Heads,
    KeyValue,
    Prefix,
    append,
    attend,
    attend_causally,
    prefix_length,
    rope,
)
from stylejax.models.transformer.packing import PackedBatch
from stylejax.precision import product, project
from stylejax.trees import Tree

Hidden = Float[Array, "tokens width"]

# How much of each rank of an adapter a token has, which is unrelated to a gated MLP. None
# means all of it.
Gates = Float[Array, "tokens rank"] | None

# The name of the activations that the backward pass keeps. It computes the others again.
SAVED = "saved"

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "silu": jax.nn.silu,
    "gelu_tanh": jax.nn.gelu,
    "gelu": functools.partial(jax.nn.gelu, approximate=False),
}


class Source(NamedTuple):
    """An encoded text, as the keys and values through which each layer reads it.

    A layer reads it by cross-attention or, given a `style`, by style routing (Zheng et al. 2021).
    """

    layers: list[KeyValue]
    lengths: Int[Array, " rows"]
    style: Float[Array, "rows width"] | None = None


class Dropout(NamedTuple):
    """Each token has its own key, so its mask does not depend on where it was packed."""

    keys: PRNGKeyArray
    rate: float

    def __call__(self, hidden: Hidden, site: Array | int) -> Hidden:
        def draw(key: PRNGKeyArray) -> Array:
            key = jax.random.fold_in(key, site)
            return jax.random.bernoulli(key, 1 - self.rate, hidden.shape[1:])

        kept = checkpoint_name(jax.vmap(draw)(self.keys), SAVED)
        return jnp.where(kept, hidden / (1 - self.rate), 0)


class LayerInputs(NamedTuple):
    """What a layer is given beside the hidden states. `source` has that one layer's entry."""

    layer: int
    batch: PackedBatch
    kv_cache: KeyValue | None
    source: Source | None
    gates: Gates
    dropout: Dropout | None
    prefix: Prefix | None


def block(
    sizes: Architecture, attention: LayerAttention, params: Tree, hidden: Hidden, given: LayerInputs
) -> tuple[Hidden, KeyValue]:
    """Returns the new hidden states, and the keys and values that self-attention saw.

    Each part `f`, which is self-attention, any cross-attention or the MLP, turns `x` into
    `x + f(norm(x))`, with the norm called `attention_norm`, `cross_norm` or `mlp_norm`. With
    `output_norms`, `attention_output_norm` and so on follow `f`. An encoder has `norm(x + f(x))`.
    """

    def inputs_of(part: str) -> Hidden:
        return hidden if sizes.encoder else norm(sizes, params[f"{part}_norm"], hidden)

    def add(part: str, update: Hidden, site: int) -> Hidden:
        """Dropout's noise is keyed by site: 0 is the embeddings', and each layer has three."""
        if sizes.output_norms:
            update = norm(sizes, params[f"{part}_output_norm"], update)
        total = hidden + (
            given.dropout(update, 3 * given.layer + site) if given.dropout else update
        )
        return norm(sizes, params[f"{part}_norm"], total) if sizes.encoder else total

    update, key_value = _self_attention(sizes, attention, params, inputs_of("attention"), given)
    hidden = add("attention", update, 1)
    if given.source and given.source.style is None:
        queries, _, _ = _qkv(sizes, params, "cross_", inputs_of("cross"), None)
        update = linear(params["cross_o_proj"], _read_source(queries, given))
        hidden = add("cross", update, 2)
    return add("mlp", _mlp(sizes, params, inputs_of("mlp"), given.gates), 3), key_value


def source_key_value(
    sizes: Architecture, params: Tree, states: Hidden, batch: PackedBatch, normalise: bool
) -> KeyValue:
    """Returns a layer's entry in a `Source`, by its cross-attention or else its self-attention.

    With `normalise`, the layer normalises the source's states as it does its own inputs.
    """
    prefix = "cross_" if "cross_o_proj" in params else ""
    if normalise:
        states = norm(sizes, params["cross_norm" if prefix else "attention_norm"], states)
    _, keys, values = _qkv(sizes, params, prefix, states, None)
    return _to_rows(keys, batch), _to_rows(values, batch)


def linear(params: Tree, inputs: Hidden, gates: Gates = None) -> Hidden:
    """Multiplies by an `[out, in]` matrix, and by its LoRA adapter if one is attached."""
    outputs = project(inputs, params["weight"])
    if "lora_A" in params:
        low_rank = checkpoint_name(project(inputs, params["lora_A"]), SAVED)
        gated = low_rank if gates is None else low_rank * gates
        outputs += product("tr,ro->to", gated, params["lora_B"])
    return checkpoint_name(outputs + params["bias"] if "bias" in params else outputs, SAVED)


def norm(sizes: Architecture, params: Tree, inputs: Array) -> Array:
    """Applies LayerNorm or RMSNorm along the last axis."""
    if sizes.norm == "layer":
        inputs -= inputs.mean(-1, keepdims=True)
    inputs *= jax.lax.rsqrt(jnp.square(inputs).mean(-1, keepdims=True) + sizes.epsilon)
    return inputs * (sizes.norm_offset + params["weight"]) + params.get("bias", 0)


def _self_attention(
    sizes: Architecture, attention: LayerAttention, params: Tree, inputs: Hidden, given: LayerInputs
) -> tuple[Hidden, KeyValue]:
    batch, source, start = given.batch, given.source, prefix_length(given.prefix)
    unrotated, keys, values = _qkv(sizes, params, "", inputs, given.gates)
    time = given.kv_cache[0].shape[2] if given.kv_cache else batch.real().shape[1]
    places = start + batch.positions, start + time
    queries, keys = (rope(part, *places, attention) for part in (unrotated, keys))
    queries, keys, values = (_to_rows(part, batch) for part in (queries, keys, values))
    if given.kv_cache:
        keys = append(given.kv_cache[0], keys, batch.positions)
        values = append(given.kv_cache[1], values, batch.positions)
    if sizes.encoder:
        heads = attend(queries, keys, values, batch.real()[:, None])
    else:
        positions = batch.positions if given.kv_cache else None
        heads = attend_causally(queries, keys, values, attention.window, given.prefix, positions)
    mixed = _to_packed(heads, batch)
    if source is None or source.style is None:
        return linear(params["o_proj"], mixed, given.gates), (keys, values)
    # Style routing averages self-attention, attention to the source, and the style.
    both = (mixed + _read_source(unrotated, given)) / 2
    routed = 2 * linear(params["o_proj"], both, given.gates) + source.style[batch.segment_ids]
    return routed / 3, (keys, values)


def _qkv(
    sizes: Architecture, params: Tree, prefix: str, inputs: Hidden, gates: Gates
) -> list[Float[Array, "tokens heads head_width"]]:
    """Returns the scaled queries, the keys and the values. XLA drops any that go unused."""
    if f"{prefix}qkv_proj" in params:
        parts = split_qkv(sizes, linear(params["qkv_proj"], inputs, gates), axis=1)
    else:
        parts = [linear(params[f"{prefix}{name}_proj"], inputs, gates) for name in "qkv"]
    queries, keys, values = (part.reshape(len(inputs), -1, sizes.head_width) for part in parts)
    if sizes.qk_norm:
        queries = norm(sizes, params[f"{prefix}q_norm"], queries)
        keys = norm(sizes, params[f"{prefix}k_norm"], keys)
    return [queries * (sizes.attention_scale or sizes.head_width**-0.5), keys, values]


def split_qkv(sizes: Architecture, fused: Array, axis: int) -> list[Array]:
    """Splits the outputs of `qkv_proj`, or its parameters, into those of three projections."""
    edges = sizes.heads, sizes.heads + sizes.key_value_heads
    return jnp.split(fused, [sizes.head_width * edge for edge in edges], axis)


def _read_source(queries: Array, given: LayerInputs) -> Hidden:
    assert given.source
    ((keys, values),) = given.source.layers
    attention_mask = jnp.arange(keys.shape[2]) < given.source.lengths[:, None, None]
    heads = attend(_to_rows(queries, given.batch), keys, values, attention_mask)
    return _to_packed(heads, given.batch)


def _mlp(sizes: Architecture, params: Tree, inputs: Hidden, gates: Gates) -> Hidden:
    activate, inner = _ACTIVATIONS[sizes.activation], linear(params["up_proj"], inputs, gates)
    if sizes.gated:
        inner *= activate(linear(params["gate_proj"], inputs, gates))
    return linear(params["down_proj"], inner if sizes.gated else activate(inner), gates)


def _to_rows(packed: Float[Array, "tokens heads head_width"], batch: PackedBatch) -> Heads:
    """Unpacks and transposes in one gather, since XLA's CPU backend is slow to transpose."""
    if batch.slots is None:
        return packed[:, :, None]
    _, heads, width = packed.shape
    index = batch.slots[:, None] * heads + jnp.arange(heads)[:, None]
    halves = packed.reshape(-1, 2, width // 2) if width % 2 == 0 else packed.reshape(-1, width)
    return halves.at[index].get(mode="clip").reshape(*index.shape, width)


def _to_packed(rows: Heads, batch: PackedBatch) -> Hidden:
    if batch.slots is not None:
        _, heads, time, width = rows.shape
        index = (batch.segment_ids[:, None] * heads + jnp.arange(heads)) * time
        rows = rows.reshape(-1, width).at[index + batch.positions[:, None]].get(mode="clip")
    return checkpoint_name(rows.reshape(len(rows), -1), SAVED)
