"""SLM (Niu and Bansal 2018) on a transformer: S2S, mixed with a language model of the style."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences
from stylejax.data.records import Context
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.methods.base import Dial
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Batch, Pass, Passes, Rows, empty
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Seq2Seq, in_domain
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import Params, PerExample, Reads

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


class SLM(TransformerMethod):
    config_type = BaselineConfig
    title = "SLM"
    built_in = (s2s.dialogue, language_model)
    dial = Dial(highest=1)
    defaults: ClassVar[Settings] = {"decode": {"strength": 0.5}}
    passes = PASSES
    optional = frozenset(passes)

    def module(self, name: str) -> Seq2Seq:
        """After an empty source, a network with a prefix is an ordinary language model."""
        usual = super().module(name)
        return usual.clone(conditioning="prefix") if name == LANGUAGE_MODEL else usual

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> SLMForward:
        return SLMForward(batch.rows, **self.likelihoods(params, batch, key, reads, training))

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        sources, dials = self.prompt.contexts(contexts), (self.config.decode.temperature, seed)
        found = self.search(self._mixture, snapshot.params, sources, strength, *dials)
        return self.prompt.texts(found)

    def _mixture(
        self, params: Params, sources: Sentences, strength: ScalarLike
    ) -> tuple[Step, Any]:
        rows = len(sources.lengths)
        plain, styled = (
            self.networks[name].start(params, in_domain(source, CONTEXT), jnp.full(rows, voice))
            for name, source, voice in (
                (FORWARD, sources, PLAIN),
                (LANGUAGE_MODEL, empty(rows), STYLED),
            )
        )
        return mix(plain[0], styled[0], strength), (plain[1], styled[1])
