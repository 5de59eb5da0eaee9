"""A method: one decoder both replies and, from a latent of zeros, writes in the style."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from stylejax.data.batching.batches import Sentences, concatenate
from stylejax.decoding.sampling import mix
from stylejax.decoding.search import Step
from stylejax.keys import example_keys
from stylejax.methods.base import Dial
from stylejax.methods.recurrent.batch import Batch, Plan
from stylejax.methods.recurrent.s2s import S2S, s2s
from stylejax.training.task import MODEL, Params, Reads


class Forward(NamedTuple):
    response_from_context: jax.Array
    stylistic_from_nothing: jax.Array


def voice(fwd: Forward, key: jax.Array) -> jax.Array:
    return -fwd.stylistic_from_nothing


class TwoVoices(S2S):
    title = "Two voices"
    built_in = (s2s, voice)
    dial = Dial(highest=1)

    def plan(self, reads: Reads) -> Plan:
        return {"context": ["context"], "decoder": ["response", "stylistic"]}

    def forward(
        self, params: Params, batch: Batch, key: jax.Array, reads: Reads, training: bool
    ) -> Forward:
        model: Any = self.model.bind({"params": params[MODEL]})
        rows, packings = batch.rows, batch.packings
        keys = example_keys(key, rows._fields, batch.example_index)
        reading = keys["context"] if training else None
        writing = jnp.concatenate([keys["response"], keys["stylistic"]]) if training else None
        context = model.encode_context(rows.context, packings["context"], reading)
        latents = jnp.concatenate([context, jnp.zeros_like(context)])
        targets = concatenate([rows.response, rows.stylistic])
        likelihoods = model.log_likelihood(latents, targets, packings["decoder"], writing)
        return Forward(*likelihoods.reshape(2, -1))

    def start(self, params: Any, contexts: Sentences, strength: Any) -> tuple[Step, Any]:
        step, state = super().start(params, contexts, strength)
        return mix(step, step, strength), (state, jax.tree.map(jnp.zeros_like, state))
