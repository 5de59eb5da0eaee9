"""A judge of whether a reply answers its context."""

import abc
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from stylejax.data.records import Dialogue
from stylejax.data.text.normalise import normalise


class RelevanceJudge(abc.ABC):
    kind = "relevance"
    accuracy: float

    @property
    @abc.abstractmethod
    def signature(self) -> str:
        """Its kind, and a hash of all that decides its verdicts."""

    @abc.abstractmethod
    def weigh(self, pairs: Sequence[Dialogue]) -> Float[np.ndarray, " pairs"]:
        """The verdicts on normalised pairs, in which no reply is empty."""

    def probability(
        self, contexts: Sequence[Sequence[str]], responses: Sequence[str]
    ) -> Float[np.ndarray, " responses"]:
        """How well each reply answers its context, whose turns come oldest first, from 0 to 1."""
        pairs = [
            Dialogue(tuple(normalise(turn, True) for turn in context), normalise(response, True))
            for context, response in zip(contexts, responses, strict=True)
        ]
        said = [pair for pair in dict.fromkeys(pairs) if pair.response]
        verdicts = dict(zip(said, self.weigh(said), strict=True))
        return np.array([verdicts.get(pair, 0.0) for pair in pairs])
