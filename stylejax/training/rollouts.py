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
from stylejax.training.task import Feed, Params, Parts, Reads, Rollouts, Task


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
    """Rollouts stay on the devices, whole on each. `blanks` has zeros in the shape of a step's."""

    def __init__(
        self, task: Task, devices: Devices, frozen: Params, shapes: Params, feed: Feed
    ) -> None:
        self._task, self._devices, self._frozen = task, devices, frozen
        # Devices that gathered each layer for each token would wait for one whose rows had ended.
        # So each has whole weights or, if frozen ones are sharded, XLA shares out a single search.
        self._together = bool(frozen) and devices.sharded
        self.compiled = devices.compile(
            self._sample if self._together else devices.on_each(self._sample, stacks=None)
        )
        self.blanks = {name: self._blank(name, shapes | frozen, feed) for name in task.rolled_out}

    def __call__(
        self, names: Reads, params: Params, feed: Feed, steps: Sequence[int], stream: str
    ) -> list[Rollouts]:
        """Each step's rollouts. An example's noise does not depend on the others sampled."""
        sampled = self.compiled(params, *self.arguments(names, feed, steps, stream))
        return [{name: each[name] for name in names} for each in sampled]

    def arguments(
        self, names: Reads, feed: Feed, steps: Sequence[int], stream: str
    ) -> tuple[_Examples, _Inputs]:
        """What `compiled` takes after the parameters."""
        salts: dict[str, ScalarLike] = {
            name: np.uint32(stable_hash(f"{stream}/{name}")) for name in self.blanks
        }
        wanted: dict[str, ScalarLike] = {name: name in names for name in salts}
        given = _Inputs(self._frozen, self._task.config.seed, salts, wanted)
        return self._devices.place(_examples(feed, steps)), given

    def _blank(self, name: str, shapes: Params, feed: Feed) -> Sentences:
        part = jax.tree.map(lambda leaf: leaf[0], _examples(feed, [0]))
        found = jax.eval_shape(functools.partial(self._roll_out, name, 0, 0), shapes, part)
        size = self._task.config.train.batch_size
        zeros = jax.tree.map(lambda leaf: np.zeros((size, *leaf.shape[1:]), leaf.dtype), found)
        return jax.device_put(zeros, self._devices.whole)

    def _sample(self, params: Params, parts: _Examples, given: _Inputs) -> list[Rollouts]:
        def sample(part: _Examples, name: str) -> Sentences:
            rows, salt = len(part.step), given.salts[name]
            return jax.lax.cond(
                given.wanted[name],
                lambda: self._roll_out(name, given.seed, salt, params | given.frozen, part),
                lambda: jax.tree.map(
                    lambda it: jnp.zeros((rows, *it.shape[1:]), it.dtype), self.blanks[name]
                ),
            )

        def every(part: _Examples) -> Rollouts:
            return {name: sample(part, name) for name in self.blanks}

        if self._together:
            sampled = every(jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), parts))
        else:
            sampled = self._devices.gather(every, parts)
        shard, size = self._devices.shard, self._task.config.train.batch_size
        order = np.arange(shard.parts * parts.step.shape[1])
        by_step = order.reshape(shard.parts, -1, shard.examples(size)).swapaxes(0, 1)
        return [_take(sampled, rows.ravel()[:size]) for rows in by_step]

    def _roll_out(
        self, name: str, seed: ScalarLike, salt: ScalarLike, params: Params, part: _Examples
    ) -> Sentences:
        fold = jax.random.fold_in
        key = fold(jax.random.key(seed), salt)
        keys = jax.vmap(lambda step, index: fold(fold(key, step), index))(*part[1:])
        with precision(self._task.config.train.precision):
            return self._task.roll_out(name, params, part.rows, keys)


def with_rollouts(parts: Parts, rollouts: Rollouts) -> Parts:
    """Each part with its own examples' rollouts."""
    return parts._replace(rollouts=_take(rollouts, parts.example_index)) if rollouts else parts


def _take(rollouts: Rollouts, rows: Any) -> Rollouts:
    return {name: each.take(rows) for name, each in rollouts.items()}


def _examples(feed: Feed, steps: Sequence[int]) -> _Examples:
    """Each part has its own rows of every step."""
    batches = {step: feed(step, frozenset()) for step in steps}
    each = [
        _Examples(batch.rows, np.full_like(batch.example_index, step), batch.example_index)
        for step, batch in batches.items()
    ]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1), *each)
