"""The latent method as the trainer and the commands see it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, PRNGKeyArray

from stylejax.data.batches import Sentences, concatenate, map_chunks, pad
from stylejax.data.packing import lane_per_row
from stylejax.data.records import Context
from stylejax.data.sources import Corpora
from stylejax.data.vocabulary import END, Vocabulary
from stylejax.decoding.rerank import NgramClassifiers
from stylejax.keys import named_key
from stylejax.methods.base import Method
from stylejax.methods.latent import objective
from stylejax.methods.latent.batch import PASSES, Batch, LatentFeed
from stylejax.methods.latent.config import LatentConfig
from stylejax.methods.latent.responder import CLASSIFIER, Responder
from stylejax.models.classifier import StyleClassifier
from stylejax.models.latent import LatentModel
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import MODEL, Feed, Metrics, Params, Reads, SideTask, TermFn

_VOCABULARY, _RERANKER = "vocabulary.json", "reranker.json"
_CHUNK = 256


class LatentMethod(Method):
    config: LatentConfig
    config_type = LatentConfig
    streams = ("dialogue", "style")
    optional = frozenset(PASSES)

    def __init__(self, config: LatentConfig, words: Vocabulary, ngrams: NgramClassifiers) -> None:
        self.config, self.words, self.ngrams = config, words, ngrams
        sizes = config.model
        self.model = LatentModel(
            vocabulary_size=len(words),
            embedding_size=sizes.embedding_size,
            width=sizes.width,
            layers=sizes.layers,
            cell=sizes.cell,
            dropout=sizes.dropout,
            word_dropout=sizes.word_dropout,
            tie_output=sizes.tie_output,
            latent_every_step=sizes.latent_every_step,
        )
        self.classifier = StyleClassifier(len(words), sizes.classifier_width)
        self.responder = Responder(config, words, self.model, self.classifier, ngrams)
        self._styles = jax.jit(self._encode_styles)

    @classmethod
    def terms(cls, config: Any) -> Mapping[str, TermFn]:
        terms = objective.s2s, objective.fuse, objective.smooth_conv, objective.smooth_style
        return {term.__name__: term for term in terms}

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        # A turn that is also some pair's response is counted there, and only there.
        responses = corpora.responses("train")
        turns = {turn for record in corpora["dialogue"]["train"] for turn in record.context}
        texts = [*responses, *turns.difference(responses), *corpora.stylistic("train")]
        words = Vocabulary.fit(texts, config.model.vocabulary_size, corpora.capitals)
        return cls(config, words, NgramClassifiers.fit(corpora))

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        words = Vocabulary.load(folder / _VOCABULARY)
        return cls(config, words, NgramClassifiers.load(folder / _RERANKER))

    def save(self, folder: Path) -> None:
        self.words.save(folder / _VOCABULARY)
        self.ngrams.save(folder / _RERANKER)

    def feed(self, corpora: Corpora, split: str) -> Feed:
        return LatentFeed(self.config, self.words, corpora, split)

    def init(self, key: PRNGKeyArray) -> Params:
        modules = {MODEL: self.model, CLASSIFIER: self.classifier}
        return {
            group: module.init(named_key(key, group), pad([[END]], 1))["params"]
            for group, module in modules.items()
        }

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.LatentForward:
        model = self.model.bind({"params": params[MODEL]})
        return objective.forward(model, self.config.model, batch, key, reads, training)

    def side_tasks(self) -> dict[str, SideTask]:
        return {CLASSIFIER: SideTask(self._classify, self.config.model.classifier_learning_rate)}

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """The style part's mean over the whole style corpus, which Eq. 11 adds."""
        texts = corpora.stylistic("train")
        sentences = self.words.encode_sentences(texts, self.config.model.response_length)
        styles = map_chunks(lambda chunk: self._styles(params, chunk), _CHUNK, sentences)
        return {"style_mean": styles.mean(0, dtype=np.float64).tolist()}

    def respond(
        self, snapshot: Snapshot, contexts: Sequence[Context], strength: float, seed: int
    ) -> list[str]:
        return self.responder(snapshot, contexts, strength, seed)

    def _classify(self, params: Any, fwd: objective.LatentForward) -> Metrics:
        """A batch has as many responses as stylistic sentences, so the classes are balanced."""
        sentences = concatenate([fwd.rows.response, fwd.rows.stylistic])
        logits: Any = self.classifier.apply({"params": params}, sentences)
        styled = jnp.arange(len(logits)) >= len(logits) // 2
        return {
            "loss": optax.sigmoid_binary_cross_entropy(logits, styled).mean(),
            "accuracy": ((logits > 0) == styled).mean(),
        }

    def _encode_styles(self, params: Params, sentences: Sentences) -> Array:
        model: Any = self.model.bind({"params": params[MODEL]})
        latents = model.encode_sentence(sentences, lane_per_row(sentences))
        return latents[:, self.config.model.content_size :]
