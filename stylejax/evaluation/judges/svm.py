"""A linear SVM on word unigrams and bigrams."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Float

from stylejax.config.judge import JudgeConfig
from stylejax.evaluation.judges.base import Judge, Labelled
from stylejax.models.ngram import NgramModel, sigmoid


@dataclasses.dataclass
class SvmJudge(Judge):
    """A text's probability is the sigmoid of `slope` x the SVM's margin + `offset`."""

    kind = "svm"

    svm: NgramModel
    slope: float
    offset: float
    lowercase: bool
    accuracy: float

    @classmethod
    def fit(cls, config: JudgeConfig, splits: Mapping[str, Labelled]) -> Self:
        """The probabilities are calibrated on the validation split."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        train = splits["train"].capped(config.judge.examples)
        svm = NgramModel.fit(LinearSVC(C=0.1, random_state=config.seed), [1, 2], *train)
        validation, test = splits["validation"], splits["test"]
        platt = LogisticRegression().fit(svm.scores(validation.texts)[:, None], validation.styled)
        accuracy = float(platt.score(svm.scores(test.texts)[:, None], test.styled))
        slope, offset = platt.coef_.item(), platt.intercept_.item()
        return cls(svm, slope, offset, config.data.lowercase, accuracy)

    @classmethod
    def read(cls, manifest: dict[str, Any], folder: Path) -> Self:
        fields = {field.name: manifest[field.name] for field in dataclasses.fields(cls)}
        fields["svm"] = NgramModel(**fields["svm"])
        return cls(**fields)

    def write(self, folder: Path) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @property
    def signature(self) -> str:
        svm = {"orders": self.svm.orders, "weights": self.svm.weights, "bias": self.svm.bias}
        weights = json.dumps([svm, self.slope, self.offset, self.lowercase])
        return f"{self.kind}-{hashlib.sha256(weights.encode()).hexdigest()[:8]}"

    def weigh(self, normalised: Sequence[str]) -> Float[np.ndarray, " texts"]:
        return sigmoid(self.slope * self.svm.scores(normalised) + self.offset)
