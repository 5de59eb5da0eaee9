"""The two networks and the two discriminators, as functions of their parameters."""

import dataclasses
import functools
from typing import Any

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from stylejax.decoding.search import Rules, Step
from stylejax.models.discriminator import Discriminator
from stylejax.models.mapper import Mapper, Text


@dataclasses.dataclass(frozen=True)
class Networks:
    """`rules` has what holds for every output, a rollout or a reply."""

    mapper: Mapper
    discriminator: Discriminator
    rules: Rules

    def call(self, params: Any, method: str, *arguments: Any) -> Any:
        return self.mapper.apply({"params": params}, *arguments, method=method)

    def start(
        self, params: Any, source: Text, domain: Int[Array, " rows"]
    ) -> tuple[Step, Any, Int[Array, " rows"]]:
        """The step function, state and first tokens that a search takes."""
        state = self.call(params, "start", source, domain, self.rules.max_length + 1)
        first = self.call(params, "first_token", jnp.asarray(domain))
        return functools.partial(self.call, params, "step"), state, first

    def judge(self, params: Any, summaries: Float[Array, "rows width"]) -> Any:
        return self.discriminator.apply({"params": params}, summaries)
