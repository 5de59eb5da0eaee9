"""SLM (Niu and Bansal 2018) on GPT-2: S2S, mixed with a language model of the style."""

import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.records import Context
from stylejax.data.tokenisers.subwords import Subwords
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.methods.base import Dial
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import Gpt2Method
from stylejax.methods.transformer.batch import FORWARD, Batch, Pass, Passes, Rows, empty
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.methods.transformer.network import Network
from stylejax.methods.transformer.responder import Responder, primed
from stylejax.models.transformer.decoder import Architecture
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Text, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, Params, PerExample, Reads

LANGUAGE_MODEL = "language_model"
PASSES: Passes = {
    **s2s.PASSES,
    "stylistic_from_nothing": Pass(LANGUAGE_MODEL, "nothing", "stylistic"),
}


class SLMForward(NamedTuple):
    rows: Rows
    response_from_context: PerExample
    stylistic_from_nothing: PerExample


def language_model(fwd: SLMForward, key: PRNGKeyArray) -> PerExample:
    return -fwd.stylistic_from_nothing


class MixingResponder(Responder):
    """It takes both networks' parameters."""

    def __init__(self, config: SearchConfig, network: Network, language_model: Network) -> None:
        super().__init__(config, network)
        self.language_model = language_model

    def is_pure(self, strength: float) -> bool:
        return False

    def start(
        self, params: Any, source: Text, strength: ScalarLike, pure: bool
    ) -> tuple[Step, Any]:
        rows = len(source.domain)
        plain = primed(*self.network.start(params[FORWARD], source, jnp.full(rows, PLAIN)))
        nothing, voice = in_domain(empty(rows), CONTEXT), jnp.full(rows, STYLED)
        styled = primed(*self.language_model.start(params[LANGUAGE_MODEL], nothing, voice))
        return mix(plain[0], styled[0], strength), (plain[1], styled[1])


class SLM(Gpt2Method):
    config_type = BaselineConfig
    title = "SLM"
    built_in = (s2s.dialogue, language_model)
    dial = Dial(highest=1)
    defaults: ClassVar[Settings] = {"decode": {"strength": 0.5}}
    passes = PASSES
    optional = frozenset(passes)

    def __init__(self, config: BaselineConfig, words: Subwords, architecture: Architecture) -> None:
        super().__init__(config, words, architecture)
        # After an empty prefix, a network is an ordinary GPT-2.
        ordinary = self.network.mapper.clone(conditioning="prefix")
        self.networks[LANGUAGE_MODEL] = dataclasses.replace(self.network, mapper=ordinary)
        self.responder = MixingResponder(config.decode, self.network, self.networks[LANGUAGE_MODEL])

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> SLMForward:
        return SLMForward(batch.rows, **self.likelihoods(params, batch, key, reads, training))

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        params, sources = snapshot.params[MODEL], self.encode(contexts)
        return self.decode(self.responder(params, sources, CONTEXT, strength, seed))
