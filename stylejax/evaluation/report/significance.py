"""Whether two systems differ by more than the luck of the test set, and of training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from stylejax.evaluation.metrics.bootstrap import Resampled, interval, least_p_value, paired_p_value


class Sample(NamedTuple):
    """A system's score for each seed, and their mean in each resample of the contexts."""

    seeds: Sequence[float]
    resampled: Resampled


class Difference(NamedTuple):
    """A difference between two systems, with its 95% interval and a two-sided p-value."""

    value: float
    interval: tuple[float, float]
    p: float


def difference(one: Sample, other: Sample, contexts: int) -> Difference:
    """Applies Welch's t-test over seeds, with the paired bootstrap's variance added to theirs.

    Resampling two or three seeds instead would understate their variance by a third or more.
    """
    value = float(np.mean(one.seeds) - np.mean(other.seeds))
    paired = one.resampled - other.resampled
    several = [system.seeds for system in (one, other) if len(system.seeds) > 1]
    # A system with one seed is taken to vary as much as the other does.
    lone = len(several) == 1
    variances = np.array([np.var(seeds, ddof=1) * (1 / len(seeds) + lone) for seeds in several])
    if not variances.any():
        p = paired_p_value(one.resampled, other.resampled, contexts)
        return Difference(value, interval(paired), p)
    total = variances.sum() + paired.var(ddof=1)
    degrees = total**2 / np.sum(variances**2 / [len(seeds) - 1 for seeds in several])
    error = stats.t(degrees, scale=total**0.5)
    margin = float(error.ppf(0.975))
    p = max(float(2 * error.sf(abs(value))), least_p_value(paired, contexts))
    return Difference(value, (value - margin, value + margin), p)
