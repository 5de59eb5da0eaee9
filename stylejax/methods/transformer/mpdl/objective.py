"""MPDL's six mappings, and the four terms of Eq. 9 that read them."""

from typing import NamedTuple

from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.losses.dual import weighted_reconstruction
from stylejax.methods.transformer.batch import BACKWARD, FORWARD, Pass, Passes, Seq2SeqRows
from stylejax.models.transformer.seq2seq import States
from stylejax.training.task import PerExample

# The last two rebuild a text from a rollout that the other network sampled for it. A rollout is a
# single turn, so a context is rebuilt as its last turn.
PASSES: Passes = {
    "response_from_context": Pass(FORWARD, "context", "response"),
    "context_from_response": Pass(BACKWARD, "response", "last_turn"),
    "styled_from_plain": Pass(FORWARD, "plain", "styled"),
    "plain_from_styled": Pass(BACKWARD, "styled", "plain"),
    "dual_style": Pass(FORWARD, "imagined_context", "stylistic"),
    "dual_context": Pass(BACKWARD, "imagined_styled", "last_turn"),
}


class Cycle(NamedTuple):
    """How a dual term gets its rollouts.

    The `sampler` network starts from the rows' field `start`. The `discriminator` tells what it
    writes from the field `real`.
    """

    sampler: str
    start: str
    discriminator: str
    real: str


CYCLES = {
    "dual_style": Cycle(BACKWARD, "stylistic", "context_discriminator", "last_turn"),
    "dual_context": Cycle(FORWARD, "context", "style_discriminator", "stylistic"),
}


class Rollout(NamedTuple):
    """A sampled `text`, and the discriminator's confidence in it.

    `middle` is the plain hop, if there are transfer pairs. `examples` are the summaries of real
    and synthetic texts that the discriminator learns from.
    """

    middle: Sentences | None
    text: Sentences
    weight: PerExample
    examples: tuple[Float[Array, "batch width"], Float[Array, "batch width"]] | None


class Dual(NamedTuple):
    """A rollout, and the likelihood of the text that it came from, given the rollout."""

    rollout: Rollout
    log_likelihood: PerExample


class MpdlForward(NamedTuple):
    """What a term can read. Likelihoods are mean log-probabilities per token."""

    rows: Seq2SeqRows
    response_from_context: PerExample
    context_from_response: PerExample
    styled_from_plain: PerExample
    plain_from_styled: PerExample
    dual_style: Dual
    dual_context: Dual
    response_log_probabilities: Float[Array, "batch positions vocabulary"] | None
    response_states: States
    stylistic_states: States


def dialogue(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 4, first line."""
    return -(fwd.response_from_context + fwd.context_from_response)


def transfer(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 4, second line."""
    return -(fwd.styled_from_plain + fwd.plain_from_styled)


def dual_style(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 8, first line, rebuilds a style sentence from the context that was imagined for it."""
    return weighted_reconstruction(fwd.dual_style.rollout.weight, fwd.dual_style.log_likelihood)


def dual_context(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 8, second line, rebuilds a context from the styled reply that was imagined for it."""
    return weighted_reconstruction(fwd.dual_context.rollout.weight, fwd.dual_context.log_likelihood)


TERMS = dialogue, transfer, dual_style, dual_context
