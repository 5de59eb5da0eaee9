"""Each step's batch, with the rollouts that it needs, on the devices."""

from typing import Any

import numpy as np

from stylejax.data.batching.batches import Sentences
from stylejax.training.step import Stepper
from stylejax.training.task import Feed, Params, Reads


class Supply:
    """Batches count from 0. Rollouts are sampled for `window` batches at once."""

    def __init__(self, stepper: Stepper, feed: Feed, stream: str, window: int = 1) -> None:
        self._stepper, self._feed, self._stream, self._window = stepper, feed, stream, window
        self._rollouts: dict[tuple[str, int], Sentences] = {}
        self._ahead: dict[int, Any] = {}

    def take(self, params: Params, index: int, reads: Reads) -> Any:
        if index in self._ahead:
            return self._ahead.pop(index)
        first = index - index % self._window
        indices = range(first, first + self._window)
        for name in sorted(self._lacking(index, reads)):
            sampled = self._stepper.roller(name, params, self._feed, indices, self._stream)
            self._rollouts |= {(name, at): it for at, it in zip(indices, sampled, strict=True)}
        return self._make(index, reads)

    def prefetch(self, index: int, reads: Reads) -> None:
        """Make a batch while the devices are busy, unless it must wait for their new weights."""
        self._rollouts = {key: it for key, it in self._rollouts.items() if key[1] >= index}
        if not self._lacking(index, reads):
            self._ahead = {index: self._make(index, reads)}

    def unused(self) -> list[Any]:
        """As JSON for a checkpoint, since the weights that sampled these rollouts are gone."""
        return [[*key, *(part.tolist() for part in it)] for key, it in self._rollouts.items()]

    def restore(self, unused: list[Any]) -> None:
        self._rollouts = {
            (name, index): Sentences(np.array(tokens, np.int32), np.array(lengths, np.int32))
            for name, index, tokens, lengths in unused
        }

    def _lacking(self, index: int, reads: Reads) -> list[str]:
        wanted = reads & self._stepper.task.rolled_out
        return [name for name in wanted if (name, index) not in self._rollouts]

    def _make(self, index: int, reads: Reads) -> Any:
        wanted = reads & self._stepper.task.rolled_out
        rollouts = {name: self._rollouts[name, index] for name in wanted}
        return self._stepper.devices.place(self._feed(index, reads, rollouts))
