"""Sampling the dual losses' sources, and weighing them (Eq. 3 and 7). No gradient passes here."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.decoding import search
from stylejax.decoding.sampling import sampler
from stylejax.losses.dual import confidence
from stylejax.methods.transformer.batch import (
    BACKWARD,
    DOMAIN_OF,
    FORWARD,
    Batch,
    Pass,
    Rows,
    last_hop,
)
from stylejax.methods.transformer.mpdl.config import ModelConfig
from stylejax.methods.transformer.network import Network
from stylejax.models.discriminator import Discriminator
from stylejax.models.transformer.seq2seq import PLAIN, Text, in_domain, stack
from stylejax.training.task import MODEL, Params

Summaries = Float[Array, "batch width"]


class Loop(NamedTuple):
    """For a dual term: the network that samples, the pass that rebuilds what it started from, the
    discriminator, and that one's real examples."""

    sampler: str
    closing: Pass
    discriminator: str
    real: str


LOOPS = {
    "dual_style": Loop(
        BACKWARD, Pass(FORWARD, "imagined_context", "stylistic"), "context_discriminator", "context"
    ),
    "dual_context": Loop(
        FORWARD, Pass(BACKWARD, "imagined_styled", "context"), "style_discriminator", "stylistic"
    ),
}


class Rollout(NamedTuple):
    """`middle` is the plain hop, if there are transfer pairs. `examples` are the discriminator's
    real and synthetic ones."""

    middle: Sentences | None
    text: Sentences
    weight: Float[Array, " batch"]
    examples: tuple[Summaries, Summaries] | None


def judge(config: ModelConfig, params: Any, summaries: Summaries) -> Any:
    """A discriminator's logit of each text being real."""
    return Discriminator(config.discriminator_width).apply({"params": params}, summaries)


def roll_out(
    name: str, network: Network, config: ModelConfig, params: Params, rows: Rows, keys: PRNGKeyArray
) -> Sentences:
    """From the term's target, by way of the plain voice, to a source to rebuild it from."""
    loop = LOOPS[name]

    def hop(source: Text, domain: Array) -> tuple[Text, Sentences]:
        own = jax.vmap(jax.random.fold_in, (0, None))(keys, domain)
        domain = jnp.full_like(source.domain, domain)
        started = network.start(params[MODEL][loop.sampler], source, domain)
        decoded = search.decode(*started, network.rules, sampler(own, top_k=config.rollout_top_k))
        return Text(decoded.sentences, domain), decoded.sentences

    # A scan, so that the two hops are compiled once.
    route = jnp.array([PLAIN, DOMAIN_OF[loop.closing.source]])[int(rows.plain is None) :]
    _, hops = jax.lax.scan(hop, _field(rows, loop.closing.target), route)
    return jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), hops)


def weigh(
    name: str, network: Network, config: ModelConfig, params: Params, batch: Batch
) -> Rollout:
    """What `roll_out` sampled, with the discriminator's confidence in it."""
    params, rows = jax.lax.stop_gradient(params), batch.rows
    loop, hops = LOOPS[name], batch.rollouts[name]
    learner, sampling = params[MODEL][loop.closing.network], params[MODEL][loop.sampler]
    rollout = in_domain(last_hop(hops), DOMAIN_OF[loop.closing.source])
    middle = None if rows.plain is None else hops.take(np.s_[:, 0])
    empty = rollout.sentences.tokens[:, 0] == network.rules.end
    if not config.discriminators:
        return Rollout(middle, rollout.sentences, jnp.where(empty, 0.0, 1.0), None)

    summaries = network.read(learner, "summarise", stack([_field(rows, loop.real), rollout]))
    real, synthetic = jnp.split(summaries, 2)
    weight = confidence(judge(config, params[loop.discriminator], synthetic), empty)
    if config.negatives == "printed":
        synthetic = network.read(sampling, "summarise", _field(rows, "response"))
    return Rollout(middle, rollout.sentences, weight, (real, synthetic))


def _field(rows: Rows, name: str) -> Text:
    return in_domain(getattr(rows, name), DOMAIN_OF[name])
