"""SLM (Niu and Bansal 2018) on a transformer: S2S, mixed with a language model of the style."""

import dataclasses
from typing import Any, ClassVar

from jaxtyping import PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.methods.base import Dial
from stylejax.methods.transformer import s2s
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD, Pass, Passes, empty
from stylejax.methods.transformer.config import BaselineConfig
from stylejax.methods.transformer.network import Weights
from stylejax.methods.transformer.responder import Decoder, Responder
from stylejax.models.transformer.seq2seq import Seq2Seq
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

    def responder(self, params: Params, strength: float) -> Responder:
        networks = self.networks[FORWARD], self.networks[LANGUAGE_MODEL]
        mixture = _Mixture(*(Decoder(network.module) for network in networks))
        weights = [network.weights(params) for network in networks]
        return Responder(networks[0].module, mixture, weights, strength)


@dataclasses.dataclass(frozen=True)
class _Mixture:
    dialogue: Decoder
    language_model: Decoder

    def __call__(
        self, weights: list[Weights], sources: Sentences, strength: ScalarLike
    ) -> tuple[Step, Any]:
        plain = self.dialogue(weights[0], sources, 0)
        styled = self.language_model(weights[1], empty(len(sources.lengths)), 1)
        return mix(plain[0], styled[0], strength), (plain[1], styled[1])
