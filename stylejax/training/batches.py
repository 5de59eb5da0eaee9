"""Each step's batch, with the rollouts that it needs, on the devices."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from stylejax.data.batching.batches import Sentences
from stylejax.training.step import Trainer
from stylejax.training.task import Feed, Params, Reads


class Batches:
    """They count from 0. Rollouts are sampled for `window` batches at once."""

    def __init__(self, trainer: Trainer, feed: Feed, stream: str, window: int = 1) -> None:
        self._trainer, self._feed, self._stream, self._window = trainer, feed, stream, window
        self._rollouts: dict[tuple[str, int], Sentences] = {}
        self._ahead: dict[int, Any] = {}

    def take(self, params: Params, index: int, weights: Mapping[str, float]) -> Any:
        if index in self._ahead:
            return self._ahead.pop(index)
        if lacking := self._lacking(index, weights):
            first = index - index % self._window
            indices = range(first, first + self._window)
            sampled = self._trainer.sampler(lacking, params, self._feed, indices, self._stream)
            for at, rollouts in zip(indices, sampled, strict=True):
                self._rollouts |= {(name, at): rollouts[name] for name in sorted(lacking)}
        return self._make(index, weights)

    def prefetch(self, index: int, weights: Mapping[str, float]) -> None:
        """Make a batch while the devices are busy, unless it must wait for their new weights."""
        self._rollouts = {key: it for key, it in self._rollouts.items() if key[1] >= index}
        if not self._lacking(index, weights):
            self._ahead = {index: self._make(index, weights)}

    def unused(self) -> list[Any]:
        """As JSON for a checkpoint, since the weights that sampled these rollouts are gone."""
        return [[*key, *(part.tolist() for part in it)] for key, it in self._rollouts.items()]

    def restore(self, unused: list[Any]) -> None:
        self._rollouts = {
            (name, index): Sentences(np.array(tokens, np.int32), np.array(lengths, np.int32))
            for name, index, tokens, lengths in unused
        }

    def _lacking(self, index: int, weights: Mapping[str, float]) -> Reads:
        reads = self._trainer.reads(name for name, weight in weights.items() if weight)
        wanted = reads & self._trainer.task.rolled_out
        return frozenset(name for name in wanted if (name, index) not in self._rollouts)

    def _make(self, index: int, weights: Mapping[str, float]) -> Any:
        reads, blanks = self._trainer.reads(weights), self._trainer.sampler.blanks
        rollouts = {it: self._rollouts.get((it, index), blanks[it]) for it in reads & blanks.keys()}
        return self._trainer.devices.place(self._feed(index, reads, rollouts))
