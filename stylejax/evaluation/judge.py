"""A linear SVM that says how likely a text is to be in the style. It has no part in training."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Float

from stylejax.data.records import SPLITS
from stylejax.data.sources import Corpora
from stylejax.data.text import normalise
from stylejax.errors import UserError
from stylejax.models.ngram import NgramModel, balance, sigmoid

FORMAT = 1

_FILE = "judge.json"


@dataclasses.dataclass(frozen=True)
class Judge:
    """A text's probability is the sigmoid of `slope` x the SVM's margin + `offset`."""

    svm: NgramModel
    slope: float
    offset: float
    lowercase: bool
    accuracy: float

    @classmethod
    def fit(cls, corpora: Corpora, lowercase: bool) -> Self:
        """Fit on the training splits, calibrate on validation, and measure on the test splits."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        train, validation, test = (balance(*_classes(corpora, split)) for split in SPLITS)
        if not (train[0] and validation[0] and test[0]):
            raise UserError(
                "a judge needs responses and style sentences in all three splits, and these "
                "corpora are too small for that. Give another run's with --judge."
            )
        svm = NgramModel.fit(LinearSVC(C=0.1, random_state=0), [1, 2], *train)
        platt = LogisticRegression().fit(svm.scores(validation[0])[:, None], validation[1])
        accuracy = platt.score(svm.scores(test[0])[:, None], test[1])
        return cls(svm, platt.coef_.item(), platt.intercept_.item(), lowercase, float(accuracy))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            saved = json.loads((folder / _FILE).read_bytes())
            if saved["format"] > FORMAT:
                raise UserError(
                    f"{folder} has format {saved['format']}, and this stylejax reads up to "
                    f"{FORMAT}. Upgrade stylejax."
                )
            fields = {field.name: saved[field.name] for field in dataclasses.fields(cls)}
            fields["svm"] = NgramModel(**fields["svm"])
            return cls(**fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(
                f"{folder} is not a judge: it has no valid {_FILE}. "
                "`stylejax eval` keeps one in RUN/judge."
            ) from None

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _FILE).is_file()

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        draft = folder / f"{_FILE}.new"
        draft.write_text(json.dumps({"format": FORMAT, "kind": "svm"} | dataclasses.asdict(self)))
        draft.replace(folder / _FILE)

    @property
    def signature(self) -> str:
        weights = json.dumps([vars(self.svm), self.slope, self.offset, self.lowercase])
        return f"svm-{hashlib.sha256(weights.encode()).hexdigest()[:8]}"

    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        margins = self.svm.scores([normalise(text, self.lowercase) for text in texts])
        return sigmoid(self.slope * margins + self.offset)


def _classes(corpora: Corpora, split: str) -> tuple[list[str], list[str]]:
    """Plain and styled texts. Transfer pairs come first: in those, topic cannot pass for style."""
    if "transfer" not in corpora.streams:
        return corpora.responses(split), corpora.stylistic(split)
    pairs = corpora["transfer"][split]
    return [pair.source for pair in pairs], [pair.target for pair in pairs]
