"""The latent method and StyleFusion, as the trainer and the commands see them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import PRNGKeyArray

from stylejax.config.files import Settings
from stylejax.data.batching.batches import concatenate
from stylejax.data.loader import Corpora
from stylejax.data.records import Context
from stylejax.data.text.clauses import fit_length
from stylejax.data.tokenisers.arrays import token_counter
from stylejax.decoding.rerank import NgramClassifiers
from stylejax.methods.base import Batch
from stylejax.methods.protocols import Candidate, Representation
from stylejax.methods.recurrent import base
from stylejax.methods.recurrent.latent import objective
from stylejax.methods.recurrent.latent.config import FusionConfig, LatentConfig
from stylejax.methods.recurrent.latent.responder import (
    CLASSIFIER,
    STYLE_MEAN,
    LatentDecoder,
    Reranker,
)
from stylejax.models.recurrent.classifier import StyleClassifier
from stylejax.training.checkpoints import Snapshot, Statistics
from stylejax.training.task import MODEL, Metrics, Params, Reads, SideTask
from stylejax.trees import Tree

_RERANKER = "reranker.json"


class LatentMethod(base.RecurrentMethod):
    config: FusionConfig
    config_type: ClassVar[type[FusionConfig]] = LatentConfig
    title = "Disentangled latent"
    built_in = (base.s2s, objective.fuse, objective.smooth_conv, objective.smooth_style)
    optional = frozenset(objective.PASSES)

    @property
    def classifier(self) -> Any:
        return StyleClassifier(len(self.assets.words), self.config.model.classifier_width)

    @classmethod
    def fit(cls, config: Any, corpora: Corpora) -> Self:
        return super().fit(config, corpora).refit(corpora)

    def refit(self, corpora: Corpora) -> Self:
        self.ngrams = NgramClassifiers.fit(corpora)
        return self

    @classmethod
    def load(cls, config: Any, folder: Path) -> Self:
        method = super().load(config, folder)
        method.ngrams = NgramClassifiers.load(folder / _RERANKER)
        return method

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.ngrams.save(folder / _RERANKER)

    def plan(self, reads: Reads) -> base.Plan:
        targets = [base.decoded_field(name) for name in objective.PASSES if name in reads]
        return {"context": ["context"], "sentence": ["response", "stylistic"], "decoder": targets}

    def init(self, key: PRNGKeyArray) -> Params:
        modules = {MODEL: self.model, CLASSIFIER: self.classifier}
        return {group: base.fresh_params(module, key, group) for group, module in modules.items()}

    def couple(self, params: Params, batch: Batch, key: PRNGKeyArray, training: bool) -> Any:
        """Returns the latents, since decoding needs the whole batch's mean styles."""
        latents = base.encode_rows(self.model.bind({"params": params[MODEL]}), batch, key, training)
        edge = [self.config.model.content_size]
        return [objective.Latent(*jnp.split(latent, edge, axis=-1)) for latent in latents]

    def forward(
        self, params: Params, batch: Batch, key: PRNGKeyArray, reads: Reads, training: bool
    ) -> objective.LatentForward:
        model = self.model.bind({"params": params[MODEL]})
        return objective.forward(model, self.config.model.noise, batch, key, reads, training)

    def side_tasks(self) -> dict[str, SideTask]:
        return {CLASSIFIER: SideTask(self._classify, self.config.model.classifier_learning_rate)}

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        """Returns the style part's mean over the whole style corpus, which Eq. 11 adds."""
        count, limit = token_counter(self.assets.words), self.config.model.response_length
        fitted = fit_length(corpora.stylistic("train"), count, limit, language=corpora.language)
        styles = self._latents(params, fitted.texts)[:, self.config.model.content_size :]
        return {STYLE_MEAN: styles.mean(0, dtype=np.float64).tolist()}

    def responder(self, snapshot: Snapshot, strength: float) -> Reranker:
        decode, content_size = self.config.decode, self.config.model.content_size
        # StyleFusion has no `dial`, and no style part for one to move.
        dial: Any = getattr(decode, "dial", "sum")
        decoder = LatentDecoder(self.model, self.classifier, content_size, dial)
        params = {**snapshot.params, STYLE_MEAN: np.array(snapshot.statistics[STYLE_MEAN], "f")}
        radius = self.config.radius_at(strength)
        return Reranker(self.assets, decode, decoder, params, strength, self.ngrams, radius)

    def candidates(
        self, snapshot: Snapshot, context: Context, strength: float, seed: int
    ) -> list[Candidate]:
        return self.responder(snapshot, strength).rank([context], seed)[0]

    def represent(self, snapshot: Snapshot, texts: Mapping[str, Sequence[str]]) -> Representation:
        domains = "plain", "styled"
        latents = {domain: self._latents(snapshot.params, texts[domain]) for domain in domains}
        return Representation(latents, self.config.model.style_size)

    def _classify(self, params: Tree, fwd: objective.LatentForward) -> Metrics:
        """A batch has as many responses as stylistic sentences, so the classes are balanced."""
        sentences = concatenate([fwd.rows.response, fwd.rows.stylistic])
        logits = self.classifier.apply({"params": params}, sentences)
        styled = jnp.arange(len(logits)) >= len(logits) // 2
        loss = optax.sigmoid_binary_cross_entropy(logits, styled).mean()
        return {"loss": loss, "accuracy": ((logits > 0) == styled).mean()}

    def _latents(self, params: Params, texts: Sequence[str]) -> np.ndarray:
        return self.latents(params[MODEL], self.assets.sentences(texts))


class StyleFusion(LatentMethod):
    """The latent method with no style part, and so no dilution (Gao et al. 2019)."""

    config_type = FusionConfig
    defaults: ClassVar[Settings] = {"decode": {"strength": 1}}

    def summarise(self, params: Params, corpora: Corpora) -> Statistics:
        return {STYLE_MEAN: []}
