"""SLM (Niu and Bansal 2018) on a transformer: S2S, mixed with a language model of the style."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.methods.base import Dial
from stylejax.methods.strategies import Start
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Pass, Passes, empty
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.methods.transformer.network import Network
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, STYLED, Seq2Seq, in_domain
from stylejax.training.task import Forward, Params, PerExample

LANGUAGE_MODEL = "language_model"
PASSES: Passes = {
    **s2s.PASSES,
    "stylistic_from_nothing": Pass(LANGUAGE_MODEL, "nothing", "stylistic"),
}


def language_model(fwd: Forward, key: PRNGKeyArray) -> PerExample:
    return -fwd.stylistic_from_nothing


class SLM(TransformerMethod):
    config_type = BaselineConfig
    title = "SLM"
    built_in = (s2s.dialogue, language_model)
    dial = Dial(highest=1)
    defaults: ClassVar[Settings] = {"decode": {"strength": 0.5}}
    passes = PASSES

    def module(self, name: str) -> Seq2Seq:
        """After an empty source, a network with a prefix is an ordinary language model."""
        usual = super().module(name)
        return usual.clone(conditioning="prefix") if name == LANGUAGE_MODEL else usual

    def speaker(self, networks: Mapping[str, Network], strength: float) -> Start:
        return _Mixture(networks[FORWARD], networks[LANGUAGE_MODEL])


@dataclasses.dataclass(frozen=True)
class _Mixture:
    dialogue: Network
    language_model: Network

    def __call__(
        self, params: Params, sources: Sentences, strength: ScalarLike
    ) -> tuple[Step, Any]:
        rows = len(sources.lengths)
        plain, styled = (
            network.start(params, in_domain(source, CONTEXT), jnp.full(rows, voice))
            for network, source, voice in (
                (self.dialogue, sources, PLAIN),
                (self.language_model, empty(rows), STYLED),
            )
        )
        return mix(plain[0], styled[0], strength), (plain[1], styled[1])
