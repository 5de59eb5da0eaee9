"""Inference for MPDL: the forward network, in one voice or a blend of two."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ScalarLike, UInt32

from stylejax.data.batches import Sentences, map_chunks, row_hashes
from stylejax.decoding import search
from stylejax.decoding.beam import beam_search
from stylejax.decoding.sampling import blend, sampler
from stylejax.methods.mpdl.config import MpdlDecodeConfig
from stylejax.methods.mpdl.networks import Networks
from stylejax.models.mapper import PLAIN, STYLED, in_domain

# Rows per jitted call: each step reads all the weights, however few rows share them.
_ROWS = 32


class Responder:
    def __init__(self, config: MpdlDecodeConfig, networks: Networks) -> None:
        self.config, self.networks = config, networks
        self.generate = jax.jit(self._generate, static_argnames="blended")

    def __call__(
        self, params: Any, sources: Sentences, domain: int, strength: float, seed: int
    ) -> Sentences:
        """`params` are the forward network's, and `domain` is that of the sources."""
        dials = domain, float(strength), self.config.temperature, seed
        beams = self.config.beams if self.config.strategy == "beam" else 1
        return map_chunks(
            lambda *chunk: self.generate(params, *chunk, *dials, blended=strength not in (0, 1)),
            max(1, _ROWS // beams),
            sources,
            row_hashes(sources),
        )

    def _generate(
        self,
        params: Any,
        sources: Sentences,
        hashes: UInt32[Array, " rows"],
        domain: ScalarLike,
        strength: ScalarLike,
        temperature: ScalarLike,
        seed: ScalarLike,
        blended: bool,
    ) -> Sentences:
        config, source = self.config, in_domain(sources, domain)
        if blended:
            source = jax.tree.map(lambda part: jnp.repeat(part, 2, axis=0), source)
            voices = jnp.tile(jnp.array([PLAIN, STYLED]), len(hashes))
        else:
            voices = jnp.full(len(hashes), jnp.where(strength == 0, PLAIN, STYLED), jnp.int32)
        step, state, first = self.networks.start(params, source, voices)
        # Each voice may start from a token of its own, and a search has only one per row.
        step, state = _primed(step), (state, first)
        step = blend(step, strength) if blended else step
        nothing = jnp.full(len(hashes), -1, jnp.int32)

        rules = dataclasses.replace(
            self.networks.rules,
            min_length=config.min_length,
            no_repeat_ngram=config.no_repeat_ngram,
        )
        if config.strategy == "beam":
            return beam_search(step, state, nothing, rules, config.beams, config.length_penalty)
        choose: search.Choose = search.likeliest
        if config.strategy == "sample":
            keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(seed), hashes)
            choose = sampler(keys, temperature, config.top_k, config.top_p)
        return search.decode(step, state, nothing, rules, choose).sentences


def _primed(step: search.Step) -> search.Step:
    """A step whose state also holds each row's first token, which stands in for token -1."""

    def primed(held: tuple[Any, Array], previous: Array) -> tuple[Array, Any]:
        state, first = held
        logits, state = step(state, jnp.where(previous < 0, first, previous))
        return logits, (state, first)

    return primed
