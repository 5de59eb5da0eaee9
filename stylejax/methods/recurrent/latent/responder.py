"""How the latent method replies (Eq. 11-13): it decodes candidates, and then ranks them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, ScalarLike

from stylejax.data.batching.batches import Sentences, map_chunks, row_hashes
from stylejax.data.records import Context
from stylejax.data.text.spacing import join
from stylejax.data.tokenisers.words import START
from stylejax.decoding import rerank, search
from stylejax.decoding.candidates import Dial, sample_sphere, soft_style
from stylejax.errors import UserError
from stylejax.methods.protocols import Candidate
from stylejax.methods.recurrent.base import start_decoder
from stylejax.methods.responder import Likelihoods, Responder
from stylejax.training.task import MODEL
from stylejax.trees import Tree

CLASSIFIER, STYLE_MEAN = "classifier", "style_mean"

# A compiled call decodes or scores at most this many candidates.
_ROWS = 320


@dataclasses.dataclass(frozen=True)
class LatentDecoder:
    """The compiled programs. Their `params` have the `STYLE_MEAN` beside the two networks'."""

    model: Any
    classifier: Any
    content_size: int
    dial: Dial

    def __call__(self, params: Tree, contexts: Sentences, strength: ScalarLike) -> Any:
        """Starts decoding at the centre of the candidates' sphere."""
        latents = self.model.bind({"params": params[MODEL]}).encode_context(contexts)
        content, style = jnp.split(latents, [self.content_size], axis=1)
        style = soft_style(style, params[STYLE_MEAN], strength, self.dial)
        return start_decoder(self.model, params[MODEL], jnp.concatenate([content, style], axis=1))

    @functools.partial(jax.jit, static_argnums=(0, 1, 2))
    def generate(
        self, count: int, rules: search.Rules, traced: Any, contexts: Sentences, hashes: Array
    ) -> tuple[Float[Array, "contexts latent"], search.Decoded]:
        """Returns the contexts' latents, and `count` candidates for each."""
        params, strength, radius, seed = traced

        def around(latent: Array, context_hash: Array) -> Array:
            content, style = jnp.split(latent, [self.content_size])
            key = jax.random.fold_in(jax.random.key(seed), context_hash)
            contents = sample_sphere(key, content, radius, count)
            style = soft_style(style, params[STYLE_MEAN], strength, self.dial)
            return jnp.concatenate([contents, jnp.tile(style, (count, 1))], axis=-1)

        latents = self.model.bind({"params": params[MODEL]}).encode_context(contexts)
        starts = jax.vmap(around)(latents, hashes).reshape(-1, self.model.width)
        first = jnp.full(len(starts), START, jnp.int32)
        decoded = search.decode(*start_decoder(self.model, params[MODEL], starts), first, rules)
        return latents, jax.tree.map(lambda x: x.reshape(len(latents), -1, *x.shape[1:]), decoded)

    @functools.partial(jax.jit, static_argnums=0)
    def measure(self, params: Tree, latents: Array, candidates: Sentences) -> tuple[Array, Array]:
        """Returns the relevance under the contexts' own latents, and the neural style score."""
        started = start_decoder(self.model, params[MODEL], latents)
        first = jnp.full(len(latents), START, jnp.int32)
        log_probability = search.mean_log_probability(*started, first, candidates)
        logits = self.classifier.apply({"params": params[CLASSIFIER]}, candidates)
        return jnp.exp(log_probability), jax.nn.sigmoid(logits)


@dataclasses.dataclass(frozen=True)
class Reranker(Responder):
    """Replies with the best of several candidates, which start from points on a sphere."""

    start: LatentDecoder
    ngrams: rerank.NgramClassifiers
    radius: float

    def respond(self, contexts: Sequence[Context], seed: int) -> list[str]:
        return [best.text for (best,) in self.rank(contexts, seed, top=1)]

    def log_likelihood(self, contexts: Sequence[Context], responses: Sequence[str]) -> Likelihoods:
        if self.strength and not self.params[STYLE_MEAN].size:
            raise UserError(
                "StyleFusion's strength is a radius to sample at, so a reply has a likelihood only "
                "at strength 0."
            )
        return super().log_likelihood(contexts, responses)

    def rank(
        self, contexts: Sequence[Context], seed: int, top: int | None = None
    ) -> list[list[Candidate]]:
        """Returns each context's `top` candidates, with the best first."""
        count, sources = self.decode.candidates, self.assets.contexts(contexts)
        traced = self.params, float(self.strength), self.radius, seed
        generate = functools.partial(self.start.generate, count, self.rules, traced)
        latents, ((tokens, lengths), finished) = map_chunks(
            generate, max(1, _ROWS // count), sources.lengths, sources, row_hashes(sources)
        )
        kept = list(map(rerank.shortlist, tokens, finished))
        owners = np.repeat(np.arange(len(kept)), list(map(len, kept)))
        candidates = Sentences(tokens, lengths).take((owners, np.concatenate(kept)))
        scores = self._score(latents[owners], candidates) if count > 1 else {}
        order = np.lexsort((-scores.get("total", np.zeros(len(owners))), owners))
        rows = candidates.unpadded()

        def candidate(row: int) -> Candidate:
            own = {name: float(values[row]) for name, values in scores.items()}
            return Candidate(self.assets.words.decode(rows[row]), **own)

        groups = np.split(order, np.flatnonzero(np.diff(owners)) + 1)
        return [list(map(candidate, group[:top])) for group in groups]

    def _score(self, latents: np.ndarray, candidates: Sentences) -> dict[str, rerank.Scores]:
        """Returns the candidates' scores, under the names of `Candidate`'s fields."""
        measure, words = functools.partial(self.start.measure, self.params), self.assets.words
        relevance, neural = map_chunks(measure, _ROWS, candidates.lengths, latents, candidates)
        if self.strength == 0:
            return {"relevance": relevance, "total": relevance}
        texts = [join(words.look_up(ids), words.language) for ids in candidates.unpadded()]
        ngram = self.ngrams.probability(texts)
        style = rerank.style_probability(neural, ngram, self.decode.neural_weight)
        total = rerank.rank_score(relevance, style, self.decode.relevance_weight)
        return {"relevance": relevance, "style": style, "total": total}
