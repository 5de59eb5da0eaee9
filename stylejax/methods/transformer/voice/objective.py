"""What `voice` learns from: its forward pass, the teacher of its last stage, and its terms."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from stylejax.data.batching.batches import Sentences
from stylejax.methods.transformer.voice.batch import VoiceRows
from stylejax.models.transformer.packing import PackedBatch
from stylejax.models.transformer.seq2seq import States
from stylejax.training.task import PerExample

Logits = Float[Array, "tokens vocabulary"]

# A plausible token is within so many nats of the first choice. The other three are the penalties
# for repeating a pair of tokens, for each time that the reply has had a token, and for ending a
# reply that is still short.
_PLAUSIBLE, _REPEAT, _FREQUENCY, _EARLY_END = 4.5, 12.0, 0.5, 6.0
# A reply is short up to the first of these lengths, and no longer so from the second.
_SHORT = 5.0, 10.0
# These are the reverse divergence's share, and the least log-probability that it counts.
_REVERSE, _FLOOR = 0.5, -16.0


class VoiceForward(NamedTuple):
    """What a term can read. In the last stage, each row's `text` is the model's own reply.

    `likelihood` is the text's mean log-probability per token. `divergence` is the model's from its
    teacher, per token, and is 0 before the last stage.
    """

    rows: VoiceRows
    likelihood: PerExample
    response_states: States | None
    divergence: PerExample | None


def dialogue(fwd: VoiceForward, key: PRNGKeyArray) -> PerExample:
    """The plain voice learns the corpus's replies, with their contexts and without."""
    return -fwd.likelihood


def speech(fwd: VoiceForward, key: PRNGKeyArray) -> PerExample:
    """Each voice's expert learns its sentences, with no context."""
    return -fwd.likelihood


def distillation(fwd: VoiceForward, key: PRNGKeyArray) -> PerExample:
    """Each voice learns the teacher's predictions, on replies of its own (Agarwal et al. 2024)."""
    assert fwd.divergence is not None
    return fwd.divergence


def guidance_scale(answering: Logits, recalls: Bool[Array, " tokens"]) -> Float[Array, "tokens 1"]:
    """In recalling a fact, style yields as far as the plain voice is sure, or it garbles names."""
    return 1 - recalls[:, None] * jax.nn.softmax(answering).max(-1, keepdims=True)


def guide(
    answering: Array, plain: Array, expert: Array, guidance: Array, context_guidance: float
) -> Array:
    """Combines logits, or the states that give them, as DExperts does (Liu et al. 2021).

    Only `answering` has seen the context, so the first difference is the voice alone. The second is
    the context alone (Li et al. 2016).
    """
    return answering + guidance * (expert - plain) + context_guidance * (answering - plain)


def teach(guided: Logits, natural: Logits, rows: VoiceRows, batch: PackedBatch, end: int) -> Logits:
    """Returns the teacher's log-probabilities at `rows.text` as `batch` packs them.

    `natural` is the voice in this context with no exaggeration, which says what is plausible.
    """
    ids, text = jnp.arange(guided.shape[1]), rows.text.take(batch.segment_ids)
    so_far = Sentences(text.tokens, batch.positions)
    previous = jnp.where(batch.positions > 0, batch.pack(jnp.roll(rows.text.tokens, 1, 1)), -1)

    def counts(tokens: Array, counted: Array) -> Logits:
        return jnp.zeros_like(guided).at[jnp.arange(len(tokens))[:, None], tokens].add(counted)

    heard = rows.context.take(batch.segment_ids)
    followers = (_after(previous, said) for said in (heard, so_far))
    repeats = (counts(*map(jnp.hstack, zip(*followers, strict=True))) > 0) & (ids != end)
    early = jnp.interp(batch.positions, jnp.array(_SHORT), jnp.array([_EARLY_END, 0]))[:, None]
    frequency = counts(text.tokens, so_far.real())
    guided -= _REPEAT * repeats + _FREQUENCY * frequency + early * (ids == end)
    # A difference is largest for tokens that neither side would ever write (Li et al. 2023).
    plausible = natural >= natural.max(-1, keepdims=True) - _PLAUSIBLE
    return jax.nn.log_softmax(jnp.where(plausible, guided, -1e4))


def divergence(teacher: Logits, student: Logits) -> Float[Array, " tokens"]:
    """Returns a mean of the two directions of the KL divergence between log-probabilities.

    The reverse one makes a small student drop what the teacher rules out, such as an echo. The
    forward one keeps its replies varied.
    """
    gap = jnp.maximum(teacher, _FLOOR) - student
    return (((1 - _REVERSE) * jnp.exp(teacher) - _REVERSE * jnp.exp(student)) * gap).sum(-1)


def _after(previous: Int[Array, " tokens"], said: Sentences) -> tuple[Array, Array]:
    """Returns each row's tokens, and whether they follow its `previous` one."""
    return said.tokens[:, 1:], (said.tokens[:, :-1] == previous[:, None]) & said.real()[:, 1:]
