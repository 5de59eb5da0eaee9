"""The few sizes that a batch's arrays may take, since each new shape costs a compilation."""

import math
from collections.abc import Callable, Sequence

import jax
import numpy as np

_GROWTH = 1.25

# So many batches set the smallest bucket, which then holds about nine batches in ten.
_TYPICAL_BATCHES = 32

# An accelerator loses little by padding, so its one bucket has so many standard deviations' room.
_HEADROOM = 6


class Buckets:
    """Sizes that rise by a quarter. `needs` gives a step's own, one for each array that varies.

    A batch too full for the smallest moves all its arrays up together, so shapes do not multiply.
    """

    def __init__(self, needs: Callable[[int], Sequence[int]]) -> None:
        typical = np.array([needs(step) for step in range(_TYPICAL_BATCHES)])
        self._first = typical.max(0)
        if jax.default_backend() != "cpu":
            self._first = np.ceil(typical.mean(0) + _HEADROOM * typical.std(0)) + 1

    def hold(self, needs: Sequence[int]) -> list[int]:
        growth = 1.0
        while (np.array(needs) > self._first * growth).any():
            growth *= _GROWTH
        return [math.ceil(size * growth) for size in self._first]
