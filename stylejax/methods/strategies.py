"""The `decode.*` keys of the methods that decode one reply, and the search that they choose."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import jax
from jaxtyping import Array, Int, ScalarLike, UInt32
from pydantic import Field

from stylejax.config.schema import DecodeConfig, NonNegative
from stylejax.data.batching.batches import Sentences
from stylejax.decoding import search
from stylejax.decoding.beam import beam_search
from stylejax.decoding.sampling import sampler

_COLDEST = 0.01

TopK = Annotated[int, Field(ge=1, le=10**6)]
Temperature = Annotated[float, Field(ge=_COLDEST)]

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

    def contexts_in(self, rows: int) -> int:
        """How many contexts fill so many of a model's rows."""
        return max(1, rows // self.beams) if self.strategy == "beam" else rows


def unused_by(strategy: object) -> list[str]:
    return [key for name, keys in _KEYS_OF.items() if name != strategy for key in keys]


def find_replies(
    config: SearchConfig,
    step: search.Step,
    state: Any,
    first: Int[Array, " rows"],
    rules: search.Rules,
    hashes: UInt32[Array, " rows"],
    temperature: ScalarLike,
    seed: ScalarLike,
) -> Sentences:
    """A row's noise comes from the seed and its own hash."""
    rules = dataclasses.replace(
        rules, min_length=config.min_length, no_repeat_ngram=config.no_repeat_ngram
    )
    if config.strategy == "beam":
        return beam_search(step, state, first, rules, config.beams, config.length_penalty)
    choose: search.Choose = search.likeliest
    if config.strategy == "sample":
        keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(seed), hashes)
        choose = sampler(keys, temperature, config.top_k, config.top_p)
    return search.decode(step, state, first, rules, choose).sentences
