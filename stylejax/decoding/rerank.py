"""Choosing among candidate replies by relevance and style (Zhu et al. 2021, Eq. 12-13)."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from stylejax import storage
from stylejax.data.cache import cached_json
from stylejax.data.loader import Corpora
from stylejax.models.ngram import NgramModel, balance, sigmoid

Scores = Float[np.ndarray, " candidates"]

ORDERS = (1, 2, 3, 4)

# Of each class. Fitting takes more than linear time, and the weights all go into the run folder.
MOST_EXAMPLES = 40_000


@dataclasses.dataclass(frozen=True)
class NgramClassifiers:
    """A logistic regression per n-gram order, and each one's validation accuracy."""

    models: list[NgramModel]
    accuracies: list[float]

    @classmethod
    def fit(cls, corpora: Corpora) -> Self:
        train, validation = (
            balance(corpora.responses(split), corpora.stylistic(split), MOST_EXAMPLES)
            for split in ("train", "validation")
        )
        inputs = [train[0], validation[0], corpora.language]
        saved = cached_json("ngrams", inputs, lambda: _fit(train, validation, corpora.language))
        return cls._from_json(saved)

    @classmethod
    def load(cls, path: Path) -> Self:
        with storage.parsing(path) as content:
            return cls._from_json(json.loads(content))

    @classmethod
    def _from_json(cls, saved: dict[str, Any]) -> Self:
        return cls([NgramModel(**model) for model in saved["models"]], saved["accuracies"])

    def save(self, path: Path) -> None:
        storage.write_json(
            path, {"models": list(map(vars, self.models)), "accuracies": self.accuracies}
        )

    def probability(self, texts: Sequence[str]) -> Scores:
        """The sum in Eq. 13. Its weights are scaled to total 1, so that it is a probability."""
        each = [sigmoid(model.scores(texts)) for model in self.models]
        return np.average(each, axis=0, weights=self.accuracies if any(self.accuracies) else None)


def _fit(
    train: tuple[list[str], np.ndarray], validation: tuple[list[str], np.ndarray], language: str
) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    estimator = LogisticRegression(solver="newton-cg", tol=1e-6)
    # The solver's products are too small to share out, and idle BLAS threads spin.
    with threadpool_limits(1):
        models = [NgramModel.fit(estimator, [order], *train, language) for order in ORDERS]
    texts, styled = validation
    accuracies = [float(np.mean((model.scores(texts) > 0) == styled)) for model in models]
    return {"models": list(map(vars, models)), "accuracies": accuracies}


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
