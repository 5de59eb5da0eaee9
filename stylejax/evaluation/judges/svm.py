"""A linear SVM on word unigrams and bigrams."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from jaxtyping import Float

from stylejax.config.judge import JudgeConfig
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges.base import Labelled, StyleJudge
from stylejax.models.ngram import NgramModel, sigmoid


@dataclasses.dataclass
class SvmJudge(StyleJudge):
    """A text's probability is the sigmoid of `slope` x the SVM's margin + `offset`."""

    kind = "svm"

    svm: NgramModel
    slope: float
    offset: float
    lowercase: bool
    accuracy: float

    @classmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        """Fits the SVM on the training split, and its probabilities on the validation split."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        train = splits["train"].capped(config.judge.examples)
        svm = NgramModel.fit(LinearSVC(C=0.1, random_state=config.seed), [1, 2], *train)
        validation, test = splits["validation"], splits["test"]
        platt = LogisticRegression().fit(svm.scores(validation.texts)[:, None], validation.styled)
        accuracy = float(platt.score(svm.scores(test.texts)[:, None], test.styled))
        slope, offset = platt.coef_.item(), platt.intercept_.item()
        return cls(svm, slope, offset, config.data.lowercase, accuracy)

    def __post_init__(self) -> None:
        svm = {"orders": self.svm.orders, "weights": self.svm.weights, "bias": self.svm.bias}
        weights = json.dumps([svm, self.slope, self.offset, self.lowercase])
        self.signature = f"{self.kind}-{hashlib.sha256(weights.encode()).hexdigest()[:8]}"

    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        margins = self.svm.scores([normalise(text, self.lowercase) for text in texts])
        return sigmoid(self.slope * margins + self.offset)
