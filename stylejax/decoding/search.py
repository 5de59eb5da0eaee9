"""Token-by-token loops over any model that can be stepped. They are meant to be jitted.

Each array in a model's state that is not a scalar has a row's entries together on its first axis.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stylejax.data.batching.batches import Sentences
from stylejax.models.transformer.attention import reserve

# (state, previous tokens) -> (next-token logits, state)
Step = Callable[[Any, Int[Array, " rows"]], tuple[Float[Array, "rows vocabulary"], Any]]

# (next-token logits, position, which of the first rows these are) -> tokens
Choose = Callable[[Float[Array, "rows vocabulary"], Array, Int[Array, " rows"]], Array]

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


class Progress(NamedTuple):
    """A loop's state. `row` says which of the first rows each of those that remain is."""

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
    """Decodes until every row has ended. A finished row's length counts its end token."""
    return _until_done(
        lambda progress: (progress.position <= rules.max_length) & ~progress.result.finished,
        functools.partial(next_token, step, rules, choose),
        begin(reserve(state, rules.max_length + 1), first, rules),
    )


def begin(state: Any, first: Int[Array, " rows"], rules: Rules) -> Progress:
    """Returns the progress of rows that have yet to write a token."""
    tokens = jnp.zeros((len(first), rules.max_length + 1), jnp.int32)
    empty = Decoded(Sentences(tokens, jnp.zeros_like(first)), jnp.zeros(len(first), bool))
    return Progress(jnp.int32(0), jnp.arange(len(first)), first, state, empty)


def next_token(step: Step, rules: Rules, choose: Choose, progress: Progress) -> Progress:
    """Adds one token to each row that has not ended."""
    position, row, previous, state, ((tokens, lengths), finished) = progress
    logits, state = step(state, previous)
    chosen = choose(restrict(logits, tokens, position, rules), position, row)
    # The last position has room for the end token alone.
    grows = ~finished & ((position < rules.max_length) | (chosen == rules.end))
    sentences = Sentences(tokens.at[:, position].set(chosen * grows), lengths + grows)
    result = Decoded(sentences, finished | (chosen == rules.end))
    return Progress(position + 1, row, chosen, state, result)


def mean_log_probability(
    step: Step, state: Any, first: Int[Array, " rows"], sentences: Sentences
) -> Float[Array, " rows"]:
    """Returns the given sentences' mean log-probability per token."""

    def going(progress: Progress) -> Array:
        return progress.position < sentences.lengths[progress.row]

    def advance(progress: Progress) -> Progress:
        position, row, previous, state, total = progress
        logits, state = step(state, previous)
        wanted = sentences.tokens[row, position]
        gain = logits[jnp.arange(len(row)), wanted] - jax.nn.logsumexp(logits, axis=-1)
        total += jnp.where(going(progress), gain, 0)
        return Progress(position + 1, row, wanted, state, total)

    state, rows = reserve(state, sentences.tokens.shape[1]), len(first)
    progress = Progress(jnp.int32(0), jnp.arange(rows), first, state, jnp.zeros(rows))
    return _until_done(going, advance, progress) / sentences.lengths


def take_rows(state: Any, held: int, wanted: Int[Array, " rows"]) -> Any:
    """Returns the `wanted` ones of a state's `held` rows."""

    def pick(part: Array) -> Array:
        each, shape = len(part) // held, part.shape[1:]
        return part.reshape(held, each, *shape)[wanted].reshape(len(wanted) * each, *shape)

    return jax.tree.map(lambda part: pick(part) if jnp.ndim(part) else part, state)


def fewer_rows(rows: int) -> int:
    """Returns the size of the loop that takes over once no more rows than that are unfinished.

    It is 0 if no smaller loop would be faster, as on an accelerator.
    """
    fewer = rows * 3 // 4 if rows > _MANY_ROWS else rows // 2
    return fewer if fewer >= _FEWEST_ROWS and jax.default_backend() == "cpu" else 0


def _until_done(
    going: Callable[[Progress], Bool[Array, " rows"]],
    advance: Callable[[Progress], Progress],
    progress: Progress,
) -> Any:
    """Returns every row's result. As rows end, smaller loops take over the others."""
    fewer = fewer_rows(size := len(progress.row))
    progress = jax.lax.while_loop(lambda now: going(now).sum() > fewer, advance, progress)
    if not fewer:
        return progress.result
    kept = jnp.argsort(~going(progress))[:fewer]
    later = _until_done(going, advance, take_rows(progress, size, kept))
    return jax.tree.map(lambda every, some: every.at[kept].set(some), progress.result, later)


def restrict(logits: Array, tokens: Array, position: Array, rules: Rules) -> Array:
    """Sets the logit of each token that may not follow `tokens` to minus infinity."""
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
