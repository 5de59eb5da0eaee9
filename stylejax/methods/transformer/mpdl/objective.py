"""MPDL's six mappings, and the four terms of Eq. 9 that read them."""

from typing import NamedTuple

from jaxtyping import Array, Float, PRNGKeyArray

from stylejax.losses.dual import weighted_reconstruction
from stylejax.methods.transformer.batch import BACKWARD, FORWARD, Pass, Passes, Rows
from stylejax.methods.transformer.mpdl.rollouts import LOOPS, Rollout
from stylejax.models.transformer.seq2seq import States
from stylejax.training.task import PerExample

PASSES: Passes = {
    "response_from_context": Pass(FORWARD, "context", "response"),
    "context_from_response": Pass(BACKWARD, "response", "last_turn"),
    "styled_from_plain": Pass(FORWARD, "plain", "styled"),
    "plain_from_styled": Pass(BACKWARD, "styled", "plain"),
    **{name: loop.closing for name, loop in LOOPS.items()},
}

NEXT_TOKENS = "response_log_probabilities"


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
    """Eq. 8, first line: a style sentence from the context that was imagined for it."""
    return weighted_reconstruction(fwd.dual_style.rollout.weight, fwd.dual_style.log_likelihood)


def dual_context(fwd: MpdlForward, key: PRNGKeyArray) -> PerExample:
    """Eq. 8, second line: a context from the styled reply that was imagined for it."""
    return weighted_reconstruction(fwd.dual_context.rollout.weight, fwd.dual_context.log_likelihood)
