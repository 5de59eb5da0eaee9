"""MTask (Luan et al. 2017): S2S, whose decoder is shared with an auto-encoder."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import concatenate, pad
from stylejax.data.tokenisers.words import END
from stylejax.keys import example_keys, named_key
from stylejax.methods.recurrent.batch import Batch, Plan, Rows, encode_rows
from stylejax.methods.recurrent.s2s import S2S, s2s
from stylejax.training.task import MODEL, Params, PerExample, Reads


class MTaskForward(NamedTuple):
    rows: Rows
    context: Float[Array, "batch latent"]
    response_from_context: PerExample
    response_from_response: PerExample
    stylistic_from_stylistic: PerExample


def autoencode(fwd: MTaskForward, key: PRNGKeyArray) -> PerExample:
    return -(fwd.response_from_response + fwd.stylistic_from_stylistic) / 2


class MTask(S2S):
    title = "MTask"
    built_in = (s2s, autoencode)
    encoder = "encode_sentence"

    def plan(self, reads: Reads) -> Plan:
        sentences = ["response", "stylistic"]
        return {"context": ["context"], "sentence": sentences, "decoder": ["response", *sentences]}

    def init(self, key: PRNGKeyArray) -> Params:
        return {MODEL: self.model.init(named_key(key, MODEL), pad([[END]], 1))["params"]}

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> MTaskForward:
        model: Any = self.model.bind({"params": params[MODEL]})
        rows, passes = batch.rows, MTaskForward._fields[2:]
        keys = example_keys(key, passes, batch.example_index)
        context, encoded = encode_rows(model, batch, key, training)
        decoded = model.log_likelihood(
            jnp.concatenate([context, encoded]),
            concatenate([rows.response, rows.response, rows.stylistic]),
            batch.packings["decoder"],
            jnp.concatenate(list(keys.values())) if training else None,
        )
        return MTaskForward(rows, context, *decoded.reshape(len(passes), -1))
