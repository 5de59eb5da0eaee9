"""The likelihood of given replies, under the very step function that a method decodes with."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, ScalarLike

from stylejax.data.batching.batches import Sentences, map_chunks, pad
from stylejax.data.tokenisers.arrays import Tokeniser
from stylejax.decoding.search import mean_log_probability
from stylejax.methods.strategies import Start

# In each jitted call.
_TOKENS = 2048


class Likelihoods(NamedTuple):
    """Each reply's mean log-probability per token, and its number of tokens. Both count its end."""

    mean: Float[np.ndarray, " replies"]
    tokens: Int[np.ndarray, " replies"]


def uncut(words: Tokeniser, texts: Sequence[str], length: int) -> Sentences:
    """As wide as a sentence of `length` tokens, doubled until every text fits."""
    rows, width = [[*ids, words.end] for ids in words.sentence_ids(texts)], length + 1
    while width < max(map(len, rows)):
        width *= 2
    return pad(rows, width)


def chunk_rows(sentences: Sentences) -> int:
    return max(1, _TOKENS // sentences.tokens.shape[1])


def score(
    start: Start,
    params: object,
    first: int,
    sources: Sentences,
    targets: Sentences,
    strength: float,
    most_rows: int = _TOKENS,
) -> Likelihoods:
    """Returns the targets' likelihoods. `first` is the token that comes before a reply."""
    work = functools.partial(_score, start, params, first, float(strength))
    means = map_chunks(work, min(most_rows, chunk_rows(targets)), targets.lengths, sources, targets)
    return Likelihoods(means, targets.lengths)


@functools.partial(jax.jit, static_argnums=0)
def _score(
    start: Start,
    params: object,
    first: ScalarLike,
    strength: ScalarLike,
    sources: Sentences,
    targets: Sentences,
) -> Array:
    previous = jnp.full(len(targets.lengths), first, jnp.int32)
    return mean_log_probability(*start(params, sources, strength), previous, targets)
