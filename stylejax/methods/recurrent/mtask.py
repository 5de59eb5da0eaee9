"""MTask (Luan et al. 2017): S2S, whose decoder is shared with an auto-encoder."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import concatenate, pad
from stylejax.data.tokenisers.words import END
from stylejax.keys import example_keys, named_key
from stylejax.methods.recurrent.batch import Batch, Plan, Rows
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
        rows, packings, passes = batch.rows, batch.packings, MTaskForward._fields[2:]
        keys = example_keys(key, [*Rows._fields, *passes], batch.example_index)

        def dropout(*names: str) -> PRNGKeyArray | None:
            return jnp.concatenate([keys[name] for name in names]) if training else None

        context = model.encode_context(rows.context, packings["context"], dropout("context"))
        both = concatenate([rows.response, rows.stylistic])
        encoded = model.encode_sentence(
            both, packings["sentence"], dropout("response", "stylistic")
        )
        decoded = model.log_likelihood(
            jnp.concatenate([context, encoded]),
            concatenate([rows.response, both]),
            packings["decoder"],
            dropout(*passes),
        )
        return MTaskForward(rows, context, *decoded.reshape(len(passes), -1))
