"""The `decode.*` keys of the methods that decode one reply, and the search that they choose."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, ScalarLike, UInt32
from pydantic import Field

from stylejax.config.schema import DecodeConfig, NonNegative
from stylejax.data.batching.batches import Sentences, map_chunks, row_hashes
from stylejax.decoding import search
from stylejax.decoding.beam import beam_search
from stylejax.decoding.sampling import sampler

_COLDEST = 0.01

TopK = Annotated[int, Field(ge=1, le=10**6)]
Temperature = Annotated[float, Field(ge=_COLDEST)]

# (parameters, sources, strength) -> a step function and its state. Equal ones share a compilation.
Start = Callable[[Any, Sentences, ScalarLike], tuple[search.Step, Any]]

_KEYS_OF = {"sample": ("temperature", "top_k", "top_p"), "beam": ("beams", "length_penalty")}


@dataclass(frozen=True)
class SearchConfig(DecodeConfig):
    strategy: Literal["sample", "greedy", "beam"] = "sample"
    temperature: Temperature = 0.7
    top_k: TopK | None = 20
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    beams: Annotated[int, Field(ge=1, le=64)] = 4
    length_penalty: Annotated[NonNegative, Field(le=10)] = 1.0

    def __post_init__(self) -> None:
        reason = f"when decode.strategy is {self.strategy}"
        self.refuse("decode", unused_by(self.strategy), reason)

    def without_noise(self) -> Self:
        return (
            dataclasses.replace(self, temperature=_COLDEST) if self.strategy == "sample" else self
        )


def unused_by(strategy: object) -> list[str]:
    return [key for name, keys in _KEYS_OF.items() if name != strategy for key in keys]


@dataclass(frozen=True)
class Search:
    """One reply to each source, so many `rows` of a model at a time, after the token `first`.

    Equal ones share a compilation, as a run's checkpoints and seeds do.
    """

    config: SearchConfig
    rules: search.Rules
    first: int
    rows: int

    def __call__(
        self,
        start: Start,
        params: object,
        sources: Sentences,
        strength: float,
        temperature: float,
        seed: int,
    ) -> Sentences:
        """A row's noise comes from the seed and its own tokens."""
        work = functools.partial(self._search, start, params, float(strength), temperature, seed)
        beams = self.config.beams if self.config.strategy == "beam" else 1
        chunk = max(1, self.rows // beams)
        return map_chunks(work, chunk, sources.lengths, sources, row_hashes(sources))

    @functools.partial(jax.jit, static_argnums=(0, 1))
    def _search(
        self,
        start: Start,
        params: object,
        strength: ScalarLike,
        temperature: ScalarLike,
        seed: ScalarLike,
        sources: Sentences,
        hashes: UInt32[Array, " rows"],
    ) -> Sentences:
        config, first = self.config, jnp.full(len(hashes), self.first, jnp.int32)
        rules = dataclasses.replace(
            self.rules, min_length=config.min_length, no_repeat_ngram=config.no_repeat_ngram
        )
        given = *start(params, sources, strength), first, rules
        if config.strategy == "beam":
            return beam_search(*given, config.beams, config.length_penalty)
        if config.strategy == "greedy":
            return search.decode(*given).sentences
        keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(seed), hashes)
        return search.decode(
            *given, sampler(keys, temperature, config.top_k, config.top_p)
        ).sentences
