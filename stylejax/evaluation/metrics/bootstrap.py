"""Intervals and paired tests, from resampling a test set's contexts (Koehn 2004)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

RESAMPLES = 1000

Resampled = Float[np.ndarray, " resamples"]
Score = Callable[[np.ndarray], dict[str, float]]


class Tally(NamedTuple):
    """What is counted in each context, and the scores that follow from the columns' sums.

    `alone` scores one context's counts, where `score` would not suit so little text.
    """

    counts: Float[np.ndarray, "contexts columns"]
    score: Score
    alone: Score | None = None

    def whole(self) -> dict[str, float]:
        return self.score(self.counts.sum(0))

    def of(self, context: int) -> dict[str, float]:
        return (self.alone or self.score)(self.counts[context])

    def among(self, chosen: Sequence[object]) -> "Tally":
        """Counts only the chosen contexts. A test set or a resample that has none has no score."""

        def if_any(score: Score) -> Score:
            return lambda sums: score(sums) if sums.any() else {}

        counts = self.counts * np.array([[bool(each)] for each in chosen])
        return Tally(counts, if_any(self.score), if_any(self.alone or self.score))

    def only(self, key: str, name: str) -> "Tally":
        """Returns one of its scores, under another name."""
        return Tally(self.counts, lambda sums: {name: self.score(sums)[key]})


def ratio(name: str, above: Sequence[float] | np.ndarray, below: Sequence[float] = ()) -> Tally:
    """Tallies one sum over another, which by default is the number of contexts."""
    counts = np.column_stack([above, below or np.ones(len(above))]).astype(float)
    return Tally(counts, lambda sums: {name: float(sums[0] / max(1, sums[1]))})


def resample(tallies: Sequence[Tally]) -> dict[str, Resampled]:
    """Returns each score in every resample. All systems on a test set get the same resamples."""
    # Unlike the newer generators, RandomState gives the same stream in every version of NumPy.
    random, size = np.random.RandomState(0), len(tallies[0].counts)
    scores: dict[str, list[float]] = {}
    for _ in range(RESAMPLES):
        times = np.bincount(random.randint(size, size=size), minlength=size).astype(float)
        for tally in tallies:
            for name, value in tally.score(times @ tally.counts).items():
                scores.setdefault(name, []).append(value)
    return {name: np.array(values) for name, values in scores.items()}


def interval(resampled: Resampled) -> tuple[float, float]:
    """Returns the ends of the middle 95%."""
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return low, high


def paired_p_value(one: Resampled, other: Resampled, contexts: int) -> float:
    """Two-sided: twice the share of resamples in which the difference takes its rarer sign."""
    rarer = min(np.sum(one >= other), np.sum(one <= other))
    return max(min(1.0, 2 * (int(rarer) + 1) / (len(one) + 1)), least_p_value(one, contexts))


def least_p_value(resampled: Resampled, contexts: int) -> float:
    """Returns a floor for a test on few contexts, where every resample may agree by luck.

    It is the chance that all of them favour one system. A score that only some contexts have is
    missing from the resamples that drew none of those, and such a resample counts as a tie.
    """
    return min(1.0, 2 * max(0.5**contexts, 1 - len(resampled) / RESAMPLES))
