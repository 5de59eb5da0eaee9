"""One of a method's networks, as functions of all the method's parameters."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.decoding.search import FIRST, Step
from stylejax.keys import named_key
from stylejax.methods.transformer.batch import DOMAIN_OF, Passes
from stylejax.models.transformer import lora
from stylejax.models.transformer.architecture import INITIAL_STD
from stylejax.models.transformer.backbone import with_cross_attention
from stylejax.models.transformer.lora import ADAPTER
from stylejax.models.transformer.seq2seq import (
    Capacity,
    DecoderState,
    Seq2Seq,
    Text,
    in_domain,
    stack,
)
from stylejax.models.transformer.unstacked import copies, views
from stylejax.training.task import FROZEN, MODEL, Params, PerExample
from stylejax.trees import Tree


@dataclasses.dataclass(frozen=True)
class Network:
    """It trains its `domains` and either a `backbone` of its own or, with a `rank`, an adapter
    of the frozen one that all the networks share."""

    name: str
    module: Seq2Seq
    rank: int

    def init(self, key: PRNGKeyArray) -> Tree:
        own = dict(self.module.init(key, method=lambda it: it.backbone.create())["params"])
        if not self.rank:
            return own
        adapter = lora.init(named_key(key, ADAPTER), self.module.architecture, self.rank)
        return {"domains": own["domains"], ADAPTER: adapter}

    def warm_start(self, own: Tree, pretrained: Tree) -> Tree:
        if self.module.conditioning == "cross":
            return own | {"backbone": with_cross_attention(pretrained, self.module.architecture)}
        if self.module.conditioning == "prefix":
            # Here the domains are tokens, and must be as distinct from the start as words are.
            own = own | {
                "domains": own["domains"] * pretrained["words"].std(dtype="f") / INITIAL_STD
            }
        return own if self.rank else own | {"backbone": pretrained}

    def call(self, params: Params, method: str, *arguments: object) -> Any:
        """One of `Seq2Seq`'s methods."""
        own = params[MODEL][self.name]
        variables = {"params": own}
        if self.rank:
            shared = {"domains": own["domains"], "backbone": params[FROZEN]}
            variables = {"params": shared, ADAPTER: {"backbone": own[ADAPTER]}}
        return _apply(self.module, method, variables, *arguments)

    def merged(self, params: Params) -> Tree:
        """Its backbone, with any adapter added in."""
        own = params[MODEL][self.name]
        if self.rank:
            return lora.merge(params[FROZEN], own[ADAPTER], self.module.architecture)
        return own["backbone"]

    def start(
        self, params: Params, source: Text, domain: Int[Array, " rows"]
    ) -> tuple[Step, tuple[DecoderState, Array]]:
        """The step function and state that a search takes.

        Each voice may start from a token of its own, so the state holds that, to stand for `FIRST`.
        """
        apply = functools.partial(self.call, params)
        kernels = None
        if jax.default_backend() == "cpu":
            own = params[MODEL][self.name]
            kernels = views(params[FROZEN], len(domain)) if self.rank else copies(own["backbone"])

        def step(held: tuple[DecoderState, Array], previous: Array) -> tuple[Array, Any]:
            state, first = held
            logits, state = apply(
                "step", state, jnp.where(previous == FIRST, first, previous), kernels
            )
            return logits, (state, first)

        return step, (apply("start", source, domain), apply("first_token", domain))

    def likelihoods(
        self,
        params: Params,
        passes: Passes,
        texts: Mapping[str, Sentences],
        capacity: Capacity | None,
        keys: Mapping[str, PRNGKeyArray],
    ) -> dict[str, PerExample]:
        """All the passes run as one batch, so that the network's gradient is written once.

        Any `keys`, by pass, add dropout.
        """
        sources, targets = [], []
        for _, source, target in passes.values():
            wanted = texts[target]
            if source.startswith("imagined"):
                # A rollout that was not sampled has no tokens, and its pass then costs nothing.
                wanted = wanted._replace(lengths=wanted.lengths * (texts[source].lengths > 0))
            sources.append(in_domain(texts[source], DOMAIN_OF[source]))
            targets.append(in_domain(wanted, DOMAIN_OF[target]))
        dropout = jnp.concatenate([keys[name] for name in passes]) if keys else None
        values = self.call(params, "__call__", stack(sources), stack(targets), capacity, dropout)
        return dict(zip(passes, values.reshape(len(passes), -1), strict=True))


# So that networks which differ only in their weights are traced once.
@functools.partial(jax.jit, static_argnums=(0, 1))
def _apply(module: Seq2Seq, method: str, variables: Tree, *arguments: object) -> Any:
    return module.apply(variables, *arguments, method=method)
