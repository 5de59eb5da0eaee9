"""Linear models of the word n-grams in a text. They are plain data, and save as JSON."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float

from stylejax.data.text import spacing


@dataclasses.dataclass(frozen=True)
class NgramModel:
    orders: Sequence[int]
    weights: dict[str, float]
    bias: float
    language: str = "en"

    @classmethod
    def fit(
        cls,
        estimator: Any,
        orders: Sequence[int],
        texts: Sequence[str],
        labels: np.ndarray,
        language: str = "en",
    ) -> Self:
        """Fit a linear scikit-learn `estimator` to which n-grams each text contains."""
        from sklearn.feature_extraction.text import CountVectorizer

        vectoriser = CountVectorizer(
            analyzer=lambda text: ngrams(text, orders, language), dtype=float
        )
        features, names = vectoriser.fit_transform(texts), vectoriser.get_feature_names_out()
        # What one text alone has says little, and is most of the model's size.
        repeated = np.bincount(features.indices) > 1
        if repeated.any():
            features, names = features[:, repeated], names[repeated]
        estimator.fit(features, labels)
        weights = dict(zip(names, estimator.coef_[0].round(5).tolist(), strict=True))
        return cls(list(orders), weights, float(estimator.intercept_[0]), language)

    def scores(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        found = (ngrams(text, self.orders, self.language) for text in texts)
        return np.array([sum(self.weights.get(g, 0) for g in grams) for grams in found]) + self.bias


def ngrams(text: str, orders: Sequence[int], language: str = "en") -> list[str]:
    """The distinct n-grams of normalised text. Those of two words or more see its two ends."""
    words = spacing.words(text, language)
    grams: list[str] = []
    for order in orders:
        padded = words if order == 1 else ["<s>", *words, "</s>"]
        windows = zip(*(padded[at:] for at in range(order)), strict=False)
        grams += map(" ".join, windows if len(padded) >= order else [padded])
    return list(dict.fromkeys(grams))


def balance(
    plain: Sequence[str], styled: Sequence[str], most: int = sys.maxsize
) -> tuple[list[str], Bool[np.ndarray, " n"]]:
    """Equally many texts of each class, and whether each is styled."""
    count, random = min(len(plain), len(styled), most), np.random.default_rng(0)
    texts = [some[at] for some in (plain, styled) for at in random.permutation(len(some))[:count]]
    return texts, np.arange(2 * count) >= count


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
