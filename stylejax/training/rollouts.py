"""Sampling a task's rollouts, for one step or for several at once.

It is a compiled call of its own, so that the step which follows has room for just the tokens that
were sampled, and not for the longest that might have been.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Int, ScalarLike

from stylejax.data.batching.batches import Sentences
from stylejax.keys import stable_hash
from stylejax.precision import precision
from stylejax.training.devices import Devices
from stylejax.training.task import Feed, Params, Rollouts, Task


class _Examples(NamedTuple):
    rows: Any
    step: Int[Any, " rows"]
    example_index: Int[Any, " rows"]


class Roller:
    def __init__(self, task: Task, devices: Devices) -> None:
        self._task, self._devices = task, devices
        self._compiled = {
            name: devices.compile(devices.on_each(functools.partial(self._sample, name)))
            for name in task.rolled_out
        }

    def __call__(
        self, name: str, params: Params, feed: Feed, steps: Sequence[int], stream: str
    ) -> list[Sentences]:
        """Each step's rollouts. An example's noise does not depend on the others sampled."""
        placed = self._devices.place(_examples(feed, steps))
        salt = np.uint32(stable_hash(f"{stream}/{name}"))
        sampled = jax.device_get(self._compiled[name](params, placed, salt))
        order = np.arange(len(sampled.lengths)).reshape(self._devices.share.parts, len(steps), -1)
        return [sampled.take(order[:, at].ravel()) for at in range(len(steps))]

    def blanks(self, params: Params, feed: Feed) -> Rollouts:
        """Zeros in the shape of one step's rollouts."""

        def blank(name: str) -> Sentences:
            part = jax.tree.map(lambda leaf: leaf[0], _examples(feed, [0]))
            shapes = jax.eval_shape(functools.partial(self._sample_part, name, 0), params, part)
            size = self._task.config.train.batch_size
            return jax.tree.map(lambda leaf: np.zeros((size, *leaf.shape[1:]), leaf.dtype), shapes)

        return {name: blank(name) for name in self._task.rolled_out}

    def _sample(self, name: str, params: Params, parts: _Examples, salt: ScalarLike) -> Sentences:
        return self._devices.gather(functools.partial(self._sample_part, name, salt, params), parts)

    def _sample_part(
        self, name: str, salt: ScalarLike, params: Params, part: _Examples
    ) -> Sentences:
        config, fold = self._task.config, jax.random.fold_in
        key = fold(jax.random.key(config.seed), salt)
        keys = jax.vmap(lambda step, index: fold(fold(key, step), index))(*part[1:])
        with precision(config.train.precision):
            return self._task.roll_out(name, params, part.rows, keys)


def _examples(feed: Feed, steps: Sequence[int]) -> _Examples:
    """Each part has its own rows of every step."""
    batches = {step: feed(step, frozenset(), {}) for step in steps}
    each = [
        _Examples(batch.rows, np.full_like(batch.example_index, step), batch.example_index)
        for step, batch in batches.items()
    ]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1), *each)
