"""A language model that replies in its own chat format, with a blend of adapters for each row."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batching.batches import Sentences
from stylejax.data.batching.layout import Layout, lay_out, one_each
from stylejax.models.transformer.architecture import Architecture
from stylejax.models.transformer.attention import Cache, Listed, Memory
from stylejax.models.transformer.lora import ADAPTER
from stylejax.models.transformer.stack import Transformer
from stylejax.models.transformer.unstacked import Kernels, step_logits, views
from stylejax.precision import product
from stylejax.trees import Tree

Tokens = Int[Array, "rows columns"]
Real = Bool[Array, "rows columns"]
Blend = Int[Array, " rows"]
State = tuple[Cache, Blend]


class Weights(NamedTuple):
    """A backbone, an adapter that may be empty, and how much of each rank a blend has."""

    backbone: Tree
    adapter: Tree
    gates: Float[Any, "blends rank"]

    @property
    def head(self) -> Float[Array, "vocabulary width"]:
        return self.backbone["head" if "head" in self.backbone else "words"]

    def logits(self, states: Listed, layout: Layout) -> Float[Array, "tokens vocabulary"]:
        return product("tw,vw->tv", states, self.head, layout.count)


@dataclasses.dataclass(frozen=True)
class CausalModel:
    """It reads `opening`, a context less its end token, `closing`, and then the reply.

    Each row names its `blend`. A blend's rows open alike, so their opening is computed once.
    """

    architecture: Architecture
    opening: tuple[int, ...]
    closing: tuple[int, ...]
    remat: bool = False

    def states(
        self,
        weights: Weights,
        blend: Blend,
        contexts: Sentences | None,
        replies: Sentences,
        wanted: Layout,
        capacity: int | None = None,
    ) -> Listed:
        """The last layer's state before each token of the replies, listed as `wanted`.

        `capacity` is at least the number of tokens in the contexts and the replies.
        """
        rows, (rest, kept) = len(blend), self._after_opening(contexts, len(blend))
        opening, opened = _repeated(self.opening, rows)
        tokens = jnp.column_stack([opening, rest, replies.tokens[:, :-1]])
        real = jnp.column_stack([opened, kept, replies.real()[:, 1:]])
        prompt = len(self.opening) + rest.shape[1]
        shared = prompt if contexts is None else len(self.opening)
        if capacity is not None:
            capacity += min(rows, len(weights.gates)) * shared
            capacity += 0 if contexts is None else rows * (len(self.closing) - 2)
        row, column = jnp.indices(real.shape)
        first = (blend[:, None] == blend).argmax(-1)
        layout = lay_out(real, capacity, jnp.where(column < shared, first[:, None], row))
        states, _ = self._read(weights, blend, tokens, layout)
        return states[wanted.to_list(layout.place[:, prompt - 1 :])]

    def start(
        self, weights: Weights, blend: Blend, contexts: Sentences, steps: int
    ) -> tuple[Callable[[State, Array], tuple[Array, State]], State]:
        """Read all of the prompt but its last token. Returns a search's step function, for so many
        calls, and its state."""
        sizes, blends = self.architecture, jnp.arange(len(weights.gates))
        tokens, real = _repeated(self.opening, len(blends))
        _, (each, _) = self._read(
            weights, blends, tokens, lay_out(real), Cache.empty(sizes, *real.shape)
        )
        # End to end in one row, which all rows read, each seeing only its own blend's part.
        keys, values = ([jnp.concatenate(list(it), -2)[None] for it in half] for half in each[:2])

        def opening(blend: Blend) -> Memory:
            return Memory(keys, values, blend[:, None] == blends.repeat(len(self.opening)))

        def step(state: State, previous: Int[Array, " rows"]) -> tuple[Array, State]:
            (cache, blend), layout = state, one_each(len(previous))
            given = weights, blend, previous[:, None], layout, cache, opening(blend)
            states, cache = self._read(*given, views(weights.backbone, len(previous)))
            return step_logits(weights.head, states), (cache, blend)

        tokens, real = (it[:, :-1] for it in self._after_opening(contexts, len(blend)))
        empty = Cache.empty(sizes, len(blend), real.shape[1] + steps)
        _, cache = self._read(weights, blend, tokens, lay_out(real), empty, opening(blend))
        return step, (cache, blend)

    def _read(
        self,
        weights: Weights,
        blend: Blend,
        tokens: Tokens,
        layout: Layout,
        cache: Cache | None = None,
        opening: Memory | None = None,
        kernels: Kernels | None = None,
    ) -> Any:
        def read(model: Transformer) -> tuple[Listed, Cache | None]:
            embedded = model.embed(layout.to_list(tokens))
            gates = weights.gates[blend]
            return model(embedded, layout, cache, kernels=kernels, gates=gates, opening=opening)

        variables = {"params": weights.backbone, ADAPTER: weights.adapter}
        return Transformer(self.architecture, remat=self.remat).apply(variables, method=read)

    def _after_opening(self, contexts: Sentences | None, rows: int) -> tuple[Tokens, Real]:
        closing, closed = _repeated(self.closing, rows)
        if contexts is None:
            return closing, closed
        words = Sentences(contexts.tokens[:, :-1], contexts.lengths - 1)
        return jnp.column_stack([words.tokens, closing]), jnp.column_stack([words.real(), closed])


def _repeated(tokens: tuple[int, ...], rows: int) -> tuple[Tokens, Real]:
    return jnp.tile(jnp.array(tokens, jnp.int32), (rows, 1)), jnp.ones((rows, len(tokens)), bool)
