"""The `decode.*` keys of the methods that decode one reply, and the search that they choose."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ScalarLike, UInt32
from pydantic import Field

from stylejax.config.schema import DecodeConfig, NonNegative
from stylejax.data.batching.batches import Sentences, map_chunks, pad
from stylejax.decoding import search
from stylejax.decoding.beam import beam_search
from stylejax.decoding.sampling import sampler
from stylejax.memory import release_freed_memory
from stylejax.models.transformer.attention import reserve

_COLDEST = 0.01

# A KV cache first has room for this many tokens of a reply.
_FIRST_ROOM = 64
# Each stretch's buffers would not fit the holes that the last one's left. So beyond this size of KV
# cache, freed memory is handed back between them.
_LARGE_BYTES = 2**29

TopK = Annotated[int, Field(ge=1, le=10**6)]
Temperature = Annotated[float, Field(ge=_COLDEST)]
Hashes = UInt32[Any, " rows"]

# (parameters, sources, strength) -> a step function and its state. Equal ones share a compilation.
Start = Callable[[Any, Sentences, ScalarLike], tuple[search.Step, Any]]

# It is given the replies so far, after each token.
Watch = Callable[[Sentences], None]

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
        return replace(self, temperature=_COLDEST) if self.strategy == "sample" else self


def unused_by(strategy: object) -> list[str]:
    """Returns the keys that only the other strategies read."""
    return [key for name, keys in _KEYS_OF.items() if name != strategy for key in keys]


class TracedSettings(NamedTuple):
    """The settings that are traced, so that changing one compiles nothing."""

    strength: ScalarLike
    temperature: ScalarLike
    seed: ScalarLike


@dataclass(frozen=True)
class Search:
    """Writes one reply to each source, after the token `first`.

    Equal searches share their compiled programs, as a run's checkpoints and seeds do.
    """

    start: Start
    config: SearchConfig
    rules: search.Rules
    first: int

    def __call__(
        self,
        params: Any,
        traced: TracedSettings,
        sources: Sentences,
        hashes: Hashes,
        rows: int,
        watch: Watch | None = None,
    ) -> Sentences:
        """Decodes so many `rows` at a time. A row's noise comes from the seed and its hash."""
        by_beams = self.config.strategy == "beam"
        chunk = max(1, rows // self.config.beams) if by_beams else rows
        # The chunk is filled up with copies, so it is halved if half would hold all the rows.
        chunk //= 2 if chunk // 4 < len(hashes) <= chunk // 2 else 1
        decode: Any = self._beams if by_beams else functools.partial(self._decode, watch)
        work = functools.partial(decode, params, traced)
        return map_chunks(work, chunk, sources.lengths, sources, hashes)

    def _decode(
        self,
        watch: Watch | None,
        params: Any,
        traced: TracedSettings,
        sources: Sentences,
        hashes: Hashes,
    ) -> Sentences:
        """Decodes in stretches, so that time and memory follow the tokens that are written.

        Between two stretches, finished rows are dropped, or else the KV cache's room is doubled.
        With a `watch`, a stretch is one token, and the cache has all its room from the start.
        """
        rows, width = np.arange(len(hashes)), self.rules.max_length + 1
        replies, room = pad([[]] * len(rows), width), width if watch else min(width, _FIRST_ROOM)
        position, progress = 0, self._begin(room, params, traced, sources)
        is_large = sum(part.nbytes for part in jax.tree.leaves(progress)) > _LARGE_BYTES
        while True:
            if is_large and not watch:
                jax.block_until_ready(progress)
                release_freed_memory()
            given = sources.take(rows), hashes[rows], int(position) + 1 if watch else room
            progress = self._continue(progress, params, traced, *given)
            position, (written, finished) = jax.device_get((progress.position, progress.result))
            replies.tokens[rows], replies.lengths[rows] = written
            if finished.all() or position == width:
                return replies
            if watch:
                watch(replies)
                continue
            size, extra = len(rows), min(room, width - room) if position == room else 0
            while search.fewer_rows(size) >= (~finished).sum():
                size = search.fewer_rows(size)
            kept = np.argsort(finished, kind="stable")[:size]
            progress, rows, room = _resize(progress, kept, extra), rows[kept], room + extra

    @functools.partial(jax.jit, static_argnums=(0, 1))
    def _begin(self, room: int, params: Any, traced: TracedSettings, sources: Sentences) -> Any:
        _, state = self.start(params, sources, traced.strength)
        return search.begin(reserve(state, room), self._firsts(sources), self.rules)

    @functools.partial(jax.jit, static_argnums=0, donate_argnums=1)
    def _continue(
        self,
        progress: search.Progress,
        params: Any,
        traced: TracedSettings,
        sources: Sentences,
        hashes: Hashes,
        room: ScalarLike,
    ) -> search.Progress:
        # Only the step function is wanted, and XLA drops the work on the first state.
        step, _ = self.start(params, sources, traced.strength)
        config, fewer = self.config, search.fewer_rows(len(hashes))
        choose: search.Choose = search.likeliest
        if config.strategy == "sample":
            keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(traced.seed), hashes)
            choose = sampler(keys, traced.temperature, config.top_k, config.top_p)
        return jax.lax.while_loop(
            lambda now: ((~now.result.finished).sum() > fewer) & (now.position < room),
            functools.partial(search.next_token, step, self.rules, choose),
            progress._replace(row=jnp.arange(len(hashes))),
        )

    @functools.partial(jax.jit, static_argnums=0)
    def _beams(self, params: Any, traced: TracedSettings, sources: Sentences, _: Hashes) -> Any:
        started = *self.start(params, sources, traced.strength), self._firsts(sources), self.rules
        return beam_search(*started, self.config.beams, self.config.length_penalty)

    def _firsts(self, sources: Sentences) -> Array:
        return jnp.full(len(sources.lengths), self.first, jnp.int32)


@functools.partial(jax.jit, static_argnums=2)
def _resize(progress: search.Progress, kept: Array, columns: int) -> search.Progress:
    return reserve(search.take_rows(progress, len(progress.row), kept), columns)
