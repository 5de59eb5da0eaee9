"""Choosing among candidate replies by relevance and style (Zhu et al. 2021, Eq. 12-13)."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int

from stylejax.data.sources import Corpora
from stylejax.models.ngram import NgramModel, balance, sigmoid

Scores = Float[np.ndarray, " candidates"]

ORDERS = (1, 2, 3, 4)


@dataclasses.dataclass(frozen=True)
class NgramClassifiers:
    """A logistic regression per n-gram order, and each one's validation accuracy."""

    models: list[NgramModel]
    accuracies: list[float]

    @classmethod
    def fit(cls, corpora: Corpora) -> Self:
        from sklearn.linear_model import LogisticRegression

        train = balance(corpora.responses("train"), corpora.stylistic("train"))
        texts, styled = balance(corpora.responses("validation"), corpora.stylistic("validation"))
        estimator = LogisticRegression(solver="newton-cg", tol=1e-6)
        models = [NgramModel.fit(estimator, [order], *train) for order in ORDERS]
        return cls(models, [float(np.mean((m.scores(texts) > 0) == styled)) for m in models])

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_bytes())
        return cls([NgramModel(**model) for model in saved["models"]], saved["accuracies"])

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(dataclasses.asdict(self)))

    def probability(self, texts: Sequence[str]) -> Scores:
        """The sum in Eq. 13. Its weights are scaled to total 1, so that it is a probability."""
        each = [sigmoid(model.scores(texts)) for model in self.models]
        return np.average(each, axis=0, weights=self.accuracies if any(self.accuracies) else None)


def style_probability(neural: Scores, ngram: Scores, neural_weight: float) -> Scores:
    """Eq. 13."""
    return neural_weight * neural + (1 - neural_weight) * ngram


def rank_score(relevance: Scores, style: Scores, relevance_weight: float) -> Scores:
    """Eq. 12."""
    return relevance_weight * relevance + (1 - relevance_weight) * style


def shortlist(
    tokens: Int[np.ndarray, "candidates width"], finished: Bool[np.ndarray, " candidates"]
) -> Int[np.ndarray, " kept"]:
    """The distinct candidates that ended, or all the distinct ones if none did."""
    distinct = np.sort(np.unique(tokens, axis=0, return_index=True)[1])
    return distinct[finished[distinct]] if finished.any() else distinct
