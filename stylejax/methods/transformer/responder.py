"""Inference for the GPT-2 methods: a network in one voice, or in a blend of two."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, ScalarLike, UInt32

from stylejax.data.batching.batches import Sentences, map_chunks, row_hashes
from stylejax.decoding.sampling import blend
from stylejax.decoding.search import Step
from stylejax.methods.strategies import SearchConfig, find_replies
from stylejax.methods.transformer.network import Network
from stylejax.models.transformer.seq2seq import PLAIN, STYLED, Text, in_domain

# Rows per jitted call: each step reads all the weights, however few rows share them.
_ROWS = 64


class Responder:
    def __init__(self, config: SearchConfig, network: Network) -> None:
        self.config, self.network = config, network
        self.generate = jax.jit(self._generate, static_argnames="pure")

    def __call__(
        self, params: Any, sources: Sentences, domain: int, strength: float, seed: int
    ) -> Sentences:
        """`domain` is that of the sources."""
        dials = domain, float(strength), self.config.temperature, seed
        return map_chunks(
            lambda *chunk: self.generate(params, *chunk, *dials, pure=self.is_pure(strength)),
            self.config.contexts_in(_ROWS),
            sources.lengths,
            sources,
            row_hashes(sources),
        )

    def is_pure(self, strength: float) -> bool:
        """Whether one pass will do."""
        return strength in (0, 1)

    def start(
        self, params: Any, source: Text, strength: ScalarLike, pure: bool
    ) -> tuple[Step, Any]:
        rows = len(source.domain)
        if pure:
            voices = jnp.full(rows, jnp.where(strength == 0, PLAIN, STYLED), jnp.int32)
            return primed(*self.network.start(params, source, voices))
        doubled = jax.tree.map(lambda part: jnp.repeat(part, 2, axis=0), source)
        voices = jnp.tile(jnp.array([PLAIN, STYLED]), rows)
        step, state = primed(*self.network.start(params, doubled, voices))
        return blend(step, strength), state

    def _generate(
        self,
        params: Any,
        sources: Sentences,
        hashes: UInt32[Array, " rows"],
        domain: ScalarLike,
        strength: ScalarLike,
        temperature: ScalarLike,
        seed: ScalarLike,
        pure: bool,
    ) -> Sentences:
        step, state = self.start(params, in_domain(sources, domain), strength, pure)
        first, rules = jnp.full(len(hashes), -1, jnp.int32), self.network.rules
        return find_replies(self.config, step, state, first, rules, hashes, temperature, seed)


def primed(step: Step, state: Any, first: Int[Array, " rows"]) -> tuple[Step, Any]:
    """A step whose state also holds each row's first token, which stands in for token -1.

    Each voice may start from a token of its own, and a search has only one per row.
    """

    def stepped(held: tuple[Any, Array], previous: Array) -> tuple[Array, Any]:
        state, first = held
        logits, state = step(state, jnp.where(previous < 0, first, previous))
        return logits, (state, first)

    return stepped, (state, first)
