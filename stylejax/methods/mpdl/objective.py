"""MPDL's forward pass, and the four terms of Eq. 9 that read it."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.keys import example_keys
from stylejax.losses.dual import weighted_reconstruction
from stylejax.methods.mpdl.batch import DOMAIN_OF, NETWORKS, PASSES, Batch, Rows
from stylejax.methods.mpdl.config import ModelConfig
from stylejax.methods.mpdl.networks import Networks
from stylejax.methods.mpdl.rollouts import LOOPS, Rollout, roll_out
from stylejax.models.mapper import in_domain, stack
from stylejax.training.task import MODEL, Params, Reads

PerExample = Float[Array, " batch"]


class Dual(NamedTuple):
    """A rollout, and the likelihood of the text that it came from, given the rollout."""

    rollout: Rollout
    log_likelihood: PerExample


class MpdlForward(NamedTuple):
    """What a term can read. Likelihoods are mean log-probabilities per token."""

    rows: Rows
    response_from_context: PerExample
    context_from_response: PerExample
    styled_from_plain: PerExample
    plain_from_styled: PerExample
    dual_style: Dual
    dual_context: Dual


def forward(
    networks: Networks,
    config: ModelConfig,
    params: Params,
    batch: Batch,
    key: PRNGKeyArray,
    reads: Reads,
    training: bool,
) -> MpdlForward:
    rollouts = {
        name: roll_out(name, networks, config, params, batch, key)
        for name in LOOPS
        if name in reads
    }
    sentences = batch.rows._asdict() | {name: rollout.text for name, rollout in rollouts.items()}
    keys = example_keys(key, list(PASSES), batch.example_index)

    def texts(names: list[str]) -> Any:
        return stack([in_domain(sentences[name], DOMAIN_OF[name]) for name in names])

    fields: dict[str, Any] = dict.fromkeys(PASSES)
    # Each network's passes run as one batch, so that its gradient is written once.
    for network in NETWORKS:
        if passes := batch.rows.passes(network, reads):
            log_likelihood = networks.call(
                params[MODEL][network],
                "__call__",
                texts([each.source for each in passes.values()]),
                texts([each.target for each in passes.values()]),
                batch.rooms[network],
                jnp.concatenate([keys[name] for name in passes]) if training else None,
            )
            fields |= zip(passes, log_likelihood.reshape(len(passes), -1), strict=True)
    fields |= {name: Dual(rollout, fields[name]) for name, rollout in rollouts.items()}
    return MpdlForward(batch.rows, **fields)


def dialogue(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 4, first line."""
    return -(fwd.response_from_context + fwd.context_from_response)


def transfer(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 4, second line."""
    return -(fwd.styled_from_plain + fwd.plain_from_styled)


def dual_style(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 8, first line: a style sentence from the context that was imagined for it."""
    return weighted_reconstruction(fwd.dual_style.rollout.weight, fwd.dual_style.log_likelihood)


def dual_context(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 8, second line: a context from the styled reply that was imagined for it."""
    return weighted_reconstruction(fwd.dual_context.rollout.weight, fwd.dual_context.log_likelihood)
