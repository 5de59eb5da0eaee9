"""Each step's batch, with the rollouts that it needs, on the devices."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from stylejax.data.batching.batches import Sentences
from stylejax.memory import release_freed_memory
from stylejax.training.step import Trainer
from stylejax.training.task import Feed, Params, Parts, Rollouts


class Batches:
    """They count from 0. Rollouts are sampled for `window` batches at once."""

    def __init__(self, trainer: Trainer, feed: Feed, stream: str, window: int = 1) -> None:
        self._trainer, self._feed, self._stream, self._window = trainer, feed, stream, window
        self._rollouts: dict[tuple[str, int], Sentences] = {}

    def take(
        self, params: Params, index: int, weights: Mapping[str, float]
    ) -> tuple[Parts, Rollouts]:
        """It waits for no device."""
        trainer = self._trainer
        wanted = trainer.reads(name for name, it in weights.items() if it) & trainer.task.rolled_out
        if lacking := frozenset(name for name in wanted if (name, index) not in self._rollouts):
            # With adapters, an update's buffers are most of the memory, and would be held twice.
            if trainer.frozen:
                release_freed_memory()
            first = index - index % self._window
            indices = range(first, first + self._window)
            sampled = trainer.sampler(lacking, params, self._feed, indices, self._stream)
            for at, rollouts in zip(indices, sampled, strict=True):
                self._rollouts |= {(name, at): rollouts[name] for name in sorted(lacking)}
        reads, blanks = trainer.reads(weights), trainer.sampler.blanks
        own = {it: self._rollouts.get((it, index), blanks[it]) for it in reads & blanks.keys()}
        self._rollouts = {key: it for key, it in self._rollouts.items() if key[1] > index}
        return trainer.devices.place(self._feed(index, reads)), own

    def unused(self) -> list[Any]:
        """As JSON for a checkpoint, since the weights that sampled these rollouts are gone."""
        return [[*key, *(part.tolist() for part in it)] for key, it in self._rollouts.items()]

    def restore(self, unused: list[Any]) -> None:
        for name, index, *arrays in unused:
            sentences = Sentences(*(np.array(it, np.int32) for it in arrays))
            self._rollouts[name, index] = jax.device_put(sentences, self._trainer.devices.whole)
