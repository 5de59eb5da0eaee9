"""Token-by-token loops over any model that can be stepped. They are meant to be jitted.

Each array in a model's state that is not a scalar has a row's entries together on its first axis.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batching.batches import Sentences

# (state, previous tokens) -> (next-token logits, state)
Step = Callable[[Any, Int[Array, " rows"]], tuple[Float[Array, "rows vocabulary"], Any]]

# (next-token logits, position, which of the first rows these are) -> tokens
Choose = Callable[[Float[Array, "rows vocabulary"], Array, Int[Array, " rows"]], Array]

# The token before a reply's first, for a model whose state knows what that is.
FIRST = -1

# With fewer rows than this, a step's time goes on reading the weights.
_FEWEST_ROWS = 16
# With more than this, the time that ended rows would waste is worth more loops to compile.
_MANY_ROWS = 100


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
    row: Int[Array, " rows"]
    previous: Int[Array, " rows"]
    state: Any
    result: Any


def likeliest(logits: Array, position: Array, rows: Array) -> Array:
    return logits.argmax(-1)


def decode(
    step: Step, state: Any, first: Int[Array, " rows"], rules: Rules, choose: Choose = likeliest
) -> Decoded:
    """Decode until every row has ended. A finished row's length counts its end token."""

    def going(progress: _Progress) -> Array:
        return (progress.position <= rules.max_length) & ~progress.result.finished

    def advance(progress: _Progress) -> _Progress:
        position, row, previous, state, ((tokens, lengths), finished) = progress
        logits, state = step(state, previous)
        chosen = choose(restrict(logits, tokens, position, rules), position, row)
        # The last position has room for the end token alone.
        grows = ~finished & ((position < rules.max_length) | (chosen == rules.end))
        sentences = Sentences(tokens.at[:, position].set(chosen * grows), lengths + grows)
        result = Decoded(sentences, finished | (chosen == rules.end))
        return _Progress(position + 1, row, chosen, state, result)

    tokens = jnp.zeros((len(first), rules.max_length + 1), jnp.int32)
    empty = Decoded(Sentences(tokens, jnp.zeros_like(first)), jnp.zeros(len(first), bool))
    return _until_done(going, advance, first, state, empty)


def mean_log_probability(
    step: Step, state: Any, first: Int[Array, " rows"], sentences: Sentences
) -> Float[Array, " rows"]:
    """Of given sentences, per token."""

    def going(progress: _Progress) -> Array:
        return progress.position < sentences.lengths[progress.row]

    def advance(progress: _Progress) -> _Progress:
        position, row, previous, state, total = progress
        logits, state = step(state, previous)
        wanted = sentences.tokens[row, position]
        gain = logits[jnp.arange(len(row)), wanted] - jax.nn.logsumexp(logits, axis=-1)
        total += jnp.where(going(progress), gain, 0)
        return _Progress(position + 1, row, wanted, state, total)

    return _until_done(going, advance, first, state, jnp.zeros(len(first))) / sentences.lengths


def take_rows(state: Any, held: int, wanted: Int[Array, " rows"]) -> Any:
    """The `wanted` ones of a state's `held` rows."""

    def pick(part: Array) -> Array:
        grouped = part.reshape(held, -1, *part.shape[1:])
        return grouped[wanted].reshape(-1, *part.shape[1:])

    return jax.tree.map(lambda part: pick(part) if jnp.ndim(part) else part, state)


def _until_done(
    going: Callable[[_Progress], Bool[Array, " rows"]],
    advance: Callable[[_Progress], _Progress],
    first: Int[Array, " rows"],
    state: Any,
    result: Any,
) -> Any:
    """On a CPU, whenever enough of the rows are done, a smaller loop takes the others."""

    def stage(progress: _Progress) -> Any:
        size = len(progress.row)
        fewer = size * 3 // 4 if size > _MANY_ROWS else size // 2
        fewer *= fewer >= _FEWEST_ROWS and jax.default_backend() == "cpu"
        progress = jax.lax.while_loop(lambda now: going(now).sum() > fewer, advance, progress)
        if not fewer:
            return progress.result
        kept = jnp.argsort(~going(progress))[:fewer]
        later = stage(take_rows(progress, size, kept))
        return jax.tree.map(lambda every, some: every.at[kept].set(some), progress.result, later)

    return stage(_Progress(jnp.int32(0), jnp.arange(len(first)), first, state, result))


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
