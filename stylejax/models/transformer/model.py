"""The transformer: embeddings, a block for each layer, and the output head."""

import dataclasses
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
from flax.core import meta
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.experimental.scheduling_groups import xla_metadata_call
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stylejax.models.transformer.architecture import INITIAL_STD, Architecture, LayerAttention
from stylejax.models.transformer.attention import KeyValue, KVCache, prefix_length
from stylejax.models.transformer.block import (
    SAVED,
    Dropout,
    Gates,
    Hidden,
    LayerInputs,
    Source,
    block,
    norm,
    source_key_value,
    split_qkv,
)
from stylejax.models.transformer.packing import PackedBatch
from stylejax.precision import project
from stylejax.trees import Tree


@dataclasses.dataclass(frozen=True)
class Transformer:
    """A transformer with its parameters, which are laid out as `Architecture.shapes` says.

    With `remat`, the backward pass keeps only each layer's input, and computes the rest again. If
    the parameters have a `prefix`, a list of each layer's `Prefix`, every sequence follows that.
    """

    sizes: Architecture
    params: Tree
    dropout: float = 0.0
    remat: bool = False

    def __call__(
        self,
        embedded: Hidden,
        batch: PackedBatch,
        kv_cache: KVCache | None = None,
        source: Source | None = None,
        gates: Gates = None,
        keys: PRNGKeyArray | None = None,
        final_norm: bool = True,
    ) -> tuple[Hidden, KVCache]:
        """Returns the last layer's hidden states, and a KV cache that ends with these tokens.

        Given a `kv_cache`, the batch has one token for each of its rows. `keys`, one for each row,
        turn dropout on.
        """
        sizes, hidden, dropout = self.sizes, embedded, None
        prefix = self.params.get("prefix") or [None] * sizes.layers
        if "embed_positions" in self.params:
            first = sizes.position_offset + prefix_length(prefix[0])
            hidden += self._look_up("embed_positions", first + batch.positions)
        if sizes.encoder:
            hidden = self.norm(hidden)
        if keys is not None and self.dropout:
            token_keys = jax.vmap(jax.random.fold_in)(keys[batch.segment_ids], batch.positions)
            dropout = Dropout(token_keys, self.dropout)
            hidden = dropout(hidden, 0)
        key_values = []
        for layer, attention in enumerate(sizes.attention or [LayerAttention()] * sizes.layers):
            cached = kv_cache.layers[layer] if kv_cache else None
            read = source._replace(layers=[source.layers[layer]]) if source else None
            given = LayerInputs(layer, batch, cached, read, gates, dropout, prefix[layer])
            params = self.params["layers"][str(layer)]
            hidden, key_value = _layer(sizes, attention, self.remat, params, hidden, given)
            key_values.append(key_value)
        hidden = self.norm(hidden) if final_norm and not sizes.encoder else hidden
        return hidden, KVCache(key_values, batch.lengths)

    def embed(self, tokens: Int[Array, " tokens"], token_types: Array | int = 0) -> Hidden:
        embedded = self.sizes.embedding_scale * self._look_up("embed_tokens", tokens)
        if self.sizes.token_types:
            embedded += self._look_up("embed_token_types", token_types)
        return embedded

    def norm(self, hidden: Hidden) -> Hidden:
        """Applies the one norm that is in no layer: a decoder's last, or an encoder's first."""
        return norm(self.sizes, self.params["norm"], hidden)

    def logits(self, hidden: Hidden) -> Float[Array, "tokens vocabulary"]:
        head = self.params["embed_tokens" if self.sizes.tied else "lm_head"]
        return project(hidden, head["weight"])

    def source_layers(self, states: Hidden, batch: PackedBatch, normalise: bool) -> list[KeyValue]:
        """Returns the keys and values through which each layer will read an encoded text."""
        layers = [self.params["layers"][str(layer)] for layer in range(self.sizes.layers)]
        return [_source_layer(self.sizes, normalise, params, states, batch) for params in layers]

    def _look_up(self, table: str, rows: Array | int) -> Hidden:
        return jnp.asarray(self.params[table]["weight"])[rows].astype(jnp.float32)


# These two are jitted so that layers of one kind are traced once. With `train.shard`, a layer's
# weights come boxed, and unboxing gathers them from the devices.
@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _layer(
    sizes: Architecture, attention: LayerAttention, remat: bool, *inputs: Any
) -> tuple[Hidden, KeyValue]:
    def apply(params: Tree, hidden: Hidden, given: LayerInputs) -> tuple[Hidden, KeyValue]:
        return block(sizes, attention, meta.unbox(params), hidden, given)

    policy = None if remat else jax.checkpoint_policies.save_only_these_names(SAVED)
    layer = jax.checkpoint(apply, policy=policy)
    if jax.default_backend() == "cpu" and inputs[-1].kv_cache is None:
        # If XLA's CPU backend inlines the layers, it recomputes the activations of all of them at
        # the start of the backward pass, which takes three times the memory.
        layer = xla_metadata_call(layer, inlineable="false")
    return layer(*inputs)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _source_layer(
    sizes: Architecture, normalise: bool, params: Tree, states: Hidden, batch: PackedBatch
) -> KeyValue:
    def apply(params: Tree, states: Hidden) -> KeyValue:
        return source_key_value(sizes, meta.unbox(params), states, batch, normalise)

    return jax.checkpoint(apply, policy=jax.checkpoint_policies.save_only_these_names(SAVED))(
        params, states
    )


def init(key: PRNGKeyArray, sizes: Architecture) -> Tree:
    """Returns random parameters. Matrices are cut from one draw, which compiles quickly."""
    shapes = flatten_dict(sizes.shapes())
    counts = {path: math.prod(shape) for path, shape in shapes.items() if len(shape) == 2}
    drawn = INITIAL_STD * jax.random.normal(key, (sum(counts.values()),))
    matrices = dict(zip(counts, jax.lax.split(drawn, list(counts.values())), strict=True))

    def fresh(path: tuple[str, ...], shape: tuple[int, ...]) -> Array:
        if path in matrices:
            return matrices[path].reshape(shape)
        return jnp.full(shape, 0 if path[-1] == "bias" else 1 - sizes.norm_offset, jnp.float32)

    return unflatten_dict({path: fresh(path, shape) for path, shape in shapes.items()})


def with_cross_attention(params: Tree, sizes: Architecture) -> Tree:
    """Gives each layer a cross-attention, which starts as a copy of its self-attention."""

    def cross_attention(layer: Tree) -> Tree:
        copied = "q_proj", "k_proj", "v_proj", "o_proj", "q_norm", "k_norm"
        cross = {f"cross_{name}": layer[name] for name in copied if name in layer}
        for role, fused in layer.get("qkv_proj", {}).items():
            for name, part in zip(copied[:3], split_qkv(sizes, fused, axis=0), strict=True):
                cross.setdefault(f"cross_{name}", {})[role] = part
        norms = [name for name in layer if name.startswith("attention_")]
        return cross | {name.replace("attention", "cross"): layer[name] for name in norms}

    layers = {index: layer | cross_attention(layer) for index, layer in params["layers"].items()}
    return params | {"layers": layers}
