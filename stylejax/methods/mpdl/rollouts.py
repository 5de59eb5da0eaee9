"""Sampling the dual losses' sources, and weighing them (Eq. 3 and 7). No gradient passes here."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batches import Sentences
from stylejax.decoding import search
from stylejax.decoding.sampling import sampler
from stylejax.keys import example_keys
from stylejax.losses.dual import confidence
from stylejax.methods.gpt2.batch import BACKWARD, DOMAIN_OF, FORWARD, Batch, Pass
from stylejax.methods.gpt2.network import Network
from stylejax.methods.mpdl.config import ModelConfig
from stylejax.models.discriminator import Discriminator
from stylejax.models.mapper import PLAIN, Text, in_domain, stack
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
    name: str,
    network: Network,
    config: ModelConfig,
    params: Params,
    batch: Batch,
    key: PRNGKeyArray,
) -> Rollout:
    """From the term's target, by way of the plain voice, to a source to rebuild it from."""
    params, rows = jax.lax.stop_gradient(params), batch.rows
    loop = LOOPS[name]
    learner, sampling = params[MODEL][loop.closing.network], params[MODEL][loop.sampler]
    keys = example_keys(key, [f"{name}/middle", f"{name}/last"], batch.example_index)

    def field(name: str) -> Text:
        return in_domain(getattr(rows, name), DOMAIN_OF[name])

    def hop(source: Text, domain_and_keys: list[Array]) -> tuple[Text, Sentences]:
        domain = jnp.full_like(source.domain, domain_and_keys[0])
        choose = sampler(domain_and_keys[1], top_k=config.rollout_top_k)
        decoded = search.decode(*network.start(sampling, source, domain), network.rules, choose)
        return Text(decoded.sentences, domain), decoded.sentences

    # A scan, so that the two hops are compiled once.
    hops = slice(int(rows.plain is None), None)
    route = jnp.array([PLAIN, DOMAIN_OF[loop.closing.source]]), jnp.stack(list(keys.values()))
    rollout, sampled = jax.lax.scan(hop, field(loop.closing.target), [part[hops] for part in route])
    middle = None if rows.plain is None else Sentences(sampled.tokens[0], sampled.lengths[0])
    empty = rollout.sentences.tokens[:, 0] == network.rules.end
    if not config.discriminators:
        return Rollout(middle, rollout.sentences, jnp.where(empty, 0.0, 1.0), None)

    summaries = network.call(learner, "summarise", stack([field(loop.real), rollout]))
    real, synthetic = jnp.split(summaries, 2)
    weight = confidence(judge(config, params[loop.discriminator], synthetic), empty)
    if config.negatives == "printed":
        synthetic = network.call(sampling, "summarise", field("response"))
    return Rollout(middle, rollout.sentences, weight, (real, synthetic))
