"""Sampling a task's rollouts, for one step or for several at once, in one compiled call."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Int, ScalarLike

from stylejax.data.batching.batches import Sentences
from stylejax.keys import stable_hash
from stylejax.precision import precision
from stylejax.training.devices import Devices
from stylejax.training.task import Feed, Params, Reads, Rollouts, Task


class _Examples(NamedTuple):
    rows: Any
    step: Int[np.ndarray, " rows"]
    example_index: Int[np.ndarray, " rows"]


class _Inputs(NamedTuple):
    frozen: Params
    seed: ScalarLike
    salts: dict[str, ScalarLike]
    wanted: dict[str, ScalarLike]


class RolloutSampler:
    """`blanks` has zeros in the shape of one step's rollouts."""

    def __init__(
        self, task: Task, devices: Devices, frozen: Params, shapes: Params, feed: Feed
    ) -> None:
        self._task, self._devices, self._frozen = task, devices, frozen
        self._compiled = devices.compile(devices.on_each(self._sample))
        self.blanks = {name: self._blank(name, shapes | frozen, feed) for name in task.rolled_out}

    def __call__(
        self, names: Reads, params: Params, feed: Feed, steps: Sequence[int], stream: str
    ) -> list[Rollouts]:
        """Each step's rollouts. An example's noise does not depend on the others sampled."""
        salts: dict[str, ScalarLike] = {
            name: np.uint32(stable_hash(f"{stream}/{name}")) for name in self.blanks
        }
        given = _Inputs(
            self._frozen, self._task.config.seed, salts, {it: it in names for it in salts}
        )
        placed = self._devices.place(_examples(feed, steps))
        sampled = jax.device_get(self._compiled(params, placed, given))
        shard, size = self._devices.shard, self._task.config.train.batch_size
        order = np.arange(shard.parts * len(steps) * shard.examples(size))
        each = order.reshape(shard.parts, len(steps), -1).swapaxes(0, 1).reshape(len(steps), -1)
        return [{name: sampled[name].take(rows[:size]) for name in names} for rows in each]

    def _blank(self, name: str, shapes: Params, feed: Feed) -> Sentences:
        part = jax.tree.map(lambda leaf: leaf[0], _examples(feed, [0]))
        found = jax.eval_shape(functools.partial(self._roll_out, name, 0, 0), shapes, part)
        size = self._task.config.train.batch_size
        return jax.tree.map(lambda leaf: np.zeros((size, *leaf.shape[1:]), leaf.dtype), found)

    def _sample(self, params: Params, parts: _Examples, given: _Inputs) -> Rollouts:
        def sample(part: _Examples, name: str) -> Sentences:
            rows, salt = len(part.step), given.salts[name]
            return jax.lax.cond(
                given.wanted[name],
                lambda: self._roll_out(name, given.seed, salt, params | given.frozen, part),
                lambda: jax.tree.map(
                    lambda it: jnp.zeros((rows, *it.shape[1:]), it.dtype), self.blanks[name]
                ),
            )

        return self._devices.gather(
            lambda part: {it: sample(part, it) for it in self.blanks}, parts
        )

    def _roll_out(
        self, name: str, seed: ScalarLike, salt: ScalarLike, params: Params, part: _Examples
    ) -> Sentences:
        fold = jax.random.fold_in
        key = fold(jax.random.key(seed), salt)
        keys = jax.vmap(lambda step, index: fold(fold(key, step), index))(*part[1:])
        with precision(self._task.config.train.precision):
            return self._task.roll_out(name, params, part.rows, keys)


def _examples(feed: Feed, steps: Sequence[int]) -> _Examples:
    """Each part has its own rows of every step."""
    batches = {step: feed(step, frozenset(), {}) for step in steps}
    each = [
        _Examples(batch.rows, np.full_like(batch.example_index, step), batch.example_index)
        for step, batch in batches.items()
    ]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1), *each)
