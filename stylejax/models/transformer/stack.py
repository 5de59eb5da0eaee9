"""A transformer: embeddings, and a scan over blocks, so that depth costs no compile time."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from stylejax.data.batching.layout import Layout, one_each
from stylejax.models.transformer import unstacked
from stylejax.models.transformer.architecture import INITIAL_STD, Architecture
from stylejax.models.transformer.attention import Cache, Listed, Memory, in_groups, rotation
from stylejax.models.transformer.block import KEPT, Block, Encoded, Shared, drop, norm
from stylejax.models.transformer.lora import ADAPTER
from stylejax.precision import product
from stylejax.trees import Tree


class Transformer(nn.Module):
    """`crossed` adds cross-attention. With `remat`, the backward pass keeps only blocks' inputs."""

    architecture: Architecture
    crossed: bool = False
    dropout: float = 0.0
    remat: bool = False

    def setup(self) -> None:
        sizes, normal = self.architecture, nn.initializers.normal(INITIAL_STD)
        self.words = self.param("words", normal, (sizes.vocabulary_size, sizes.width))
        self.head = self.words if sizes.tied else self.param("head", normal, self.words.shape)
        if not sizes.rotary:
            self.positions = self.param("positions", normal, (sizes.positions, sizes.width))
        if sizes.segments:
            self.segments = self.param("segments", normal, (sizes.segments, sizes.width))
        self.norm = norm(sizes)
        if self.is_initializing():
            self.param("blocks", self._init_blocks)

    def __call__(
        self,
        embedded: Listed,
        layout: Layout,
        cache: Cache | None = None,
        source: Encoded | Memory | None = None,
        style: Float[Array, "rows width"] | None = None,
        keys: PRNGKeyArray | None = None,
        final_norm: bool = True,
        kernels: unstacked.Kernels | None = None,
        gates: Float[Array, "rows rank"] | None = None,
        opening: Memory | None = None,
    ) -> tuple[Listed, Cache | None]:
        """The last layer's states, and any cache with these tokens in it.

        A cache that is not empty takes one column at a time. An `opening` comes before all of it.
        Positions count real tokens only, so padding may stand anywhere. `keys`, one per row, turn
        on dropout. `gates` scale each rank of an adapter, for each row.
        """
        sizes, real = self.architecture, layout.real
        past = [it for it in (opening, real.shape[1] == 1 and cache and cache.memory) if it]
        position = jnp.cumsum(real, axis=1) - 1 + sum(it.real.sum(1, keepdims=True) for it in past)
        position = jnp.maximum(layout.to_list(position), 0)
        keys = keys if self.dropout else None
        keys = None if keys is None else jax.vmap(jax.random.fold_in)(keys[layout.row], position)
        turn, gates = rotation(sizes, position), None if gates is None else gates[layout.row]
        if source is None and not past and not sizes.encoder and in_groups(*real.shape):
            layout = layout.closed_up(by_length=cache is None)
        visible = layout.real[:, None] & (sizes.encoder or np.tri(real.shape[1], dtype=bool))
        shared = Shared(layout, visible, turn, past, source, style, keys, kernels, gates)

        states = embedded if sizes.rotary else embedded + jnp.asarray(self.positions)[position]
        states = drop(self.norm(states) if sizes.encoder else states, keys, 0, self.dropout)

        def layer(states: Listed, own: tuple[Tree, Array]) -> tuple[Listed, object]:
            states, remembered = self._block().apply(own[0], states, own[1], shared)
            return states, cache and remembered

        policy = None if self.remat else jax.checkpoint_policies.save_only_these_names(KEPT)
        states, new = jax.lax.scan(
            jax.checkpoint(layer, prevent_cse=False, policy=policy),
            states,
            (self._layers(), jnp.arange(sizes.layers)),
        )
        states = self.norm(states) if final_norm and not sizes.encoder else states
        return states, cache and cache.extend(Memory.of(new[0], new[1], layout.real))

    def create(self) -> None:
        """For `init`: it makes every parameter, and is far quicker to trace than a pass."""
        self.norm(jnp.zeros((1, self.architecture.width)))

    def embed(
        self, tokens: Int[Array, " tokens"], segments: Int[Array, " tokens"] | int = 0
    ) -> Listed:
        words = jnp.asarray(self.words)[tokens].astype(jnp.float32)
        return words + jnp.asarray(self.segments)[segments] if self.architecture.segments else words

    def logits(self, states: Listed, layout: Layout) -> Float[Array, "tokens vocabulary"]:
        return product("tw,vw->tv", states, self.head, layout.count)

    def remember(self, source: Encoded) -> Memory:
        """Each layer's view of a source, for a decoder that will read it many times."""
        keys, values = jax.lax.map(
            lambda own: self._block().apply(own, source, method="remember"), self._layers()
        )
        return Memory.of(keys, values, source.layout.real)

    def _block(self) -> Block:
        return Block(self.architecture, self.crossed, self.dropout, parent=None)

    def _layers(self) -> Tree:
        """A `Block`'s variables, with the layers along the first axis of each."""
        return {name: self.get_variable(name, "blocks", {}) for name in ("params", ADAPTER)}

    def _init_blocks(self, key: PRNGKeyArray) -> Tree:
        states, layout = jnp.zeros((1, self.architecture.width)), one_each(1)
        shared = Shared(
            layout, layout.real[None], None, [], Encoded(states, layout, True), None, None
        )

        def one(key: PRNGKeyArray) -> Tree:
            return dict(self._block().init(key, states, 0, shared)["params"])

        return jax.vmap(one)(jax.random.split(key, self.architecture.layers))


def shapes_of(sizes: Architecture) -> Tree:
    """Of a `Transformer`'s parameters."""
    return jax.eval_shape(lambda: Transformer(sizes).init(jax.random.key(0), method="create"))[
        "params"
    ]
