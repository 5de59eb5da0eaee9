"""Inference for the latent method (Eq. 11-13): decode candidates, then pick one."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, ScalarLike, UInt32

from stylejax.data.batching.batches import Sentences, map_chunks, row_hashes
from stylejax.data.records import Context
from stylejax.data.text.spacing import join
from stylejax.data.tokenisers.words import START, Vocabulary
from stylejax.decoding import rerank, search
from stylejax.decoding.candidates import sample_sphere
from stylejax.methods.base import Candidate
from stylejax.methods.recurrent.base import decoder_step
from stylejax.methods.recurrent.latent.config import CandidatesConfig, FusedConfig
from stylejax.methods.words import encode_contexts, reply_rules
from stylejax.models.recurrent.classifier import StyleClassifier
from stylejax.models.recurrent.latent import LatentModel
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL, Params
from stylejax.trees import Tree

CLASSIFIER = "classifier"

# Candidates per jitted call.
_ROWS = 320


class Responder:
    def __init__(
        self,
        config: FusedConfig,
        words: Vocabulary,
        model: LatentModel,
        classifier: StyleClassifier,
        ngrams: rerank.NgramClassifiers,
    ) -> None:
        self.config, self.words, self.model, self.ngrams = config, words, model, ngrams
        fixed = config.decode, reply_rules(config), config.model.content_size
        self.generate = functools.partial(_generate, model, *fixed)
        self.measure = functools.partial(_measure, model, classifier)

    def rank(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        strength: float,
        seed: int,
        top: int | None = None,
    ) -> list[list[Candidate]]:
        """Each context's `top` candidates, the best first."""
        count = self.config.decode.candidates
        encoded = encode_contexts(self.config, self.words, contexts)
        style_mean = np.array(snapshot.statistics["style_mean"], np.float32)
        dials = style_mean, float(strength), self.config.radius_at(strength), seed
        latents, ((tokens, lengths), finished) = map_chunks(
            lambda *chunk: self.generate(snapshot.params, *chunk, *dials),
            max(1, _ROWS // count),
            encoded.lengths,
            encoded,
            row_hashes(encoded),
        )
        kept = [rerank.shortlist(*each) for each in zip(tokens, finished, strict=True)]
        owners = np.repeat(np.arange(len(kept)), [len(some) for some in kept])
        places = owners, np.concatenate(kept)
        candidates = Sentences(tokens[places], lengths[places])
        scores = {}
        if count > 1:
            scores = self._score(snapshot.params, latents[owners], candidates, strength)
        order = np.lexsort((-scores.get("total", np.zeros(len(owners))), owners))
        rows = candidates.unpadded()

        def candidate(at: int) -> Candidate:
            own = {name: float(values[at]) for name, values in scores.items()}
            return Candidate(self.words.decode(rows[at]), **own)

        groups = np.split(order, np.flatnonzero(np.diff(owners)) + 1)
        return [[candidate(at) for at in group[:top]] for group in groups]

    def start(
        self, given: Tree, contexts: Sentences, strength: ScalarLike
    ) -> tuple[search.Step, Any]:
        """At the centre of the candidates' sphere. `given` has the model and its style mean."""
        model: Any = self.model.bind({"params": given[MODEL]})
        latents = model.encode_context(contexts)
        content, style = jnp.split(latents, [self.config.model.content_size], axis=1)
        style = self.config.decode.restyle(style, given["style_mean"], strength)
        state = model.start(jnp.concatenate([content, style], axis=1))
        return decoder_step(self.model, given[MODEL]), state

    def _score(
        self, params: Params, latents: np.ndarray, candidates: Sentences, strength: float
    ) -> dict[str, rerank.Scores]:
        """By their names in `Candidate`."""
        decode = self.config.decode
        relevance, neural = map_chunks(
            lambda *chunk: self.measure(params, *chunk),
            _ROWS,
            candidates.lengths,
            latents,
            candidates,
        )
        if strength == 0:
            return {"relevance": relevance, "total": relevance}
        texts = [
            join(self.words.look_up(ids), self.words.language) for ids in candidates.unpadded()
        ]
        style = rerank.style_probability(
            neural, self.ngrams.probability(texts), decode.neural_weight
        )
        total = rerank.rank_score(relevance, style, decode.relevance_weight)
        return {"relevance": relevance, "style": style, "total": total}


@functools.partial(jax.jit, static_argnums=(0, 1, 2, 3))
def _generate(
    module: LatentModel,
    decode: CandidatesConfig,
    rules: search.Rules,
    content_size: int,
    params: Params,
    contexts: Sentences,
    hashes: UInt32[Array, " contexts"],
    style_mean: Float[Array, " style"],
    strength: ScalarLike,
    radius: ScalarLike,
    seed: ScalarLike,
) -> tuple[Float[Array, "contexts latent"], search.Decoded]:
    """The contexts' latents, and their candidates, shaped contexts x candidates."""
    model: Any = module.bind({"params": params[MODEL]})

    def around(latent: Array, context_hash: Array) -> Array:
        content, style = jnp.split(latent, [content_size])
        key = jax.random.fold_in(jax.random.key(seed), context_hash)
        contents = sample_sphere(key, content, radius, decode.candidates)
        style = decode.restyle(style, style_mean, strength)
        return jnp.concatenate([contents, jnp.tile(style, (decode.candidates, 1))], axis=-1)

    latents = model.encode_context(contexts)
    starts = jax.vmap(around)(latents, hashes).reshape(-1, module.width)
    step = decoder_step(module, params[MODEL])
    first = jnp.full(len(starts), START, jnp.int32)
    decoded = search.decode(step, model.start(starts), first, rules)
    return latents, jax.tree.map(lambda x: x.reshape(len(latents), -1, *x.shape[1:]), decoded)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _measure(
    module: LatentModel,
    classifier: StyleClassifier,
    params: Params,
    latents: Array,
    candidates: Sentences,
) -> tuple[Array, Array]:
    """Relevance under the unperturbed context latents, and the neural style probability."""
    state = module.apply({"params": params[MODEL]}, latents, method="start")
    first = jnp.full(len(latents), START, jnp.int32)
    step = decoder_step(module, params[MODEL])
    log_probability = search.mean_log_probability(step, state, first, candidates)
    logits: Any = classifier.apply({"params": params[CLASSIFIER]}, candidates)
    return jnp.exp(log_probability), jax.nn.sigmoid(logits)
