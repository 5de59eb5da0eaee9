"""S2S+LM (Niu and Bansal 2018): S2S, mixed with a language model of the style when it decodes."""

from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray, ScalarLike

from stylejax.config.files import Settings
from stylejax.data.batching.batches import Sentences, pad
from stylejax.data.tokenisers.words import END, Vocabulary
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.keys import example_keys, named_key
from stylejax.methods.base import Dial
from stylejax.methods.recurrent.base import decoder_step
from stylejax.methods.recurrent.batch import Batch, Plan, Rows
from stylejax.methods.recurrent.s2s import S2S, S2SConfig, s2s
from stylejax.training.task import MODEL, Params, PerExample, Reads
from stylejax.trees import Tree

DIALOGUE, LANGUAGE_MODEL = "dialogue", "language_model"


class S2SLMForward(NamedTuple):
    rows: Rows
    context: Float[Array, "batch latent"]
    response_from_context: PerExample
    stylistic_from_nothing: PerExample


def language_model(fwd: S2SLMForward, key: PRNGKeyArray) -> PerExample:
    return -fwd.stylistic_from_nothing


class S2SLM(S2S):
    """The language model is a second decoder, with its own embeddings, that starts from zero."""

    title = "S2S+LM"
    built_in = (s2s, language_model)
    dial = Dial(highest=1)
    defaults: ClassVar[Settings] = {"decode": {"strength": 0.5, "strategy": "greedy"}}

    def __init__(self, config: S2SConfig, words: Vocabulary) -> None:
        super().__init__(config, words)
        self.language_model = self.model.clone(latent_every_step=False, word_dropout=0.0)

    def plan(self, reads: Reads) -> Plan:
        return super().plan(reads) | {LANGUAGE_MODEL: ["stylistic"]}

    def init(self, key: PRNGKeyArray) -> Params:
        text = pad([[END]], 1)
        fresh = self.language_model.init(
            named_key(key, LANGUAGE_MODEL), self._nothing(text), text, method="log_likelihood"
        )
        return {MODEL: {DIALOGUE: super().init(key)[MODEL], LANGUAGE_MODEL: fresh["params"]}}

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> S2SLMForward:
        dialogue = super().forward({MODEL: params[MODEL][DIALOGUE]}, batch, key, reads, training)
        model: Any = self.language_model.bind({"params": params[MODEL][LANGUAGE_MODEL]})
        keys = example_keys(key, [LANGUAGE_MODEL], batch.example_index) if training else {}
        text, packing = batch.rows.stylistic, batch.packings[LANGUAGE_MODEL]
        alone = model.log_likelihood(self._nothing(text), text, packing, keys.get(LANGUAGE_MODEL))
        return S2SLMForward(**dialogue._asdict(), stylistic_from_nothing=alone)

    def start(self, params: Tree, contexts: Sentences, strength: ScalarLike) -> tuple[Step, Any]:
        step, state = super().start(params[DIALOGUE], contexts, strength)
        model: Any = self.language_model.bind({"params": params[LANGUAGE_MODEL]})
        styled = decoder_step(self.language_model, params[LANGUAGE_MODEL])
        return mix(step, styled, strength), (state, model.start(self._nothing(contexts)))

    def _encode_chunk(self, params: Tree, sentences: Sentences) -> Any:
        return super()._encode_chunk(params[DIALOGUE], sentences)

    def _nothing(self, text: Sentences) -> Float[Array, "rows latent"]:
        return jnp.zeros((len(text.lengths), self.config.model.width))
