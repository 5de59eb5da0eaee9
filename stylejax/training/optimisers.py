"""The learning rate's schedule, and AdamW or the user's own optimiser, after any clipping."""

import functools
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ScalarLike

from stylejax.config.imports import import_function
from stylejax.config.schema import TrainConfig
from stylejax.errors import UserError
from stylejax.training import tracing
from stylejax.trees import Tree

KEY = "train.optimiser"

Optimiser: TypeAlias = optax.GradientTransformationExtraArgs


def learning_rate(peak: float, train: TrainConfig, steps: int | None = None) -> optax.Schedule:
    """Returns a linear warm-up followed by the decay. No update gets a rate of zero."""
    steps = steps or train.steps
    warmup = train.warmup_steps or min(int(train.warmup * steps), steps - 1)
    rest = max(1, steps - warmup)
    decay = {
        "constant": optax.constant_schedule(peak),
        "linear": optax.linear_schedule(peak, 0.0, rest),
        "cosine": optax.cosine_decay_schedule(peak, rest),
    }[train.schedule]
    if not warmup:
        return decay
    rise = optax.linear_schedule(peak / (warmup + 1), peak, warmup)
    return optax.join_schedules([rise, decay], [warmup])


def adamw(train: TrainConfig, rate: optax.Schedule) -> Optimiser:
    """Returns AdamW, whose weight decay applies only to matrices."""
    mask = functools.partial(jax.tree.map_with_path, _is_matrix)
    return optax.chain(_clip(train), optax.adamw(rate, weight_decay=train.weight_decay, mask=mask))


def averaging(steps: range, step: ScalarLike) -> optax.GradientTransformation:
    """Keeps the mean of the weights after each of the `steps`, and moves to it at the last one.

    This is Polyak averaging. It removes the noise that the latest batches leave in the weights.
    """

    def update(changes: Tree, mean: Tree, params: Any = None) -> tuple[Tree, Tree]:
        share = 1 / jnp.maximum(1, step - steps.start + 1)
        mean = optax.incremental_update(optax.apply_updates(params, changes), mean, share)
        return optax.tree.where(step == steps[-1], optax.tree.sub(mean, params), changes), mean

    return optax.GradientTransformation(optax.tree.zeros_like, update)


def digest_optimiser(train: TrainConfig, params: Tree) -> str:
    """Hashes the user's optimiser, at a constant rate since a run may be resumed for more steps."""
    optimiser = users(train, optax.constant_schedule(train.learning_rate))

    def update(params: Tree, state: optax.OptState, loss: Array) -> object:
        changes, state = optimiser.update(params, state, params, value=loss)
        return optax.apply_updates(params, changes), state

    with tracing.blaming(KEY):
        state = jax.eval_shape(optimiser.init, params)
        return tracing.digest(update, params, state, jax.ShapeDtypeStruct((), jnp.float32))


def users(train: TrainConfig, rate: optax.Schedule) -> Optimiser:
    """Returns the optimiser that `train.optimiser` names."""
    make = import_function(str(train.optimiser), KEY)
    with tracing.blaming(KEY):
        made = make(rate)
    if not isinstance(made, optax.GradientTransformation | optax.MultiSteps):
        raise UserError(
            f"{KEY}: {train.optimiser} must return an Optax transformation, as "
            f"`optax.lion(schedule)` does, but it returned {type(made).__name__}."
        )
    # The last one only counts steps: Orbax cannot save a state that has no array.
    return optax.chain(_clip(train), made, optax.scale_by_schedule(optax.constant_schedule(1)))


def _clip(train: TrainConfig) -> optax.GradientTransformation:
    return optax.clip_by_global_norm(train.clip_norm) if train.clip_norm else optax.identity()


def _is_matrix(path: jax.tree_util.KeyPath, leaf: Array) -> bool:
    """Returns whether to decay a leaf. Its name counts too, since a bias may have two axes."""
    name = jax.tree_util.keystr(path[-1:], simple=True)
    return leaf.ndim > 1 and not name.endswith(("bias", "scale"))
