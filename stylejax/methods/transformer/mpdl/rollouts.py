"""Sampling the dual losses' sources, and weighing them (Eq. 3 and 7). No gradient passes here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.decoding.sampling import sampler
from stylejax.decoding.search import Rules, decode
from stylejax.losses.dual import confidence
from stylejax.methods.transformer.batch import (
    BACKWARD,
    DOMAIN_OF,
    FORWARD,
    Pass,
    Rows,
    last_hop,
)
from stylejax.methods.transformer.mpdl.config import ModelConfig
from stylejax.methods.transformer.network import Network
from stylejax.models.discriminator import Discriminator
from stylejax.models.transformer.seq2seq import FIRST, PLAIN, Seq2Seq, Text, in_domain, stack
from stylejax.training.task import Params
from stylejax.trees import Tree

Summaries = Float[Array, "batch width"]


class Loop(NamedTuple):
    """For a dual term: the network that samples and the field that it starts from, the pass that
    rebuilds that text, the discriminator, and that one's real examples.

    A rollout is a single turn, so a context is rebuilt and compared as its last turn.
    """

    sampler: str
    start: str
    closing: Pass
    discriminator: str
    real: str


LOOPS = {
    "dual_style": Loop(
        BACKWARD,
        "stylistic",
        Pass(FORWARD, "imagined_context", "stylistic"),
        "context_discriminator",
        "last_turn",
    ),
    "dual_context": Loop(
        FORWARD,
        "context",
        Pass(BACKWARD, "imagined_styled", "last_turn"),
        "style_discriminator",
        "stylistic",
    ),
}


class Rollout(NamedTuple):
    """`middle` is the plain hop, if there are transfer pairs. `examples` are the discriminator's
    real and synthetic ones."""

    middle: Sentences | None
    text: Sentences
    weight: Float[Array, " batch"]
    examples: tuple[Summaries, Summaries] | None


def judge(config: ModelConfig, params: Tree, summaries: Summaries) -> Any:
    """A discriminator's logit of each text being real."""
    return Discriminator(config.discriminator_width).apply({"params": params}, summaries)


def roll_out(
    loop: Loop,
    model: Seq2Seq,
    rules: Rules,
    top_k: int,
    rows: Rows,
    keys: PRNGKeyArray,
) -> Sentences:
    """From the term's target, by way of the plain voice, to a source to rebuild it from."""

    def hop(source: Text, domain: Array) -> tuple[Text, Sentences]:
        choose = sampler(jax.vmap(jax.random.fold_in, (0, None))(keys, domain), top_k=top_k)
        domain, first = (jnp.full_like(source.domain, it) for it in (domain, FIRST))
        sampled = decode(model.step, model.start(source, domain), first, rules, choose).sentences
        return Text(sampled, domain), sampled

    # A scan, so that the two hops are compiled once.
    route = jnp.array([PLAIN, DOMAIN_OF[loop.closing.source]])[int(rows.plain is None) :]
    _, hops = jax.lax.scan(hop, _field(rows, loop.start), route)
    return jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), hops)


def weigh(
    loop: Loop,
    networks: Mapping[str, Network],
    config: ModelConfig,
    params: Params,
    rows: Rows,
    hops: Sentences,
) -> Rollout:
    """What `roll_out` sampled, with the discriminator's confidence in it."""
    params = jax.lax.stop_gradient(params)
    learner = networks[loop.closing.network].bind(params)
    rollout = in_domain(last_hop(hops), DOMAIN_OF[loop.closing.source])
    middle = None if rows.plain is None else hops.take(np.s_[:, 0])
    empty = rollout.sentences.tokens[:, 0] == learner.end
    if not config.discriminators:
        return Rollout(middle, rollout.sentences, jnp.where(empty, 0.0, 1.0), None)
    real, synthetic = jnp.split(learner.summarise(stack([_field(rows, loop.real), rollout])), 2)
    weight = confidence(judge(config, params[loop.discriminator], synthetic), empty)
    if config.negatives == "printed":
        synthetic = networks[loop.sampler].bind(params).summarise(_field(rows, "response"))
    return Rollout(middle, rollout.sentences, weight, (real, synthetic))


def _field(rows: Rows, name: str) -> Text:
    return in_domain(getattr(rows, name), DOMAIN_OF[name])
