"""A `Mapper` as functions of its parameters."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.decoding.search import Rules, Step
from stylejax.methods.transformer.batch import DOMAIN_OF, Passes
from stylejax.models.transformer.seq2seq import Mapper, Room, Text, in_domain, stack
from stylejax.streaming import streamed
from stylejax.training.task import PerExample

# The shares of a padded source's cells that are compiled for. A small source is read whole.
_SHARES = 0.4, 0.7
_SMALL_SOURCE = 256


@dataclasses.dataclass(frozen=True)
class Network:
    """`rules` has what holds for every output, a rollout or a reply."""

    mapper: Mapper
    rules: Rules

    def call(self, params: Any, method: str, *arguments: Any) -> Any:
        return self.mapper.apply({"params": params}, *arguments, method=method)

    def read(self, params: Any, method: str, source: Text, *arguments: Any) -> Any:
        """`call`, with the least of a few rooms that holds `source`. It is not for gradients."""
        cells = source.sentences.tokens.size
        sizes = [int(share * cells) for share in _SHARES if cells > _SMALL_SOURCE]
        calls = [
            functools.partial(self.call, params, method, source, *arguments, Room(size, 0))
            for size in (*sizes, cells)
        ]
        return jax.lax.switch((source.sentences.lengths.sum() > jnp.array(sizes)).sum(), calls)

    def start(
        self, params: Any, source: Text, domain: Int[Array, " rows"]
    ) -> tuple[Step, Any, Int[Array, " rows"]]:
        """The step function, state and first tokens that a search takes."""
        state = self.read(params, "start", source, domain, self.rules.max_length + 1)
        first = self.call(params, "first_token", jnp.asarray(domain))
        step = streamed(lambda own, *given: self.call(own, "step", *given), params, len(first))
        return step, state, first

    def likelihoods(
        self,
        params: Any,
        passes: Passes,
        texts: Mapping[str, Sentences],
        room: Room,
        keys: Mapping[str, PRNGKeyArray] | None,
    ) -> dict[str, PerExample]:
        """All the passes run as one batch, so that the network's gradient is written once."""
        _, sources, targets = zip(*passes.values(), strict=True)
        source, target = (
            stack([in_domain(texts[name], DOMAIN_OF[name]) for name in side])
            for side in (sources, targets)
        )
        dropout = jnp.concatenate([keys[name] for name in passes]) if keys else None
        values = self.call(params, "__call__", source, target, room, dropout)
        return dict(zip(passes, values.reshape(len(passes), -1), strict=True))
