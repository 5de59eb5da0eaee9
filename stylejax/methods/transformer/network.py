"""A `Seq2Seq`'s weights, and the networks into which a method's parameters are divided."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.keys import named_key
from stylejax.methods.transformer.batch import DOMAIN_OF, Passes
from stylejax.models.transformer import lora
from stylejax.models.transformer.architecture import INITIAL_STD
from stylejax.models.transformer.model import with_cross_attention
from stylejax.models.transformer.seq2seq import Capacity, Seq2Seq, in_domain, stack
from stylejax.training.task import FROZEN, MODEL, Params, PerExample
from stylejax.trees import Tree


class Weights(NamedTuple):
    """A backbone, an adapter that may be empty, and any `domains` and `gates` of a `Seq2Seq`."""

    backbone: Tree
    adapter: Tree
    domains: Float[Array, "domains width"] | None = None
    gates: Any = None

    def bind(self, module: Seq2Seq) -> Seq2Seq:
        """Returns the module with these weights in it, so that its methods can be called."""
        params = {"domains": self.domains, "gates": self.gates}
        params = {name: value for name, value in params.items() if value is not None}
        return module.bind({"params": params | {"backbone": lora.attach(*self[:2])}})


@dataclasses.dataclass(frozen=True)
class Network:
    """One of a method's networks, whose parameters are `params["model"][name]`.

    It trains its `domains` and a `backbone` of its own. With a `rank`, it trains an `adapter`
    instead, on the frozen backbone that all the networks share.
    """

    name: str
    module: Seq2Seq
    rank: int

    def init(self, key: PRNGKeyArray) -> Tree:
        own = self.module.fresh(key)
        if not self.rank:
            return own
        adapter = lora.init(named_key(key, "adapter"), self.module.architecture, self.rank)
        return {"domains": own["domains"], "adapter": adapter}

    def warm_start(self, own: Tree, pretrained: Tree) -> Tree:
        sizes = self.module.architecture
        if self.module.conditioning == "cross":
            return own | {"backbone": with_cross_attention(pretrained, sizes)}
        if self.module.conditioning == "prefix":
            # Here the domains are tokens, and must be as distinct from the start as words are.
            spread = pretrained["embed_tokens"]["weight"].std(dtype="f") * sizes.embedding_scale
            own = own | {"domains": own["domains"] * spread / INITIAL_STD}
        return own if self.rank else own | {"backbone": pretrained}

    def weights(self, params: Params) -> Weights:
        own = params[MODEL][self.name]
        backbone = params[FROZEN] if self.rank else own["backbone"]
        return Weights(backbone, own.get("adapter", {}), own["domains"])

    def bind(self, params: Params) -> Seq2Seq:
        return self.weights(params).bind(self.module)

    def likelihoods(
        self,
        params: Params,
        passes: Passes,
        texts: Mapping[str, Sentences],
        capacity: Capacity | None,
        keys: Mapping[str, PRNGKeyArray],
    ) -> dict[str, PerExample]:
        """Runs all the passes as one packed batch. Any `keys`, by pass, add dropout."""
        sources = [in_domain(texts[name], DOMAIN_OF[name]) for _, name, _ in passes.values()]
        targets = [in_domain(texts[name], DOMAIN_OF[name]) for _, _, name in passes.values()]
        dropout = jnp.concatenate([keys[name] for name in passes]) if keys else None
        values = self.bind(params)(stack(sources), stack(targets), dropout, capacity)
        return dict(zip(passes, values.reshape(len(passes), -1), strict=True))
