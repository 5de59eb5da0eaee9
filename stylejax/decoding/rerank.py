"""Choosing among candidate replies by relevance and style (Zhu et al. 2021, Eq. 12-13)."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from pydantic import TypeAdapter

from stylejax import storage
from stylejax.data.cache import cached_json
from stylejax.data.loader import Corpora
from stylejax.models.ngram import NgramModel, balance, sigmoid

Scores = Float[np.ndarray, " candidates"]

ORDERS = (1, 2, 3, 4)

# This is the limit for each class. Fitting takes more than linear time, and runs save the weights.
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

        def fit() -> Any:
            from sklearn.linear_model import LogisticRegression
            from threadpoolctl import threadpool_limits

            estimator = LogisticRegression(solver="newton-cg", tol=1e-6)
            # The solver's products are too small to share out, and idle BLAS threads spin.
            with threadpool_limits(1):
                models = [NgramModel.fit(estimator, [n], *train, corpora.language) for n in ORDERS]
            texts, styled = validation
            accuracies = [float(np.mean((model.scores(texts) > 0) == styled)) for model in models]
            return TypeAdapter(cls).dump_python(cls(models, accuracies))

        inputs = [train[0], validation[0], corpora.language]
        return TypeAdapter(cls).validate_python(cached_json("ngrams", inputs, fit))

    @classmethod
    def load(cls, path: Path) -> Self:
        with storage.parsing(path) as content:
            return TypeAdapter(cls).validate_python(json.loads(content))

    def save(self, path: Path) -> None:
        storage.write_json(path, TypeAdapter(type(self)).dump_python(self))

    def probability(self, texts: Sequence[str]) -> Scores:
        """Returns the sum in Eq. 13, with its weights scaled to total 1 to make a probability."""
        each = [sigmoid(model.scores(texts)) for model in self.models]
        return np.average(each, axis=0, weights=self.accuracies if any(self.accuracies) else None)


def style_probability(neural: Scores, ngram: Scores, neural_weight: float) -> Scores:
    """Mixes the neural and the n-gram classifiers' probabilities (Eq. 13)."""
    return neural_weight * neural + (1 - neural_weight) * ngram


def rank_score(relevance: Scores, style: Scores, relevance_weight: float) -> Scores:
    """Mixes relevance and style into the score that candidates are ranked by (Eq. 12)."""
    return relevance_weight * relevance + (1 - relevance_weight) * style


def shortlist(
    tokens: Int[np.ndarray, "candidates width"], finished: Bool[np.ndarray, " candidates"]
) -> Int[np.ndarray, " kept"]:
    """Returns the distinct candidates that ended, or all the distinct ones if none did."""
    distinct = np.sort(np.unique(tokens, axis=0, return_index=True)[1])
    return distinct[finished[distinct]] if finished.any() else distinct
