"""What a term of `voice` can read, and its own two terms."""

from typing import Any, NamedTuple

from jaxtyping import Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.models.transformer.seq2seq import States
from stylejax.training.task import PerExample


class VoiceRows(NamedTuple):
    """A `text` that follows its `context`, in a `voice`. The voices count from 1."""

    context: Sentences
    text: Sentences
    voice: Int[Any, " batch"]


class VoiceForward(NamedTuple):
    """The forward pass. `likelihood` is each text's mean log-probability per token."""

    rows: VoiceRows
    likelihood: PerExample
    response_states: States | None


def rewriting(fwd: VoiceForward, key: PRNGKeyArray) -> PerExample:
    """Each voice's rewriter learns to write a sentence of the style, given its plain version."""
    return -fwd.likelihood


def distillation(fwd: VoiceForward, key: PRNGKeyArray) -> PerExample:
    """Each voice learns to reply in one pass, with what its rewriter made of the model's answer."""
    return -fwd.likelihood
