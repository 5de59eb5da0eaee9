"""Sampling a task's rollouts, for one step or for several at once, in one compiled call."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Int, ScalarLike

from stylejax.data.batching.batches import Sentences
from stylejax.keys import stable_hash
from stylejax.precision import precision
from stylejax.training.devices import Devices
from stylejax.training.task import DataLoader, Params, Parts, Reads, Rollouts, Task


class _Examples(NamedTuple):
    rows: Any
    step: Int[np.ndarray, " rows"]
    example_index: Int[np.ndarray, " rows"]


class _Inputs(NamedTuple):
    frozen: Params
    seed: ScalarLike
    salts: Mapping[str, ScalarLike]
    wanted: Mapping[str, ScalarLike]


class RolloutSampler:
    """Samples rollouts, which stay on the devices, replicated.

    `blanks` has empty rollouts in the shape of one step's. They stand in while terms are checked
    and initialised, and for the fields that are not wanted, so that one program serves every step.
    """

    def __init__(
        self, task: Task, devices: Devices, frozen: Params, shapes: Params, loader: DataLoader
    ) -> None:
        self._task, self._devices, self._frozen = task, devices, frozen
        # Devices that gathered each layer for each token would wait for one whose rows had ended.
        # So each has whole weights or, if frozen ones are sharded, XLA shares out a single search.
        self._together = bool(frozen) and devices.sharded
        self.compiled = devices.compile(
            self._sample if self._together else devices.on_each(self._sample, layers=None)
        )
        self.blanks = {name: self._blank(name, shapes | frozen, loader) for name in task.rolled_out}

    def __call__(
        self, names: Reads, params: Params, loader: DataLoader, steps: Sequence[int], stream: str
    ) -> list[Rollouts]:
        """Returns each step's rollouts. An example's noise does not depend on the other ones."""
        sampled = self.compiled(params, *self.arguments(names, loader, steps, stream))
        return [{name: rollouts[name] for name in names} for rollouts in sampled]

    def arguments(
        self, names: Reads, loader: DataLoader, steps: Sequence[int], stream: str
    ) -> tuple[_Examples, _Inputs]:
        """Returns the arguments that `compiled` takes after the parameters."""
        salts = {name: np.uint32(stable_hash(f"{stream}/{name}")) for name in self.blanks}
        wanted = {name: name in names for name in self.blanks}
        inputs = _Inputs(self._frozen, self._task.config.seed, salts, wanted)
        return self._devices.place(_examples(loader, steps)), inputs

    def _blank(self, name: str, shapes: Params, loader: DataLoader) -> Sentences:
        part = jax.tree.map(lambda leaf: leaf[0], _examples(loader, [0]))
        found = jax.eval_shape(functools.partial(self._roll_out, name, 0, 0), shapes, part)
        size = self._task.config.train.batch_size
        zeros = jax.tree.map(lambda leaf: np.zeros((size, *leaf.shape[1:]), leaf.dtype), found)
        return jax.device_put(zeros, self._devices.whole)

    def _sample(self, params: Params, parts: _Examples, inputs: _Inputs) -> list[Rollouts]:
        def sample(part: _Examples, name: str) -> Sentences:
            rows, salt = len(part.step), inputs.salts[name]
            return jax.lax.cond(
                inputs.wanted[name],
                lambda: self._roll_out(name, inputs.seed, salt, params | inputs.frozen, part),
                lambda: jax.tree.map(
                    lambda leaf: jnp.zeros((rows, *leaf.shape[1:]), leaf.dtype), self.blanks[name]
                ),
            )

        def sample_all(part: _Examples) -> Rollouts:
            return {name: sample(part, name) for name in self.blanks}

        if self._together:
            sampled = sample_all(jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), parts))
        else:
            sampled = self._devices.gather(sample_all, parts)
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
    """Gives each part the rollouts of its own examples."""
    return parts._replace(rollouts=_take(rollouts, parts.example_index)) if rollouts else parts


def _take(rollouts: Rollouts, rows: Any) -> Rollouts:
    return {name: text.take(rows) for name, text in rollouts.items()}


def _examples(loader: DataLoader, steps: Sequence[int]) -> _Examples:
    """Joins several steps' batches, so that each part has its own rows of every step."""
    batches = {step: loader(step, frozenset()) for step in steps}
    examples = [
        _Examples(batch.rows, np.full_like(batch.example_index, step), batch.example_index)
        for step, batch in batches.items()
    ]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis=1), *examples)
