"""A voice's own judge, of the words that its sentences have and their paraphrases lack."""

import dataclasses
import hashlib
import json
import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Self

import numpy as np
from jaxtyping import Float

from stylejax.data.corpora.sample import load_everyday
from stylejax.data.text.clauses import sentences
from stylejax.data.text.normalise import normalise
from stylejax.evaluation.judges.base import StyleJudge
from stylejax.methods.protocols import Example
from stylejax.models.ngram import ngrams, sigmoid

# A text is styled if its evidence is over this, so one that has none either way is plain.
_THRESHOLD, _SLOPE = 0.2, 8
# This is added to every count.
_SMOOTHING = 0.5


@dataclasses.dataclass
class VoiceJudge(StyleJudge):
    """A text's evidence is the sum of its n-grams' `weights`, over the root of their number."""

    kind = "voice"

    weights: dict[str, float]
    language: str
    lowercase: bool
    accuracy: float = 0.0

    def __post_init__(self) -> None:
        settings = json.dumps([self.weights, self.language, self.lowercase], sort_keys=True)
        self.signature = f"{self.kind}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"

    @classmethod
    def fit(cls, pairs: Sequence[Example], language: str, lowercase: bool) -> Self:
        """Fits on all the pairs. The accuracy is on every fifth, by a judge of the others."""
        blank = cls({}, language, lowercase)
        trial = blank._fitted([pair for at, pair in enumerate(pairs) if at % 5])
        held_out = [(pair.context[0], pair.text) for pair in pairs[::5]]
        right = [(trial.probability(texts) > 0.5) == (False, True) for texts in held_out]
        return dataclasses.replace(blank._fitted(pairs), accuracy=float(np.mean(right)))

    def probability(self, texts: Sequence[str]) -> Float[np.ndarray, " texts"]:
        found = ([self.weights.get(gram, 0) for gram in self._grams(text)] for text in texts)
        evidence = np.array([sum(some) / math.sqrt(len(some) or 1) for some in found])
        return sigmoid(_SLOPE * (evidence - _THRESHOLD))

    def _fitted(self, pairs: Sequence[Example]) -> Self:
        """Weighs each n-gram by the log of how much commoner the style has it, as naive Bayes does.

        A subject's words are on both sides of a pair, and so count for nothing. Nor does what a
        paraphraser avoids but any ordinary reply has, such as `of the`.
        """
        replies = [pair.response for pair in load_everyday()["train"]]
        sides = [pair.context[0] for pair in pairs], [pair.text for pair in pairs], replies
        plain, styled, usual = (Counter(chain(*map(self._grams, texts))) for texts in sides)
        # Counts are scaled as if all three had the paraphrases' length.
        scales = [plain.total() / max(1, counts.total()) for counts in (styled, usual)]
        weights = {}
        for gram in (gram for gram, count in (plain + styled).items() if count > 1):
            own, common = scales[0] * styled[gram], scales[1] * usual[gram]
            rival = max(plain[gram], min(own, common))
            weights[gram] = round(math.log((own + _SMOOTHING) / (rival + _SMOOTHING)), 5)
        return dataclasses.replace(self, weights=weights)

    def _grams(self, text: str) -> list[str]:
        """Returns each sentence's words and pairs of words, so that all of a long reply counts."""
        found = sentences(normalise(text, self.lowercase), self.language)
        return [gram for sentence in found for gram in ngrams(sentence, (1, 2), self.language)]
