"""How a transformer writes replies and scores them, in chunks whose shapes follow the texts."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, ScalarLike

from stylejax.data.batching.batches import Sentences, map_chunks, pad, row_hashes
from stylejax.decoding.sampling import blend
from stylejax.decoding.search import Rules, Step
from stylejax.methods.scoring import Likelihoods, chunk_rows, score
from stylejax.methods.strategies import Search, SearchConfig, Start
from stylejax.methods.transformer.batch import empty
from stylejax.methods.transformer.network import Weights
from stylejax.models.transformer.seq2seq import CONTEXT, FIRST, PLAIN, STYLED, Seq2Seq, in_domain

# Each step reads all the weights, however few rows share them. So a chunk has this many rows,
# unless their KV caches could take more than this many bytes.
_MOST_ROWS, _CACHE_BYTES = 64, 2**30

# Sources are padded to this many tokens, doubled until they fit.
_NARROWEST = 64


@dataclasses.dataclass(frozen=True)
class Decoder:
    """Starts a search in the plain voice at strength 0, and otherwise in the styled one.

    One that is `blended` runs both, and moves the logits by the strength from one to the other.
    """

    module: Seq2Seq
    source_domain: int = CONTEXT
    blended: bool = False

    def __call__(
        self, weights: Weights, sources: Sentences, strength: ScalarLike
    ) -> tuple[Step, Any]:
        model, rows = weights.bind(self.module), len(sources.lengths)
        source = in_domain(sources, self.source_domain)
        if not self.blended:
            voices = jnp.full(rows, jnp.where(strength == 0, PLAIN, STYLED), jnp.int32)
            return model.step, model.start(source, voices)
        doubled = jax.tree.map(lambda part: jnp.repeat(part, 2, axis=0), source)
        voices = jnp.tile(jnp.array([PLAIN, STYLED]), rows)
        return blend(model.step, strength), model.start(doubled, voices)


@dataclasses.dataclass(frozen=True)
class Responder:
    """A way to `start` decoding, with its weights and strength. It is made of that `module`."""

    module: Seq2Seq
    start: Start
    weights: Any
    strength: float

    def write(
        self,
        sources: Sentences,
        config: SearchConfig,
        rules: Rules,
        seed: int,
        hashes: np.ndarray | None = None,
    ) -> Sentences:
        """Returns a reply to each source. Its noise comes from its hash, or else its source."""
        replies = pad([[]] * len(sources.lengths), rules.max_length + 1)
        widths = _widths(sources)
        for width in np.unique(widths):
            (rows,) = np.nonzero(widths == width)
            some = Sentences(sources.tokens[rows, :width], sources.lengths[rows])
            search = Search(config, rules, FIRST, self._rows(width + rules.max_length))
            dials = self.strength, config.temperature, seed
            own = row_hashes(some) if hashes is None else hashes[rows]
            found = search(self.start, self.weights, some, *dials, own)
            replies.tokens[rows], replies.lengths[rows] = found
        return replies

    def score(self, sources: Sentences, targets: Sentences) -> Likelihoods:
        sources = sources._replace(tokens=sources.tokens[:, : _widths(sources).max()])
        rows = self._rows(sources.tokens.shape[1] + targets.tokens.shape[1])
        return score(self.start, self.weights, FIRST, sources, targets, self.strength, rows)

    def _rows(self, tokens: int) -> int:
        """Returns the rows of a chunk in which each has at most so many tokens, beside markup."""
        sizes, tokens = self.module.architecture, tokens + len(self.module.opening)
        each = 2 * 4 * sizes.layers * sizes.key_value_heads * sizes.head_width * tokens
        return min(_MOST_ROWS, 1 << max(0, int(_CACHE_BYTES // each).bit_length() - 1))


def pool(module: Seq2Seq, weights: Weights, sentences: Sentences) -> np.ndarray:
    """Returns each sentence's mean hidden state, with no source and in the plain voice.

    A model that was told each sentence's own voice would tell them apart trivially.
    """
    work = functools.partial(_pool, module, weights)
    return map_chunks(work, chunk_rows(sentences), sentences.lengths, sentences)


@functools.partial(jax.jit, static_argnums=0)
def _pool(module: Seq2Seq, weights: Weights, sentences: Sentences) -> Array:
    source = in_domain(empty(len(sentences.lengths)), CONTEXT)
    return weights.bind(module).states(source, in_domain(sentences, PLAIN)).pooled


def _widths(sources: Sentences) -> Int[np.ndarray, " rows"]:
    """Returns the width that each source is padded to, with its end token."""
    doublings = np.ceil(np.log2(np.maximum((sources.lengths - 1) / _NARROWEST, 1))).astype(int)
    return np.minimum(1 + (_NARROWEST << doublings), sources.tokens.shape[1])
