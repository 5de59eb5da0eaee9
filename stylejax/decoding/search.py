"""Token-by-token loops over any model that can be stepped. They are meant to be jitted."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batches import Sentences

# (state, previous tokens) -> (next-token logits, state)
Step = Callable[[Any, Int[Array, " rows"]], tuple[Float[Array, "rows vocabulary"], Any]]

# (next-token logits, position) -> tokens
Choose = Callable[[Float[Array, "rows vocabulary"], Int[Array, ""]], Int[Array, " rows"]]


@dataclasses.dataclass(frozen=True)
class Rules:
    """What a reply may contain. Lengths do not count the end token."""

    end: int
    max_length: int
    min_length: int = 1
    banned: tuple[int, ...] = ()
    no_repeat_ngram: int = 0


class Decoded(NamedTuple):
    sentences: Sentences
    finished: Bool[Any, " rows"]


class _Progress(NamedTuple):
    position: Int[Array, ""]
    previous: Int[Array, " rows"]
    state: Any
    result: Any


def likeliest(logits: Array, position: Array) -> Array:
    return logits.argmax(-1)


def decode(
    step: Step, state: Any, first: Int[Array, " rows"], rules: Rules, choose: Choose = likeliest
) -> Decoded:
    """Decode until every row has ended. A finished row's length counts its end token."""

    def unfinished(progress: _Progress) -> Array:
        return (progress.position <= rules.max_length) & ~progress.result.finished.all()

    def advance(progress: _Progress) -> _Progress:
        position, previous, state, ((tokens, lengths), finished) = progress
        logits, state = step(state, previous)
        chosen = choose(restrict(logits, tokens, position, rules), position)
        # The last position has room for the end token alone.
        grows = ~finished & ((position < rules.max_length) | (chosen == rules.end))
        sentences = Sentences(tokens.at[:, position].set(chosen * grows), lengths + grows)
        result = Decoded(sentences, finished | (chosen == rules.end))
        return _Progress(position + 1, chosen, state, result)

    tokens = jnp.zeros((len(first), rules.max_length + 1), jnp.int32)
    empty = Decoded(Sentences(tokens, jnp.zeros_like(first)), jnp.zeros(len(first), bool))
    start = _Progress(jnp.int32(0), first, state, empty)
    return jax.lax.while_loop(unfinished, advance, start).result


def mean_log_probability(
    step: Step, state: Any, first: Int[Array, " rows"], sentences: Sentences
) -> Float[Array, " rows"]:
    """Of given sentences, per token. The loop stops at the longest one's end."""

    def advance(progress: _Progress) -> _Progress:
        position, previous, state, total = progress
        logits, state = step(state, previous)
        wanted = sentences.tokens[:, position]
        gain = logits[jnp.arange(len(first)), wanted] - jax.nn.logsumexp(logits, axis=-1)
        total += jnp.where(position < sentences.lengths, gain, 0)
        return _Progress(position + 1, wanted, state, total)

    start = _Progress(jnp.int32(0), first, state, jnp.zeros(len(first)))
    end = jax.lax.while_loop(lambda now: now.position < sentences.lengths.max(), advance, start)
    return end.result / sentences.lengths


def restrict(logits: Array, tokens: Array, position: Array, rules: Rules) -> Array:
    """Minus infinity for each token that may not follow `tokens`."""
    ids = np.arange(logits.shape[-1])
    too_early = (position < rules.min_length) & (ids == rules.end)
    logits = jnp.where(too_early | np.isin(ids, rules.banned), -jnp.inf, logits)
    if not rules.no_repeat_ngram:
        return logits
    # An earlier token is out if the n-1 tokens before it are also the latest n-1.
    places = jnp.arange(tokens.shape[1])
    repeats = jnp.broadcast_to(
        (places >= rules.no_repeat_ngram - 1) & (places < position), tokens.shape
    )
    for back in range(1, rules.no_repeat_ngram):
        repeats &= jnp.roll(tokens, back, axis=1) == tokens[:, position - back, None]
    rows = jnp.arange(len(tokens))[:, None]
    return logits.at[rows, tokens].min(jnp.where(repeats, -jnp.inf, jnp.inf))
