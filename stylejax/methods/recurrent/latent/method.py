"""The latent method as the trainer and the commands see it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import PRNGKeyArray

from stylejax.data.batching.batches import concatenate, pad
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.clauses import fit_length
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.data.tokenisers.words import END, START, Vocabulary
from stylejax.decoding.rerank import NgramClassifiers
from stylejax.keys import named_key
from stylejax.methods.base import Candidate, Representation
from stylejax.methods.recurrent.base import RecurrentMethod
from stylejax.methods.recurrent.batch import Batch, Plan
from stylejax.methods.recurrent.latent import objective
from stylejax.methods.recurrent.latent.config import FusedConfig, LatentConfig
from stylejax.methods.recurrent.latent.objective import PASSES
from stylejax.methods.recurrent.latent.responder import CLASSIFIER, Responder
from stylejax.methods.scoring import Likelihoods, score
from stylejax.methods.words import VOCABULARY, fit_vocabulary
from stylejax.models.recurrent.classifier import StyleClassifier
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import MODEL, Metrics, Params, Reads, SideTask
from stylejax.trees import Tree

_RERANKER = "reranker.json"


class LatentMethod(RecurrentMethod):
    config: FusedConfig
    config_type: ClassVar[type[FusedConfig]] = LatentConfig
    title = "Disentangled latent"
    built_in = (objective.s2s, objective.fuse, objective.smooth_conv, objective.smooth_style)
    optional = frozenset(PASSES)

    def __init__(self, config: FusedConfig, words: Vocabulary, ngrams: NgramClassifiers) -> None:
        super().__init__(config, words)
        self.ngrams = ngrams
        self.classifier = StyleClassifier(len(words), config.model.classifier_width)
        self.responder = Responder(config, words, self.model, self.classifier, ngrams)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return cls(config, fit_vocabulary(config, corpora), NgramClassifiers.fit(corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        words = Vocabulary.load(folder / VOCABULARY)
        return cls(config, words, NgramClassifiers.load(folder / _RERANKER))

    @classmethod
    def refit(cls, config: Any, corpora: Corpora, folder: Path) -> Self:
        return cls(config, Vocabulary.load(folder / VOCABULARY), NgramClassifiers.fit(corpora))

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.ngrams.save(folder / _RERANKER)

    def plan(self, reads: Reads) -> Plan:
        targets = [target for name, target in PASSES.items() if name in reads]
        return {"context": ["context"], "sentence": ["response", "stylistic"], "decoder": targets}

    def init(self, key: PRNGKeyArray) -> Params:
        modules = {MODEL: self.model, CLASSIFIER: self.classifier}
        return {
            group: module.init(named_key(key, group), pad([[END]], 1))["params"]
            for group, module in modules.items()
        }

    def couple(
        self, params: Params, batch: Batch, key: PRNGKeyArray, training: bool
    ) -> list[objective.Latent]:
        """The latents, since decoding needs the whole batch's mean styles."""
        model = self.model.bind({"params": params[MODEL]})
        return objective.encode(model, self.config.model, batch, key, training)

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.LatentForward:
        model = self.model.bind({"params": params[MODEL]})
        return objective.forward(model, self.config.model, batch, key, reads, training)

    def side_tasks(self) -> dict[str, SideTask]:
        return {CLASSIFIER: SideTask(self._classify, self.config.model.classifier_learning_rate)}

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """The style part's mean over the whole style corpus, which Eq. 11 adds."""
        count, limit = token_counter(self.words), self.config.model.response_length
        fitted = fit_length(corpora.stylistic("train"), count, limit, language=corpora.language)
        latents = self._latents(params, fitted.texts)
        styles = latents[:, self.config.model.content_size :]
        return {"style_mean": styles.mean(0, dtype=np.float64).tolist()}

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        ranked = self.responder.rank(snapshot, contexts, strength, seed, top=1)
        return [best.text for (best,) in ranked]

    def candidates(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int
    ) -> list[Candidate]:
        return self.responder.rank(snapshot, [context], strength, seed)[0]

    def log_likelihood(
        self,
        snapshot: Snapshot,
        contexts: Sequence[Context],
        responses: Sequence[str],
        strength: float,
    ) -> Likelihoods:
        mean = np.array(snapshot.statistics["style_mean"], np.float32)
        given = {MODEL: snapshot.params[MODEL], "style_mean": mean}
        return score(
            self.responder.start, given, START, *self.encode_pairs(contexts, responses), strength
        )

    def represent(self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]) -> Representation:
        latents = {
            name: self._latents(snapshot.params, texts[name]) for name in ("plain", "styled")
        }
        return Representation(latents, self.config.model.style_size)

    def _classify(self, params: Tree, fwd: objective.LatentForward) -> Metrics:
        """A batch has as many responses as stylistic sentences, so the classes are balanced."""
        sentences = concatenate([fwd.rows.response, fwd.rows.stylistic])
        logits: Any = self.classifier.apply({"params": params}, sentences)
        styled = jnp.arange(len(logits)) >= len(logits) // 2
        return {
            "loss": optax.sigmoid_binary_cross_entropy(logits, styled).mean(),
            "accuracy": ((logits > 0) == styled).mean(),
        }

    def _latents(self, params: Params, texts: Sequence[str]) -> np.ndarray:
        length = self.config.model.response_length
        return self.latents(params, self.words.encode_sentences(texts, length))
